"""Helpers that inspect what the add-on has learned, and compare it with the mailbox."""

import re

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Filer
from swiftfile.mail.parser import parse_message

SPECIAL_FOLDER_IDS = re.compile(
    r"[^:]*://(INBOX|Inbox|Unsent Messages|Archives(/\d+)?|Trash(/.*)?)$"
)
"""Matches the folders that are not learned as filing targets."""


def make_messages(topic, count, first=1, **options):
    """Return messages with the subjects "TOPIC 1", "TOPIC 2" and so on, and words of that topic."""
    return [
        build_message(
            f"{topic} {number}",
            f"Dear reader, more on {topic} and {topic}ish matters, part{number}.",
            sender=f"{topic}@{topic}.example",
            **options,
        )
        for number in range(first, first + count)
    ]


def get_sync_status(thunderbird):
    return thunderbird.evaluate_in_addon("getSyncStatus()")


def get_host_state(thunderbird):
    """Return "starting", "ready" or an error code."""
    return thunderbird.evaluate_in_addon("getHostState().code")


def get_read_count(thunderbird):
    """Return the number of message bodies that sync has read since Thunderbird started."""
    return thunderbird.evaluate_in_addon("getBodyReadCount()")


def wait_until_idle(thunderbird):
    """Wait until the host is ready, has received every change, and sync has no work."""
    wait_for_value(lambda: get_host_state(thunderbird), "ready")
    thunderbird.evaluate_in_addon("waitUntilSynced()")


def reconcile_all_folders(thunderbird):
    """List every folder now, whatever its count, as the periodic reconciliation does."""
    thunderbird.evaluate_in_addon("reconcileFolders()")
    wait_until_idle(thunderbird)


def get_notice_text(thunderbird):
    return thunderbird.evaluate_in_addon("getNotice()?.text ?? ''")


def set_settings(thunderbird, **changes):
    thunderbird.background.run_script("await messenger.storage.local.set(changes)", changes=changes)


def get_learned_counts(thunderbird):
    """Return the learned message count by folder id, or None while the host is unavailable."""
    return thunderbird.evaluate_in_addon(
        """sendHostRequest("folders.counts", { start: 0 })
            .then(({ counts }) => Object.fromEntries(counts), () => null)"""
    )


def wait_for_counts(thunderbird, expected):
    """Wait until each folder id in `expected` has learned that number of messages."""

    def get_actual_counts():
        learned = get_learned_counts(thunderbird)
        if learned is None:
            return None
        return {folder_id: learned.get(folder_id, 0) for folder_id in expected}

    wait_for_value(get_actual_counts, expected)


def get_picker_folders(thunderbird, folder, subject):
    """Return the folders that the popup lists for a message."""
    return thunderbird.evaluate_in_addon(
        "getPickerFolders([await messenger.messages.get(id)])",
        id=thunderbird.get_message_id(folder, subject),
    )


def get_suggestions(thunderbird, folder, subject):
    """Return the probability by folder id of the suggestions for a message, best first."""
    suggestions = get_picker_folders(thunderbird, folder, subject)["suggestions"]
    return {suggestion["id"]: suggestion["probability"] for suggestion in suggestions}


def get_first_suggestion(thunderbird, folder, subject):
    return next(iter(get_suggestions(thunderbird, folder, subject)), None)


def refresh_until(thunderbird, folders, condition):
    """Update `folders` from their servers repeatedly, until `condition` holds."""

    def refresh_and_check():
        thunderbird.refresh_folders(*folders)
        return condition()

    wait_until(refresh_and_check, f"a change in {folders}")


def run_native_undo(thunderbird):
    """Run Thunderbird's own Edit > Undo."""
    thunderbird.run_in_chrome("window.goDoCommand('cmd_undo')")


def read_stored_centroids(thunderbird):
    with Filer(thunderbird.get_store_directory(), readonly=True) as filer:
        centroids = filer.centroids()
        return {folder: centroids[folder] for folder in filer.folders()}


def compute_expected_centroids(thunderbird, ignored_ids=SPECIAL_FOLDER_IDS):
    """Return the centroids of a new filer that learns every message without the add-on."""
    mailbox = thunderbird.background.run_script(
        """
        const mailbox = [];
        for (const { id } of await messenger.folders.query({ isRoot: false, isVirtual: false })) {
          if (new RegExp(ignoredIds).test(id)) continue;
          for (let page = await messenger.messages.list(id); page; ) {
            for (const header of page.messages) {
              const options = { data_format: "BinaryString" };
              const raw = await messenger.messages.getRaw(header.id, options).catch(() => "");
              mailbox.push([id, raw]);
            }
            page = page.id && (await messenger.messages.continueList(page.id));
          }
        }
        return mailbox;
        """,
        ignoredIds=ignored_ids.pattern,
    )
    filer = Filer()
    for folder, raw in mailbox:
        filer.learn(parse_message(raw.encode("latin-1")), folder, chosen=False)
    return {folder: terms for folder, terms in filer.centroids().items() if terms}


def wait_until_model_matches_mailbox(thunderbird, ignored_ids=SPECIAL_FOLDER_IDS):
    """Wait until the stored centroids equal those of training from scratch."""

    def find_differing_folders():
        wait_until_idle(thunderbird)
        actual = read_stored_centroids(thunderbird)
        expected = compute_expected_centroids(thunderbird, ignored_ids)
        assert expected, "the mailbox has no filed mail to compare"
        return sorted(name for name in actual | expected if actual.get(name) != expected.get(name))

    wait_for_value(find_differing_folders, [])


def rename_folder(thunderbird, folder, name):
    body = "await messenger.folders.rename(id, name)"
    thunderbird.background.run_script(body, id=thunderbird.get_folder_id(folder), name=name)


def move_folder(thunderbird, folder, parent):
    ids = {"id": thunderbird.get_folder_id(folder), "parent": thunderbird.get_folder_id(parent)}
    thunderbird.background.run_script("await messenger.folders.move(id, parent)", **ids)
    name = re.split("[/:]", folder)[-1]
    new_path = f"{parent}/{name}".replace(":/", ":").lstrip("/")
    wait_until(lambda: new_path in thunderbird.list_folders())


def delete_permanently(thunderbird, folder, subject):
    """Delete a message without moving it to the Trash."""
    thunderbird.run_in_chrome(
        """const header = getHeader(path, subject);
        getFolder(path).deleteMessages([header], null, true, false, null, false)""",
        path=folder,
        subject=subject,
    )
    wait_until(lambda: subject not in thunderbird.list_subjects(folder))
