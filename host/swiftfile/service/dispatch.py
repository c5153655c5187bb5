"""Routes each request to its handler, and converts the result or any exception to a reply."""

import sys
from contextlib import suppress
from typing import Any

from msgspec import to_builtins

from swiftfile import __version__
from swiftfile.errors import StoreBusy, StoreDamaged, StoreError, StoreFull, StoreTooNew
from swiftfile.paths import get_profile_store_directory
from swiftfile.service import protocol
from swiftfile.service.decoding import decode_struct, normalize_json
from swiftfile.service.handlers import find_handler
from swiftfile.service.handlers.store import open_store
from swiftfile.service.protocol import (
    HelloReply,
    HelloRequest,
    Int64,
    Payload,
    RequestError,
)
from swiftfile.service.session import Session
from swiftfile.store.database import translate_error

type JsonObject = dict[str, Any]

_ERROR_CODE_BY_TYPE: dict[type[Exception], str] = {
    StoreBusy: "store-busy",
    StoreDamaged: "store-damaged",
    StoreFull: "disk-full",
    StoreTooNew: "store-too-new",
}


# The id is decoded separately, so that the reply to a request with an invalid type can carry it.
class _RequestId(Payload, frozen=True):
    id: Int64


class _RequestType(Payload, frozen=True):
    type: str


class Service:
    """Serves the requests of one add-on connection. It has no session until `hello` opens one."""

    def __init__(self) -> None:
        self._session: Session | None = None

    def handle_request(self, fields: object) -> JsonObject:
        """Return the reply to a request's parsed JSON. Every exception becomes an error reply."""
        request_id = None
        try:
            fields = normalize_json(fields)
            request_id = decode_struct(_RequestId, fields).id
            result = to_builtins(self._call_handler(fields))
            return {"id": request_id, "result": result}
        except RequestError as error:
            return make_error_reply(request_id, error.code, str(error))
        except (StoreError, OSError) as error:
            store_error = translate_error(error) if isinstance(error, OSError) else error
            reported_error = self._recover_from_store_error(store_error)
            code = _ERROR_CODE_BY_TYPE.get(type(reported_error), "store-error")
            return make_error_reply(request_id, code, str(reported_error))
        except Exception as error:
            # An exception's message can quote mail, so only its type and traceback are logged.
            from traceback import print_tb

            print(type(error).__name__, "in", file=sys.stderr)
            print_tb(error.__traceback__)
            return make_error_reply(request_id, "internal", type(error).__name__)

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            with suppress(StoreError, OSError):
                session.close()

    def _call_handler(self, fields: object) -> Payload:
        request_type = decode_struct(_RequestType, fields).type
        if request_type == "hello":
            return self._handle_hello(decode_struct(HelloRequest, fields))
        handler = find_handler(request_type)
        if handler is None:
            raise RequestError("`type` is not a known request type", "unknown-request")
        if self._session is None:
            raise RequestError("no store is open: send `hello` with a `profile`", "no-session")
        request = decode_struct(handler.__annotations__["request"], fields)
        return handler(self._session, request)

    def _handle_hello(self, request: HelloRequest) -> HelloReply:
        version = protocol.PROTOCOL_VERSION
        if request.protocol != version:
            code = "update-host" if request.protocol > version else "update-addon"
            raise RequestError(f"expected protocol {version}, got {request.protocol}", code)
        if request.profile is not None:
            try:
                store_directory = get_profile_store_directory(request.profile)
            except ValueError as error:
                raise RequestError(str(error)) from None
            self.close()
            self._session = Session(store_directory)
            open_store(self._session)
        return HelloReply(version, __version__)

    def _recover_from_store_error(self, error: StoreError) -> StoreError:
        """Close the session and quarantine corrupt files. Return the error to report."""
        session = self._session
        self.close()
        if session is None or not isinstance(error, StoreDamaged):
            return error

        from swiftfile.service.recovery import quarantine_corrupt_files

        try:
            quarantined_files = quarantine_corrupt_files(session.store_directory)
        except StoreError as recovery_error:
            return recovery_error
        if not quarantined_files:
            return StoreError("a read of the store failed, but all its files passed verification")
        return error


def make_error_reply(request_id: int | None, code: str, message: str) -> JsonObject:
    return {"id": request_id, "error": {"code": code, "message": message}}
