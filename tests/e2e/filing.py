"""Files messages through the add-on's facade, as triage would, and returns the results."""

from harness.waiting import wait_until

_START_FILINGS = """Promise.all(
    Array.from({ length: count }, () => startFiling(steps, { copy })),
)"""


def start_filing(thunderbird, *steps, copy=False, count=1):
    """Start `count` equal filings at once, and return their ids.

    Each step is a tuple of a subject, its folder and its target. A target of "archive" or "trash"
    is passed on as it is.
    """
    facade_steps = [
        {
            "messageId": thunderbird.get_message_id(source, subject),
            "folderId": target
            if target in ("archive", "trash")
            else thunderbird.get_folder_id(target),
        }
        for subject, source, target in steps
    ]
    return thunderbird.evaluate_in_addon(_START_FILINGS, steps=facade_steps, copy=copy, count=count)


def wait_for_filing(thunderbird, filing_id):
    """Return the `id`, the notice `text`, and each move's `states` and `failures` of a filing.

    `results` has each move's failure if it has one, and otherwise its state.
    """
    reply = thunderbird.evaluate_in_addon("waitForFiling(id)", id=filing_id)
    pairs = zip(reply["failures"], reply["states"], strict=True)
    return reply | {"results": [failure or state for failure, state in pairs]}


def file_messages(thunderbird, *steps, copy=False):
    [filing_id] = start_filing(thunderbird, *steps, copy=copy)
    return wait_for_filing(thunderbird, filing_id)


def undo_filing(thunderbird, filing):
    """Undo a result of `file_messages`, and return the text of the undo's last notice."""
    return thunderbird.evaluate_in_addon("undoFiling(id)", id=filing["id"])["text"]


def has_undo_shortcut(thunderbird):
    """Return whether Ctrl+Z is bound to the add-on's undo."""
    commands = thunderbird.background.run_script("return messenger.commands.getAll()")
    return any(command["shortcut"] == "Ctrl+Z" for command in commands)


def wait_until_moves_settle(thunderbird, timeout=90):
    wait_until(
        lambda: not thunderbird.evaluate_in_addon("hasPendingMoves()"), "all moves to end", timeout
    )
