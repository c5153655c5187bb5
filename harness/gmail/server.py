"""The Gmail imitation's network server, and its users."""

import socketserver
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harness.gmail.mailbox import ALL_MAIL, INBOX, TRASH, Mailbox
from harness.gmail.session import Session
from harness.gmail.syntax import read_command
from harness.imap import ImapUser, encode_folder_name
from harness.loopback_server import LoopbackServer
from harness.server_user import PASSWORD, ServerUser, StoredMessage, parse_subject

_CAPABILITIES = (
    "IMAP4rev1 UNSELECT IDLE NAMESPACE ID XLIST CHILDREN X-GM-EXT-1 UIDPLUS MOVE LITERAL-"
)
# Dovecot also delays its IDLE notifications by this time. Without a delay, the notification of a
# copy arrives just as Thunderbird ends IDLE to update the target. Thunderbird can then wait for a
# response that it has already read (m_idleResponseReadyToHandle in nsImapProtocol).
_NOTIFICATION_DELAY_SECONDS = 0.5


@dataclass(frozen=True)
class GmailUser(ImapUser):
    """Changes go through IMAP. Reads access the mailbox directly, so they see hidden folders."""

    mailbox: Mailbox = field(repr=False)

    TRASH_FOLDER = TRASH

    def list_messages(self, folder: str) -> list[StoredMessage]:
        name = INBOX if folder.upper() == INBOX else encode_folder_name(folder)
        with self.mailbox.condition:
            messages = self.mailbox.folders[name].uids
            return [StoredMessage(message.raw, message.flags) for message in messages]

    def list_subjects(self, folder: str) -> list[str]:
        return ServerUser.list_subjects(self, folder)

    def list_folders_with_subject(self, subject: str) -> list[str]:
        """Return the sorted folder names, including All Mail, once for each matching message."""
        with self.mailbox.condition:
            return sorted(
                name
                for name, folder in self.mailbox.folders.items()
                for message in folder.uids
                if parse_subject(message.raw) == subject
            )

    def hide_all_mail(self) -> None:
        """Clear "Show in IMAP" for All Mail, as the user can in Gmail's label settings."""
        with self.mailbox.condition:
            self.mailbox.folders[ALL_MAIL].is_shown_in_imap = False


class GmailServer(LoopbackServer):
    def __init__(self) -> None:
        self._mailboxes: defaultdict[str, Mailbox] = defaultdict(Mailbox)
        super().__init__(_ConnectionHandler)

    def get_user(self, name: str) -> GmailUser:
        """Return the mailbox of `name`, and create it on first use."""
        return GmailUser(name, self.port, self._mailboxes[name])


class _ConnectionHandler(socketserver.StreamRequestHandler):
    server: GmailServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._session: Session | None = None
        self._send_line("* OK Gimap ready for requests from 127.0.0.1")
        command = ""
        while command != "LOGOUT":
            tag, command, *arguments = read_command(
                self.rfile, lambda: self._send_line("+ go ahead")
            )
            command = command.upper()
            if command == "UID":
                command += " " + arguments.pop(0).upper()
            self._send_line(f"{tag} {self._execute_command(command, arguments)}")

    def _send_line(self, text: str) -> None:
        self.wfile.write(f"{text}\r\n".encode())

    def _execute_command(self, command: str, arguments: list[Any]) -> str:
        """Send the untagged responses of `command`, and return its status line."""
        if command == "CAPABILITY":
            self._send_line(f"* CAPABILITY {_CAPABILITIES}")
        elif command == "ID":
            self._send_line('* ID ("name" "GImap" "vendor" "Google, Inc.")')
        elif command == "LOGOUT":
            self._send_line("* BYE LOGOUT Requested")
        elif command == "LOGIN":
            name, password = arguments
            if password != PASSWORD:
                return "NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)"
            self._session = Session(self.server.get_user(name).mailbox)
            self._send_line(f"* CAPABILITY {_CAPABILITIES}")
        elif self._session is None:
            return f"BAD {command} requires authentication"
        elif command == "IDLE":
            self._push_changes_until_done(self._session)
        else:
            with self._session.mailbox.condition:
                status = self._session.execute_command(command, arguments)
                responses = self._session.take_responses()
                self._session.mailbox.condition.notify_all()
            # A stalled link blocks this write, so the lock must have been released.
            self.wfile.write(responses)
            return status
        return "OK Success"

    def _push_changes_until_done(self, session: Session) -> None:
        condition = session.mailbox.condition
        is_done = threading.Event()

        def push_changes() -> None:
            with suppress(OSError):
                while not is_done.is_set():
                    with condition:
                        responses = session.take_responses()
                        if not responses and not is_done.is_set():
                            condition.wait()
                    if responses:
                        is_done.wait(_NOTIFICATION_DELAY_SECONDS)
                        self.wfile.write(responses)

        self._send_line("+ idling")
        thread = threading.Thread(target=push_changes, daemon=True)
        thread.start()
        try:
            self.rfile.readline()
        finally:
            with condition:
                is_done.set()
                condition.notify_all()
            thread.join()
