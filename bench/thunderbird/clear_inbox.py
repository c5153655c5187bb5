"""Clears an IMAP Inbox in triage, from no folders, with key presses, and counts the keys.

The simulated user knows where each message belongs, and takes the groups from the top. The result
is checked on the server.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from bench.measure import build_table_from_columns, print_table
from bench.thunderbird.backlog_mail import ARCHIVE, DELETE, build_backlog, read_message_id
from bench.thunderbird.instances import IMAP_INBOX, TIMEOUT
from harness.dovecot import Dovecot
from harness.imap import ImapUser
from harness.thunderbird import Thunderbird

MIN_MAJORITY_SHARE = 0.6
"""The user takes a group apart message by message if less of it belongs in one folder."""
USER_NAME = "user"

_WAIT_UNTIL = """
    async function waitUntil(condition) {
      while (!condition()) await new Promise((resolve) => setTimeout(resolve, 25));
    }
"""
_WAIT_UNTIL_READ = f"""
    {_WAIT_UNTIL}
    await waitUntil(() => document.body.dataset.state === "ready");
"""
_READ_SCREEN = f"""
    {_WAIT_UNTIL}
    const {{ view }} = await import("./triage.js");
    await waitUntil(() => document.querySelector("#list[aria-busy=false]"));
    await waitUntil(() => view.isOperandStable && view.actionPane.isLoaded);
    const problem = document.querySelector("#notice.problem");
    if (problem) throw new Error(`Triage reports: ${{problem.textContent}}`);
    if (!view.operand) return null;
    const {{ row, items }} = view.operand;
    const heading = view.outline.getHeading(row);
    const getIds = (list) => list.map(({{ header }}) => header.headerMessageId);
    return {{
      title: [heading.shared.kind, heading.shared.text, heading.target?.label].join(" "),
      cursor_id: row === heading ? "" : row.header.headerMessageId,
      operand_ids: getIds(items),
      group_ids: getIds(heading.items),
      is_collapsed: heading.isCollapsed,
      is_below_groups: heading.shared.kind === "none" && heading !== view.outline.rows[0],
      choices: view.actionPane.choices.map(({{ folder }}) => folder?.label ?? ""),
      proposed_name: view.actionPane.proposedName ?? "",
    }};
"""
_READ_HIGHLIGHTED_FOLDER = f"""
    {_WAIT_UNTIL}
    await waitUntil(() => document.querySelector("dialog li"));
    return document.querySelector("dialog li[aria-selected=true] .name")?.textContent;
"""


class Screen(TypedDict):
    """What the user sees at the cursor. Messages are given by Message-ID."""

    title: str
    cursor_id: str
    """Empty on a group's heading."""
    operand_ids: list[str]
    group_ids: list[str]
    is_collapsed: bool
    is_below_groups: bool
    """Whether the cursor is among the ungrouped messages, while groups remain above."""
    choices: list[str]
    """The folder of each of the keys 1 to 3. It is empty for the proposed new folder."""
    proposed_name: str


class SimulatedUser:
    def __init__(self, thunderbird: Thunderbird, destinations: dict[str, str], is_verbose: bool):
        self.key_counts: Counter[str] = Counter()
        self.filing_sizes: list[int] = []
        self.folder_names: dict[str, str] = {}
        """The name of the folder that the user has created for each destination."""
        self.accepted_name_count = 0
        self._thunderbird = thunderbird
        self._page = thunderbird.get_page("triage.html")
        self._destinations = destinations
        self._is_verbose = is_verbose

    def clear_list(self) -> None:
        while screen := self._page.run_script(_READ_SCREEN):
            self._handle_row(screen)

    def _handle_row(self, screen: Screen) -> None:
        counts = Counter(self._destinations[message_id] for message_id in screen["group_ids"])
        [(majority, majority_count)] = counts.most_common(1)
        is_homogeneous = majority_count >= MIN_MAJORITY_SHARE * counts.total()
        if screen["is_below_groups"]:
            self._press_keys("moving the cursor", "Home")
        elif not screen["cursor_id"] and is_homogeneous:
            self._file_group(screen, majority)
        elif not screen["cursor_id"]:
            self._expand_group(screen)
            self._press_keys("moving the cursor", "ArrowDown")
        elif is_homogeneous and len(screen["operand_ids"]) < majority_count:
            self._press_keys("moving the cursor", "ArrowLeft")
        else:
            destination = self._destinations[screen["cursor_id"]]
            if any(self._destinations[other] != destination for other in screen["operand_ids"]):
                self._select_row()
            self._file_operand(destination)

    def _file_group(self, screen: Screen, destination: str) -> None:
        exception_indexes = [
            index
            for index, message_id in enumerate(screen["group_ids"])
            if self._destinations[message_id] != destination
        ]
        if exception_indexes:
            self._expand_group(screen)
            self._select_row()
        cursor_index = -1
        for index in exception_indexes:
            self._press_keys("moving the cursor", *["ArrowDown"] * (index - cursor_index))
            self._press_keys("selecting", " ")
            cursor_index = index
        self._file_operand(destination)

    def _expand_group(self, screen: Screen) -> None:
        if screen["is_collapsed"]:
            self._press_keys("moving the cursor", "ArrowRight")

    def _select_row(self) -> None:
        """Space first clears a row that triage has ticked."""
        while not self._page.get_texts(".cursor.marked"):
            self._press_keys("selecting", " ")

    def _file_operand(self, destination: str) -> None:
        screen: Screen = self._page.run_script(_READ_SCREEN)
        self.filing_sizes.append(len(screen["operand_ids"]))
        if self._is_verbose:
            counts = f"{len(screen['operand_ids'])} of {len(screen['group_ids'])}"
            print(f"{counts} to {destination}: {screen['title']}", file=sys.stderr)
        folder_name = self.folder_names.get(destination)
        if destination in {DELETE, ARCHIVE}:
            self._press_keys("filing", "Delete" if destination == DELETE else "a")
        elif folder_name is None:
            self._create_folder(screen, destination)
        elif folder_name in screen["choices"]:
            self._press_keys("filing", str(screen["choices"].index(folder_name) + 1))
        else:
            self._pick_folder(folder_name)

    def _create_folder(self, screen: Screen, destination: str) -> None:
        """Accept the proposed name if it contains the user's own word for the folder."""
        is_name_suitable = destination.casefold() in screen["proposed_name"].casefold()
        self.folder_names[destination] = (
            screen["proposed_name"] if is_name_suitable else destination
        )
        self.accepted_name_count += is_name_suitable
        if is_name_suitable and screen["choices"][:1] == [""]:
            self._press_keys("filing", "1")
            return
        self._press_keys("filing", "n")
        if not is_name_suitable:
            self._press_keys("typing a name", *destination)
        self._page.run_script(_READ_HIGHLIGHTED_FOLDER)
        self._press_keys("typing a name", "Enter")

    def _pick_folder(self, folder_name: str) -> None:
        self._press_keys("filing", "4")
        for character in folder_name:
            self._press_keys("typing a name", character)
            if self._page.run_script(_READ_HIGHLIGHTED_FOLDER) == folder_name:
                break
        self._press_keys("typing a name", "Enter")

    def _press_keys(self, purpose: str, *keys: str) -> None:
        self.key_counts[purpose] += len(keys)
        self._thunderbird.press_keys(*keys)


