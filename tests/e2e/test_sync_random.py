"""After seeded random operations on a mailbox, no mail is lost and the model equals a new scan's.

For a long run:
SWIFTFILE_STEPS=600 SWIFTFILE_SEED=2 ./build.sh test tests/e2e/test_sync_random.py -s
"""

import os
import random
from collections import Counter

import pytest
from synced import (
    delete_permanently,
    get_host_state,
    make_messages,
    rename_folder,
    run_native_undo,
    wait_until_model_matches_mailbox,
)

from harness.waiting import wait_for_value, wait_until

STEP_COUNT = int(os.environ.get("SWIFTFILE_STEPS", "30"))
SEED = int(os.environ.get("SWIFTFILE_SEED", "1"))
# A restart compares every folder and could hide a fault, so the model is also checked in between.
CHECK_INTERVAL = 25
REMOTE_PREFIX = "dave:"
INBOXES = ("Inbox", "dave:INBOX")
FOLDERS = ["Inbox", "A", "A/B", "C", "D", "dave:INBOX", "dave:E", "dave:E/F", "dave:G"]
# Thunderbird accesses an IMAP folder 500 ms after a move, and reports an error if it is gone. No
# state shows that timer, but timers fire in order, so this one fires after it.
WAIT_FOR_MOVE_TIMERS = "await new Promise((resolve) => window.setTimeout(resolve, 1000))"


def is_remote(folder):
    return folder.startswith(REMOTE_PREFIX)


def get_server_path(folder):
    return folder.removeprefix(REMOTE_PREFIX)


class MailboxSimulation:
    """Operates on the mailbox, and records the subjects that each folder is expected to hold."""

    def __init__(self, launch, other_client):
        self.random = random.Random(SEED)
        self.other_client = other_client
        self.serial = 0
        self.expected = {}
        local = {}
        for index, folder in enumerate(FOLDERS):
            topic = f"topic{chr(ord('a') + index)}"
            count = 12 if folder in INBOXES else 3
            self.expected[folder] = [f"{topic} {number}" for number in range(1, count + 1)]
            if is_remote(folder):
                other_client.add_messages({get_server_path(folder): make_messages(topic, count)})
            else:
                local[folder] = make_messages(topic, count)
        self.thunderbird = launch(local=local, imap=[other_client])

    def choose_move(self, is_eligible=lambda folder: True):
        """Return a subject, its folder, and another folder that does not hold it."""
        folders = list(filter(is_eligible, self.expected))
        return self.random.choice(
            [
                (subject, source, target)
                for source in folders
                for subject in self.expected[source]
                for target in folders
                if subject not in self.expected[target]
            ]
        )

    def list_subjects(self, folder):
        """Return the folder's subjects in Thunderbird and on the server."""
        self.thunderbird.refresh_folders(folder)
        listed = self.thunderbird.list_subjects(folder)
        if is_remote(folder):
            return listed, self.other_client.list_subjects(get_server_path(folder))
        return listed, listed

    def wait_for_folders(self, *folders):
        """Wait until Thunderbird and the server hold the expected mail. The add-on may lag."""
        for folder in folders:
            expected = sorted(self.expected[folder])
            wait_for_value(lambda folder=folder: self.list_subjects(folder), (expected, expected))

    def expect_transfer(self, subject, source, target):
        if source:
            self.expected[source].remove(subject)
        if target:
            self.expected[target].append(subject)
        self.wait_for_folders(*filter(None, (source, target)))

    def move_message(self):
        subject, source, target = self.choose_move()
        self.thunderbird.move_messages(subject, source, target)
        self.expect_transfer(subject, source, target)
        return subject, source, target

    def move_and_undo(self):
        subject, source, target = self.move_message()
        run_native_undo(self.thunderbird)
        self.expect_transfer(subject, target, source)

    def copy_message(self):
        subject, source, target = self.choose_move()
        self.thunderbird.move_messages(subject, source, target, copy=True)
        self.expect_transfer(subject, None, target)

    def delete_message(self):
        subject, source, _ = self.choose_move()
        delete_permanently(self.thunderbird, source, subject)
        self.expect_transfer(subject, source, None)

    def rename_folder(self):
        old_path = self.random.choice([folder for folder in self.expected if folder not in INBOXES])
        self.serial += 1
        name = f"N{self.serial}"
        name_start = max(old_path.rfind("/"), old_path.rfind(":")) + 1
        new_path = old_path[:name_start] + name
        if is_remote(old_path):
            self.thunderbird.run_in_chrome(WAIT_FOR_MOVE_TIMERS)
        rename_folder(self.thunderbird, old_path, name)
        new_paths = {
            folder: new_path + folder.removeprefix(old_path)
            for folder in self.expected
            if f"{folder}/".startswith(f"{old_path}/")
        }
        self.expected = {
            new_paths.get(folder, folder): subjects for folder, subjects in self.expected.items()
        }
        wait_until(lambda: set(new_paths.values()) <= set(self.thunderbird.list_folders()))
        self.wait_for_folders(*new_paths.values())

    def move_on_server(self):
        subject, source, target = self.choose_move(is_remote)
        self.other_client.move_message(subject, get_server_path(source), get_server_path(target))
        self.expect_transfer(subject, source, target)

    def delete_on_server(self):
        subject, source, _ = self.choose_move(is_remote)
        self.other_client.delete_message(subject, get_server_path(source))
        self.expect_transfer(subject, source, None)

    def add_on_server(self):
        target = self.random.choice(list(filter(is_remote, self.expected)))
        self.serial += 1
        messages = make_messages("fresh", 1, self.serial)
        self.other_client.add_messages({get_server_path(target): messages})
        self.expect_transfer(f"fresh {self.serial}", None, target)

    def kill_host(self):
        self.thunderbird.evaluate_in_addon("void reconnectHost()")
        self.thunderbird.kill_host()

    def restart_thunderbird(self):
        self.thunderbird.restart()

    def move_on_server_while_closed(self):
        subject, source, target = self.choose_move(is_remote)
        self.thunderbird.quit()
        self.other_client.move_message(subject, get_server_path(source), get_server_path(target))
        self.thunderbird.restart()
        self.expect_transfer(subject, source, target)


