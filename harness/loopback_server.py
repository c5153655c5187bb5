"""The life cycle that the in-process test servers share."""

import socketserver
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, Self

_SHUTDOWN_POLL_SECONDS = 0.05


class LoopbackServer(socketserver.ThreadingTCPServer):
    """Serves each connection in a thread, on a free loopback port, until `close` is called."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler: Callable[..., socketserver.BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.port: int = self.server_address[1]
        self._handler_errors: list[str] = []
        threading.Thread(
            target=self.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True
        ).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Tests drop connections on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            self._handler_errors.append(traceback.format_exc())
            super().handle_error(request, client_address)

    def close(self) -> None:
        """Stop listening. Raise if a handler failed, because clients see only a disconnect."""
        self.shutdown()
        self.server_close()
        if self._handler_errors:
            raise RuntimeError(f"a request handler failed:\n{self._handler_errors[0]}")