def count_misplaced_messages(
    account: ImapUser,
    folders: list[str],
    destinations: dict[str, str],
    folder_names: dict[str, str],
) -> int:
    """Return the number of messages that the server does not have exactly once, where expected."""
    destination_by_folder = {name: destination for destination, name in folder_names.items()}
    actual_locations: Counter[tuple[str, str]] = Counter()
    for folder in folders:
        special_destination = {"Trash": DELETE, "Archives": ARCHIVE}.get(folder.partition("/")[0])
        destination = special_destination or destination_by_folder.get(folder, folder)
        for message in account.list_messages(folder):
            actual_locations[read_message_id(message.raw), destination] += 1
    expected_locations = Counter(destinations.items())
    differences = (actual_locations - expected_locations) + (expected_locations - actual_locations)
    for message_id, location in differences:
        actual_count = actual_locations[message_id, location]
        print(f"{location} has {actual_count} of <{message_id}>", file=sys.stderr)
    return len({message_id for message_id, _ in differences})


def format_results(user: SimulatedUser, misplaced_count: int) -> dict[str, str]:
    message_count = sum(user.filing_sizes)
    cells = {
        "messages": message_count,
        "keys": user.key_counts.total(),
        **{f"keys for {purpose}": count for purpose, count in sorted(user.key_counts.items())},
        "messages moved by the first 20 filings": sum(user.filing_sizes[:20]),
        "folders created": len(user.folder_names),
        "proposed names accepted": user.accepted_name_count,
        "messages lost, duplicated or misplaced on the server": misplaced_count,
    }
    return {label: f"{count:,}" for label, count in cells.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench clear-inbox", description=__doc__)
    parser.add_argument("mailbox", metavar="DIR", type=Path, help="a mailbox of filed mail")
    parser.add_argument("--real", type=int, default=2_000, help="messages from DIR (default: 2000)")
    parser.add_argument("--made-up", type=int, default=400, help="other messages (default: 400)")
    parser.add_argument("--verbose", action="store_true", help="print each filing")
    arguments = parser.parse_args()
    backlog = build_backlog(arguments.mailbox, arguments.real, arguments.made_up)
    destinations = {message.message_id: message.destination for message in backlog}

    with TemporaryDirectory() as directory, Dovecot() as server:
        account = server.get_user(USER_NAME)
        # If the server has no archive folder, Thunderbird archives to Local Folders.
        account.add_messages({"INBOX": [message.raw for message in backlog], "Archives": []})
        with Thunderbird(Path(directory), imap=[account]) as thunderbird:
            thunderbird.marionette.timeout.script = TIMEOUT
            thunderbird.wait_for_scan(TIMEOUT)
            # In Marionette's focus test mode, a page in a new tab does not receive keys.
            thunderbird.set_prefs({"focusmanager.testmode": False})
            thunderbird.show_folder(IMAP_INBOX)
            thunderbird.press_shortcut("triage")
            page = thunderbird.get_page("triage.html").wait_until_loaded()
            page.run_script(_WAIT_UNTIL_READ)
            user = SimulatedUser(thunderbird, destinations, arguments.verbose)
            user.clear_list()
            paths = [
                path for path in thunderbird.list_folders() if path.startswith(f"{USER_NAME}:")
            ]
        folders = [path.partition(":")[2] for path in paths]
        misplaced_count = count_misplaced_messages(
            account, folders, destinations, user.folder_names
        )
    cells = format_results(user, misplaced_count)
    print_table(build_table_from_columns("Clearing an Inbox", {arguments.mailbox.name: cells}))
    if misplaced_count:
        sys.exit(f"{misplaced_count} messages are not where the user filed them")


if __name__ == "__main__":
    main()