PERCENT_BY_OPERATION = {
    MailboxSimulation.move_message: 30,
    MailboxSimulation.move_and_undo: 12,
    MailboxSimulation.copy_message: 10,
    MailboxSimulation.delete_message: 8,
    MailboxSimulation.rename_folder: 7,
    MailboxSimulation.move_on_server: 12,
    MailboxSimulation.delete_on_server: 4,
    MailboxSimulation.add_on_server: 7,
    MailboxSimulation.kill_host: 7,
    MailboxSimulation.restart_thunderbird: 2,
    MailboxSimulation.move_on_server_while_closed: 1,
}


@pytest.mark.timeout(STEP_COUNT * 10)
def test_after_random_operations_no_mail_is_lost_and_the_counts_are_exact(launch, dovecot):
    simulation = MailboxSimulation(launch, dovecot.get_user("dave"))
    thunderbird = simulation.thunderbird
    operations = []
    for operation, percent in PERCENT_BY_OPERATION.items():
        operations += [operation] * round(STEP_COUNT * percent / 100)
    simulation.random.shuffle(operations)
    for number, operation in enumerate(operations, 1):
        operation(simulation)
        if number % CHECK_INTERVAL == 0 or number == len(operations):
            thunderbird.evaluate_in_addon("reconnectHost()")
            wait_for_value(lambda: get_host_state(thunderbird), "ready")
            wait_until_model_matches_mailbox(thunderbird)

    simulation.wait_for_folders(*simulation.expected)
    operation_counts = Counter(operation.__name__ for operation in operations)
    message_count = sum(map(len, simulation.expected.values()))
    print(f"seed {SEED}: {dict(operation_counts)}; {message_count} messages in their folders")
