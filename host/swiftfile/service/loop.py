"""The native-messaging loop. No other module of the service uses stdin or stdout."""

import io
import struct
import sys
from contextlib import redirect_stdout
from typing import cast

import nativemessaging

from swiftfile import stdio
from swiftfile.service.dispatch import JsonObject, Service, make_error_reply

MAX_REQUEST_BYTES = 32 << 20
MAX_REPLY_BYTES = 1 << 20
"""Thunderbird closes the port if a reply is larger."""

_LENGTH_PREFIX_BYTES = 4
_DISCARD_CHUNK_BYTES = 1 << 20


def main() -> None:
    service = Service()
    try:
        while True:
            _write_reply(_handle_next_request(service))
    except KeyboardInterrupt:
        pass
    except OSError as error:
        if not stdio.is_closed_pipe(error):
            raise
        stdio.discard_output()
    finally:
        service.close()


def _handle_next_request(service: Service) -> JsonObject:
    """Read one request and return its reply. Raises SystemExit at the end of the input."""
    if _discard_oversized_request():
        return make_error_reply(None, "too-large", f"the request exceeds {MAX_REQUEST_BYTES} bytes")
    try:
        request = nativemessaging.get_message()
    except ValueError, RecursionError:
        return make_error_reply(None, "bad-request", "the request is not valid JSON in UTF-8")
    except struct.error:
        sys.exit("Unexpected end of input in the length prefix of a request.")
    # Any other output on stdout would corrupt the framing, and Thunderbird would close the port.
    with redirect_stdout(sys.stderr):
        return service.handle_request(request)


def _discard_oversized_request() -> bool:
    """If the next request exceeds MAX_REQUEST_BYTES, consume it and return True."""
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    length_prefix = stdin.peek(_LENGTH_PREFIX_BYTES)[:_LENGTH_PREFIX_BYTES]
    request_bytes = int.from_bytes(length_prefix, sys.byteorder)
    if request_bytes <= MAX_REQUEST_BYTES:
        return False
    remaining_bytes = _LENGTH_PREFIX_BYTES + request_bytes
    while remaining_bytes and (chunk := stdin.read(min(remaining_bytes, _DISCARD_CHUNK_BYTES))):
        remaining_bytes -= len(chunk)
    return True


def _write_reply(reply: JsonObject) -> None:
    encoded_reply = nativemessaging.encode_message(reply)
    if len(encoded_reply["content"]) > MAX_REPLY_BYTES:
        message = f"the reply exceeds {MAX_REPLY_BYTES} bytes"
        error_reply = make_error_reply(reply["id"], "too-large", message)
        encoded_reply = nativemessaging.encode_message(error_reply)
    nativemessaging.send_message(encoded_reply)
