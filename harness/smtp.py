"""A real SMTP server on loopback."""

from typing import Any, Self

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope

from harness.dovecot import find_free_port
from harness.server_user import Prefs


class SmtpServer:
    """Stores the messages that it receives, or rejects them while `is_rejecting` is true."""

    def __init__(self) -> None:
        self.received_messages: list[bytes] = []
        self.is_rejecting = False
        self._controller = Controller(self, hostname="127.0.0.1", port=find_free_port())
        self._controller.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._controller.stop()

    def get_prefs(self) -> Prefs:
        """Return the preferences that make Thunderbird send through this server."""
        server: Prefs = {"hostname": "127.0.0.1", "port": self._controller.port, "authMethod": 1}
        return {
            "mail.smtpservers": "smtp1",
            "mail.smtp.defaultserver": "smtp1",
            **{f"mail.smtpserver.smtp1.{name}": value for name, value in server.items()},
        }

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Envelope) -> str:
        if self.is_rejecting:
            return "554 Refused"
        self.received_messages.append(envelope.original_content or b"")
        return "250 OK"
