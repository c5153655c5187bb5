"""Runs a scenario in real Thunderbird: reads the bar, and acts with clicks and keys."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.accuracy.accounts import LAUNCHERS, Account
from bench.accuracy.scenario import TAG_KEYS, Behavior, Example, Interaction, Scenario
from bench.accuracy.scores import Prediction, RunResult, build_result
from harness.waiting import wait_until
from swiftfile import INBOX, TRASH, Tagger

SCAN_TIMEOUT = 1_800
READING_SECONDS = 4.5
"""The add-on reports a message as read after 4 s on screen."""

_FIND_HEADER = "getFolder(inbox).msgDatabase.getMsgHdrForMessageID(messageId)"
# Returns null until the bar has painted its buttons and, if `usesTags`, its chips. While the host
# is slow to reply, the bar is painted with neither a button nor a status. A chip that does not fit
# wraps to a row below the visible area of #chips.
_READ_BAR = """
    const [bar] = queryAll("#bar");
    const [chipArea] = queryAll("#chips");
    if (!bar?.getRootNode().host.dataset.shown || (usesTags && !chipArea)) return null;
    if (!queryVisible(".folder, .outcome, #status").length) return null;
    const isInFirstRow = (chip) =>
      chip.getBoundingClientRect().top < chipArea.getBoundingClientRect().bottom - 1;
    return {
      folderIds: queryVisible("#folders .folder").map((button) => button.value),
      outcome: queryVisible("#folders .outcome")[0]?.value ?? null,
      tags: queryVisible(".chip.predicted").filter(isInFirstRow).map((chip) => chip.dataset.key),
    };
