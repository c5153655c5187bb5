"""The Exchange server's HTTP endpoint, and its users."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from harness.exchange.mailbox import Item, Mailbox
from harness.exchange.operations import build_response
from harness.loopback_server import LoopbackServer
from harness.server_user import Prefs, ServerUser, StoredMessage, parse_subject


@dataclass(frozen=True)
class ExchangeUser(ServerUser):
    """Accesses the mailbox directly. Thunderbird sees a change when it next syncs the folder."""

    mailbox: Mailbox = field(repr=False)

    SERVER_TYPE = "ews"
    TRASH_FOLDER = "Deleted Items"

    def get_server_prefs(self) -> Prefs:
        return {"ews_url": f"http://127.0.0.1:{self.port}/{self.name}/EWS/Exchange.asmx"}

    def add_messages(self, folders: Mapping[str, Iterable[bytes]], flags: str = r"\Seen") -> None:
        with self.mailbox.lock:
            for path, messages in folders.items():
                folder = self.mailbox.get_folder(path, create=True)
                for raw in messages:
                    self.mailbox.create_item(folder, raw, frozenset(flags.split()))

    def list_messages(self, folder: str) -> list[StoredMessage]:
        with self.mailbox.lock:
            items = self.mailbox.list_items(self.mailbox.get_folder(folder))
            return [StoredMessage(item.raw, item.flags) for item in items]

    def move_message(self, subject: str, source: str, target: str) -> None:
        with self.mailbox.lock:
            self.mailbox.move_item(
                self._find_item(subject, source), self.mailbox.get_folder(target)
            )

    def copy_message(self, subject: str, source: str, target: str) -> None:
        with self.mailbox.lock:
            self.mailbox.copy_item(
                self._find_item(subject, source), self.mailbox.get_folder(target)
            )

    def delete_message(self, subject: str, folder: str) -> None:
        with self.mailbox.lock:
            self.mailbox.delete_item(self._find_item(subject, folder))

    def empty_folder(self, folder: str) -> None:
        with self.mailbox.lock:
            for item in self.mailbox.list_items(self.mailbox.get_folder(folder)):
                self.mailbox.delete_item(item)

    def set_flag(self, subject: str, folder: str, flag: str, present: bool = True) -> None:
        with self.mailbox.lock:
            self.mailbox.set_flag(self._find_item(subject, folder), flag, present)

    def take_repeated_subjects(self) -> set[str]:
        """Return the subjects that an identical request has stored twice since the last call.

        Thunderbird silently repeats an HTTP request whose connection was reset.
        """
        with self.mailbox.lock:
            subjects = {parse_subject(item.raw) for item in self.mailbox.repeated_items}
            self.mailbox.repeated_items.clear()
            self.mailbox.creation_requests.clear()
        return subjects

    def _find_item(self, subject: str, folder: str) -> Item:
        for item in self.mailbox.list_items(self.mailbox.get_folder(folder)):
            if parse_subject(item.raw) == subject:
                return item
        raise LookupError(f"no message in {folder!r} has the subject {subject!r}")


class ExchangeServer(LoopbackServer):
    """The first segment of a request's path names the user. Credentials are not checked."""

    def __init__(self) -> None:
        self._mailboxes: defaultdict[str, Mailbox] = defaultdict(Mailbox)
        super().__init__(_RequestHandler)

    def get_user(self, name: str) -> ExchangeUser:
        """Return the mailbox of `name`, and create it on first use."""
        return ExchangeUser(name, self.port, self._mailboxes[name])


class _RequestHandler(BaseHTTPRequestHandler):
    server: ExchangeServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        expected_length = int(self.headers.get("Content-Length", 0))
        request = self.rfile.read(expected_length)
        if not request or len(request) < expected_length:
            raise ConnectionError(f"received {len(request)} of {expected_length} request bytes")
        user = self.server.get_user(self.path.split("/")[1])
        response = build_response(user.mailbox, request)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/xml; charset=utf-8")
        self.send_header("Content-Length", str(len(response)))
        self.end_headers()
        self.wfile.write(response)

    def log_message(self, *_: object) -> None:
        """The base class would write each request to stderr."""
