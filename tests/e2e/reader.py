"""Simulates a user who reads and tags mail, and inspects the feedback that the host stored."""

import sqlite3
from contextlib import closing

from synced import set_settings

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Tagger
from swiftfile.mail.parser import parse_message
from swiftfile.store.feedback import FeedbackStore

# Thunderbird's default tags Work, Personal, To Do and Later, which the keys 2 to 5 set.
WORK, PERSONAL, TODO, LATER = "$label2", "$label3", "$label4", "$label5"

_keys_by_subject = {}


def _build_tracked_message(subject, *args, **options):
    """Build a message, and record the key under which the host will store it."""
    raw = build_message(subject, *args, **options)
    _keys_by_subject[subject] = parse_message(raw).key
    return raw


def make_work_message(subject, **options):
    body = "The quarterly budget review needs the forecast spreadsheet."
    return _build_tracked_message(subject, body, sender="boss@firm.example", **options)


def make_personal_message(subject, **options):
    body = "Grandmother bakes rhubarb pie for lunch on Sunday."
    return _build_tracked_message(subject, body, sender="aunt@family.example", **options)


def make_unrelated_message(subject):
    """Return a message that resembles no other, so that its tags change no other prediction."""
    return _build_tracked_message(subject, "Kayak rentals open at dawn.", sender="club@sea.example")


def make_tagged_folders():
    return {
        "Firm": [make_work_message(f"budget {n}", tags=[WORK]) for n in range(6)],
        "Family": [make_personal_message(f"lunch {n}", tags=[PERSONAL]) for n in range(6)],
    }


class Reader:
    def __init__(self, tb):
        self.tb = tb
        self.wait_until_idle()

    def set_settings(self, **changes):
        set_settings(self.tb, **changes)

    def wait_until_idle(self):
        """Wait until the host has learned from every event that Thunderbird has fired."""
        # The reply to an API call arrives after the events that were fired before the call.
        self.tb.evaluate_in_addon("messenger.accounts.list(false).then(() => waitForFeedback())")
        self.tb.wait_until_idle()

    def view_message(self, subject, folder="Inbox"):
        self.tb.select_messages(folder, subject)
        self.wait_for_impression(subject, folder)

    def wait_for_impression(self, subject, folder="Inbox"):
        """Wait until the bar has painted all chips that are predicted for the message."""
        message_id = self.tb.get_message_id(folder, subject)
        is_seen = """messenger.messages.get(id).then(getImpression)
            .then(({ tagKeys, predictedTagKeys }) =>
              tagKeys && predictedTagKeys?.every((key) => tagKeys.includes(key)))"""
        wait_until(lambda: self.tb.evaluate_in_addon(is_seen, id=message_id))

    def get_chip_keys(self, state):
        return self.tb.bar.get_attributes(f".chip.{state}", "data-key")

    def send_response(self, command):
        """Reply or forward with Thunderbird's `command`, and send the result to the Outbox."""
        self.tb.run_in_chrome(
            """
            getAbout3Pane().commandController.doCommand(command);
            const composer = await waitUntil(() => Services.wm.getMostRecentWindow("msgcompose"));
            await waitUntil(() => composer.composeEditorReady);
            const to = composer.document.getElementById("toAddrInput");
            composer.addressRowAddRecipientsArray(to.closest(".address-row"), ["ann@example.com"]);
            composer.updateSendCommands(true);
            composer.goDoCommand("cmd_sendLater");
            await waitUntil(() => composer.closed, "the message to be sent");
            """,
            command=command,
        )
        self.tb.close_other_views()

    def list_events(self, subject):
        with closing(
            sqlite3.connect(self.tb.get_store_directory() / FeedbackStore.FILE)
        ) as database:
            query = "SELECT kind FROM events WHERE key = ? ORDER BY rowid"
            return [kind for (kind,) in database.execute(query, [_keys_by_subject[subject]])]

    def list_actions(self, subject):
        """Return the events without those from dwell time, which depend on the machine's speed."""
        return [kind for kind in self.list_events(subject) if kind not in ("opened", "read")]

    def wait_for_actions(self, subject, *actions):
        wait_for_value(lambda: self.list_actions(subject), list(actions))

    def get_example(self, subject):
        """Return the tags and the origin of the message's training example, or None."""
        with Tagger(self.tb.get_store_directory(), readonly=True) as tagger:
            example = tagger.example(_keys_by_subject[subject])
        return example and (example.present, example.origin)

    def get_statistics(self):
        return self.tb.evaluate_in_addon("getStatistics()")