"""


def run_in_thunderbird(
    scenario: Scenario, account_type: str, screenshot_file: Path | None = None
) -> RunResult:
    """Run `scenario` with its mail in an account of `account_type`, "imap" or "local".

    `screenshot_file` receives a picture of the first new message that has a chip.
    """
    with (
        TemporaryDirectory() as root,
        LAUNCHERS[account_type](scenario, Path(root)) as account,
    ):
        user = _SimulatedUser(account, uses_tags=any(example.tags for example in scenario.history))
        user.install_addon()
        after_scan = [user.select_message(example) for example in scenario.backlog]

        during_use = []
        for batch in scenario.arrival_batches:
            account.deliver_messages([interaction.example.raw for interaction in batch])
            for interaction in batch:
                prediction = user.select_message(interaction.example)
                during_use.append(prediction)
                if screenshot_file and prediction.tags:
                    account.thunderbird.save_screenshot(screenshot_file)
                    screenshot_file = None
                user.handle_message(interaction, prediction)

        if errors := account.thunderbird.get_errors():
            raise RuntimeError("the add-on or the host reported errors:\n" + "\n".join(errors))
        with Tagger(account.thunderbird.get_store_directory(), readonly=True) as tagger:
            return build_result(scenario, after_scan, during_use, tagger)


class _SimulatedUser:
    def __init__(self, account: Account, uses_tags: bool) -> None:
        self._account = account
        self._thunderbird = account.thunderbird
        self._inbox = account.get_folder_path(INBOX)
        self._uses_tags = uses_tags
        self._folders_by_id: dict[str, str] = {}

    def install_addon(self) -> None:
        """Install the add-on, wait for its scan and its downloads, and show the Inbox."""
        thunderbird = self._thunderbird
        thunderbird.resize_window(1600, 900)
        thunderbird.install_addon()
        wait_until(thunderbird.get_page("?welcome").is_open, "the welcome page")
        thunderbird.close_other_views()
        thunderbird.marionette.timeout.script = SCAN_TIMEOUT
        thunderbird.wait_for_scan(SCAN_TIMEOUT)
        thunderbird.wait_for_body_downloads(SCAN_TIMEOUT)

        prefix = self._account.path_prefix
        for path in thunderbird.list_folders():
            self._folders_by_id[thunderbird.get_folder_id(path)] = path.removeprefix(prefix)
        thunderbird.show_folder(self._inbox)
        # With the newest message at the top, the message that Thunderbird selects after a move is
        # an older one. Time on an automatically selected message would not count as reading.
        thunderbird.run_in_chrome(
            """
            const pane = getAbout3Pane();
            pane.messagePaneSplitter.width = 950;
            pane.sortController.sortThreadPane("dateCol");
            pane.sortController.sortDescending();
            """
        )

    def select_message(self, example: Example) -> Prediction:
        """Select the message in the Inbox, and return what its bar shows."""
        self._thunderbird.run_in_chrome(
            f"await selectHeaders([await waitUntil(() => {_FIND_HEADER})])",
            inbox=self._inbox,
            messageId=example.message_id,
        )
        shown = wait_until(
            lambda: self._thunderbird.bar.run_privileged_script(
                _READ_BAR, usesTags=self._uses_tags
            ),
            f"the bar of message {example.message_id}",
        )
        folders = [self._folders_by_id[folder_id] for folder_id in shown["folderIds"]]
        likeliest = TRASH if shown["outcome"] == "trash" else next(iter(folders), None)
        return Prediction(folders, likeliest, frozenset(shown["tags"]))

    def handle_message(self, interaction: Interaction, prediction: Prediction) -> None:
        """Act on the selected message, and wait until the add-on has learned from it."""
        example = interaction.example
        if interaction.behavior is Behavior.CHECKS_TAGS:
            self._correct_tags(prediction.tags, example.tags)
        elif interaction.behavior is Behavior.READS:
            time.sleep(READING_SECONDS)

        if example.folder == TRASH:
            self._delete_message(interaction, prediction)
        elif example.is_filed:
            self._file_message(interaction, prediction)
        if example.folder != INBOX:
            self._wait_for_move(example)
        self._thunderbird.evaluate_in_addon("waitForFeedback().then(waitUntilSynced)")

    def _correct_tags(self, predicted_tags: frozenset[str], true_tags: frozenset[str]) -> None:
        for tag in sorted(predicted_tags | true_tags):
            chip = f'.chip[data-key="{tag}"]'
            if tag not in predicted_tags:
                self._thunderbird.press_keys(str(TAG_KEYS.index(tag) + 1))
            elif tag in true_tags:
                self._thunderbird.bar.click(f"{chip} .accept")
            else:
                self._thunderbird.bar.click(f"{chip} .reject")
            self._wait_for_chip(tag, is_set=tag in true_tags)

    def _wait_for_chip(self, tag: str, is_set: bool) -> None:
        """Wait until the bar shows `tag` as set, or else has no chip for it."""
        selector = f'.chip{".set" if is_set else ""}[data-key="{tag}"]'
        wait_until(
            lambda: bool(self._thunderbird.bar.get_texts(selector)) == is_set,
            f"the chip of {tag} to {'be set' if is_set else 'disappear'}",
        )

    def _file_message(self, interaction: Interaction, prediction: Prediction) -> None:
        folder = interaction.example.folder
        if folder not in prediction.folders:
            # This is the command of Thunderbird's "Move To" menu.
            self._thunderbird.run_in_chrome(
                'getAbout3Pane().commandController.doCommand("cmd_moveMessage", getFolder(path))',
                path=self._account.get_folder_path(folder),
            )
        elif interaction.uses_keyboard:
            self._thunderbird.press_keys(f"Alt+Shift+{prediction.folders.index(folder) + 1}")
        else:
            self._thunderbird.bar.click("#folders .folder", index=prediction.folders.index(folder))

    def _delete_message(self, interaction: Interaction, prediction: Prediction) -> None:
        if prediction.likeliest == TRASH and not interaction.uses_keyboard:
            self._thunderbird.bar.click("#folders .outcome")
        else:
            self._thunderbird.press_keys("Delete")

    def _wait_for_move(self, example: Example) -> None:
        """Wait until the message is in its true folder, and Thunderbird displays the next one."""
        self._thunderbird.run_in_chrome(
            f"""
            await waitUntil(() => !{_FIND_HEADER}, `${{messageId}} to leave the Inbox`);
            await waitUntil(
              () => getFolder(target).msgDatabase.getMsgHdrForMessageID(messageId),
              `${{messageId}} to arrive in ${{target}}`,
            );
            await waitUntil(() => {{
              const header = getAboutMessage().gMessage;
              return header && header.messageId !== messageId && isDisplayed(header);
            }});
            """,
            inbox=self._inbox,
            target=self._account.get_folder_path(example.folder),
            messageId=example.message_id,
        )
        wait_until(lambda: not self._thunderbird.evaluate_in_addon("hasPendingMoves()"), "the move")
