"""An IMAP client that prepares and inspects a mailbox, and acts as the user's second client."""

import base64
import imaplib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from harness.server_user import PASSWORD, Prefs, ServerUser, StoredMessage, parse_subject


def encode_folder_name(folder: str) -> str:
    """Return `folder` in IMAP's modified UTF-7 (RFC 3501, section 5.1.3)."""

    def encode_match(match: re.Match[str]) -> str:
        encoded = base64.b64encode(match[0].encode("utf-16-be"), altchars=b"+,")
        return f"&{encoded.decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", encode_match, folder.replace("&", "&-"))


def quote_string(text: str) -> str:
    """Return `text` as an IMAP quoted string."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _quote_folder(folder: str) -> str:
    """imaplib neither encodes nor quotes folder names."""
    return quote_string(encode_folder_name(folder))


def _check_response(response: tuple[str, Any]) -> Any:
    """Return the data of an imaplib response, or raise if its status is not OK."""
    status, data = response
    if status != "OK":
        raise imaplib.IMAP4.error(data)
    return data


def _fetch_section(client: imaplib.IMAP4, section: str) -> Iterator[tuple[str, StoredMessage]]:
    """Yield the UID and the body `section` of each message that is not marked as deleted."""
    query = f"(UID FLAGS BODY.PEEK[{section}])"
    for item in _check_response(client.uid("FETCH", "1:*", query)):
        if not isinstance(item, tuple):
            continue
        attributes, content = item
        flags = frozenset(flag.decode() for flag in imaplib.ParseFlags(attributes))
        if r"\Deleted" not in flags:
            uid = re.findall(rb"UID (\d+)", attributes)[0].decode()
            yield uid, StoredMessage(content, flags - {r"\Recent"})


def _fetch_subjects(client: imaplib.IMAP4) -> Iterator[tuple[str, str]]:
    for uid, header in _fetch_section(client, "HEADER.FIELDS (SUBJECT)"):
        yield uid, parse_subject(header.raw)


def _find_uid(client: imaplib.IMAP4, subject: str) -> str:
    for uid, candidate in _fetch_subjects(client):
        if candidate == subject:
            return uid
    raise LookupError(f"no message has the subject {subject!r}")


class ImapUser(ServerUser):
    """One user's mailbox on an IMAP server."""

    SERVER_TYPE = "imap"
    TRASH_FOLDER = "Trash"

    def get_server_prefs(self) -> Prefs:
        return {"port": self.port, "socketType": 0}

    @contextmanager
    def connect(self, folder: str | None = None, readonly: bool = False) -> Iterator[imaplib.IMAP4]:
        """Yield an authenticated client with `folder` selected."""
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=30) as client:
            client.login(self.name, PASSWORD)
            if folder:
                _check_response(client.select(_quote_folder(folder), readonly))
            yield client

    def add_messages(self, folders: Mapping[str, Iterable[bytes]], flags: str = r"\Seen") -> None:
        with self.connect() as client:
            for folder, messages in folders.items():
                segments = folder.split("/")
                for depth in range(1, len(segments) + 1):
                    ancestor = _quote_folder("/".join(segments[:depth]))
                    # CREATE fails if the folder exists, so its status is not checked.
                    client.create(ancestor)
                    _check_response(client.subscribe(ancestor))
                for raw in messages:
                    _check_response(client.append(_quote_folder(folder), f"({flags})", None, raw))

    def list_messages(self, folder: str) -> list[StoredMessage]:
        with self.connect(folder, readonly=True) as client:
            return [message for _, message in _fetch_section(client, "")]

    def list_subjects(self, folder: str) -> list[str]:
        with self.connect(folder, readonly=True) as client:
            return sorted(subject for _, subject in _fetch_subjects(client))

    def move_message(self, subject: str, source: str, target: str) -> None:
        with self.connect(source) as client:
            _check_response(client.uid("MOVE", _find_uid(client, subject), _quote_folder(target)))

    def copy_message(self, subject: str, source: str, target: str) -> None:
        with self.connect(source) as client:
            _check_response(client.uid("COPY", _find_uid(client, subject), _quote_folder(target)))

    def delete_message(self, subject: str, folder: str) -> None:
        with self.connect(folder) as client:
            uid = _find_uid(client, subject)
            _check_response(client.uid("STORE", uid, "+FLAGS", r"(\Deleted)"))
            _check_response(client.expunge())

    def empty_folder(self, folder: str) -> None:
        with self.connect(folder) as client:
            _check_response(client.uid("STORE", "1:*", "+FLAGS", r"(\Deleted)"))
            _check_response(client.expunge())

    def set_flag(self, subject: str, folder: str, flag: str, present: bool = True) -> None:
        with self.connect(folder) as client:
            operation = "+FLAGS" if present else "-FLAGS"
            _check_response(client.uid("STORE", _find_uid(client, subject), operation, f"({flag})"))

    def rename_folder(self, old_path: str, new_path: str) -> None:
        """Rename a folder, and update the subscriptions of it and of its descendants."""
        old_name = _quote_folder(old_path)[1:-1]
        new_name = _quote_folder(new_path)[1:-1]
        with self.connect() as client:
            _check_response(client.rename(_quote_folder(old_path), _quote_folder(new_path)))
            for line in filter(None, _check_response(client.lsub())):
                name = line.decode().split(' "/" ', 1)[1].removeprefix('"').removesuffix('"')
                if name == old_name or name.startswith(f"{old_name}/"):
                    _check_response(client.unsubscribe(f'"{name}"'))
                    _check_response(client.subscribe(f'"{new_name}{name.removeprefix(old_name)}"'))

    def delete_folder(self, folder: str) -> None:
        with self.connect() as client:
            _check_response(client.delete(_quote_folder(folder)))
        self.unsubscribe_folder(folder)

    def unsubscribe_folder(self, folder: str) -> None:
        with self.connect() as client:
            _check_response(client.unsubscribe(_quote_folder(folder)))

    def set_read_only(self, folder: str, read_only: bool = True) -> None:
        rights = "lra" if read_only else "lrwstipekxa"
        with self.connect() as client:
            _check_response(client.setacl(_quote_folder(folder), "owner", rights))

    def get_quota(self) -> int:
        """Return the storage limit in kilobytes, or 0 if there is none."""
        with self.connect() as client:
            response = str(_check_response(client.getquotaroot("INBOX")))
        limit = re.search(r"STORAGE \d+ (\d+)", response)
        return int(limit[1]) if limit else 0
