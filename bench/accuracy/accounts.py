"""Starts Thunderbird with a scenario's mail in Local Folders, or on a Dovecot server."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.accuracy.scenario import Scenario
from harness.dovecot import Dovecot
from harness.server_user import Prefs
from harness.tags import build_tag_prefs
from harness.thunderbird import Thunderbird
from swiftfile import INBOX, TRASH

_SPECIAL_FOLDER_NAMES = {INBOX: "Inbox", TRASH: "Trash"}
_IMAP_USER = "user"


@dataclass(frozen=True)
class Account:
    """A running Thunderbird without the add-on, and the account that holds the mail."""

    thunderbird: Thunderbird
    path_prefix: str
    deliver_messages: Callable[[Sequence[bytes]], None]
    """Adds unread messages to the Inbox."""

    def get_folder_path(self, folder: str) -> str:
        """Return the harness's path for a scenario's folder, INBOX or TRASH."""
        return self.path_prefix + _get_folder_name(folder)


@contextmanager
def launch_with_local_folders(scenario: Scenario, root: Path) -> Iterator[Account]:
    folders = _create_empty_folders(scenario)
    for example in scenario.history:
        state = f"X-Mozilla-Status: 0001\nX-Mozilla-Keys: {' '.join(sorted(example.tags))}\n"
        folders[_get_folder_name(example.folder)].append(state.encode() + example.raw)
    folders["Inbox"] += [example.raw for example in scenario.backlog]
    with Thunderbird(root, local=folders, prefs=_build_prefs(scenario), addon=None) as thunderbird:
        yield Account(
            thunderbird, "", lambda messages: thunderbird.deliver_messages("Inbox", *messages)
        )


@contextmanager
def launch_with_imap(scenario: Scenario, root: Path) -> Iterator[Account]:
    folders_by_flags: dict[str, dict[str, list[bytes]]] = defaultdict(lambda: defaultdict(list))
    for example in scenario.history:
        flags = " ".join([r"\Seen", *sorted(example.tags)])
        folders_by_flags[flags][_get_folder_name(example.folder)].append(example.raw)
    folders_by_flags[""]["Inbox"] = [example.raw for example in scenario.backlog]
    with Dovecot() as server:
        user = server.get_user(_IMAP_USER)
        user.add_messages(_create_empty_folders(scenario))
        for flags, folders in folders_by_flags.items():
            user.add_messages(folders, flags)
        prefs = _build_prefs(scenario)
        with Thunderbird(root, imap=[user], prefs=prefs, addon=None) as thunderbird:

            def deliver_messages(messages: Sequence[bytes]) -> None:
                user.add_messages({"Inbox": messages}, "")
                thunderbird.refresh_folders(f"{_IMAP_USER}:Inbox")

            yield Account(thunderbird, f"{_IMAP_USER}:", deliver_messages)


LAUNCHERS = {"imap": launch_with_imap, "local": launch_with_local_folders}


def _get_folder_name(folder: str) -> str:
    return _SPECIAL_FOLDER_NAMES.get(folder, folder)


def _create_empty_folders(scenario: Scenario) -> dict[str, list[bytes]]:
    """Return every folder that the scenario uses, including those that are empty at first."""
    examples = [*scenario.history, *scenario.backlog, *scenario.new_examples]
    folders = {INBOX, TRASH, *(example.folder for example in examples)}
    return {_get_folder_name(folder): [] for folder in sorted(folders)}


def _build_prefs(scenario: Scenario) -> Prefs:
    return {
        **build_tag_prefs(scenario.tag_names),
        # The message list is unthreaded.
        "mailnews.default_view_flags": 0,
        # At a lower version, Thunderbird adds its five default tags, which take the keys 1 to 5.
        "mailnews.tags.version": 2,
        # These are the identities of Local Folders and of the IMAP account.
        "mail.identity.id1.useremail": scenario.own_address,
        "mail.identity.id2.useremail": scenario.own_address,
    }
