"""`./build.sh demo`: SwiftFile in Thunderbird, in a home directory that is removed afterwards."""

import os
import shutil
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.application import Screen
from harness.demo.mailbox_copy import copy_mailbox
from harness.demo.sample_mail import TAG_PREFS, build_sample_mailbox
from harness.locations import CHECKOUT
from harness.messages import write_mbox_tree
from harness.profile import LOCAL_FOLDERS
from harness.server_user import Prefs
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until
from swiftfile.errors import SwiftFileError

FOLDER_BUTTON = "button.folder"
SCAN_TIMEOUT = 3600


def parse_arguments() -> Namespace:
    parser = ArgumentParser(
        prog="./build.sh demo",
        description="Open Thunderbird with SwiftFile on a temporary profile. "
        "With no display, file one message by a click and save a screenshot.",
    )
    parser.add_argument(
        "--mailbox",
        type=Path,
        metavar="DIR",
        help="use a copy of this mail, with its newest tenth in the Inbox, not made-up mail",
    )
    parser.add_argument("--headless", action="store_true", help="act as if there were no display")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument(
        "--screenshot",
        type=Path,
        metavar="FILE",
        default=CHECKOUT / "build" / "demo.png",
        help="where a headless run saves its screenshot (default: build/demo.png)",
    )
    return parser.parse_args()


def write_mail(mailbox: Path | None, output_directory: Path) -> Prefs:
    """Write a copy of `mailbox`, or else the sample mail. Return the preferences for its tags."""
    if mailbox:
        print(f"Copying {mailbox}")
        return copy_mailbox(mailbox, output_directory)
    write_mbox_tree(output_directory, build_sample_mailbox())
    return TAG_PREFS


def select_newest_message(thunderbird: Thunderbird) -> str:
    """Expand the folder tree, select the newest message in the Inbox, and return its subject."""
    thunderbird.show_folder("Inbox")
    subject: str = thunderbird.run_in_chrome(
        """
        const pane = getAbout3Pane();
        for (const folder of getFolder("").subFolders) {
          if (folder.hasSubFolders) {
            pane.folderTree.expandRow(pane.folderPane.getRowForFolder(folder));
          }
        }
        pane.messagePaneSplitter.width = 760;
        pane.sortController.sortUnthreaded();
        const [newest] = listHeaders("Inbox").sort((a, b) => b.date - a.date);
        pane.selectMessage(newest);
        await waitUntil(() => isDisplayed(newest));
        return getSubject(newest);
        """
    )
    return subject


def get_message_counts(thunderbird: Thunderbird) -> dict[str, int]:
    body = """
        const { allFolders } = MailServices.accounts;
        return allFolders.map((folder) => [getFolderPath(folder), folder.getTotalMessages(false)]);
    """
    return dict(thunderbird.run_in_chrome(body))


def run_unattended(thunderbird: Thunderbird, screenshot_file: Path) -> None:
    """Wait for the scan, save a screenshot, and file the newest message with the first button."""
    start = time.monotonic()
    status = thunderbird.wait_for_scan(SCAN_TIMEOUT)
    print(f"SwiftFile learned {status['learned']:,} messages in {time.monotonic() - start:.1f} s.")
    subject = select_newest_message(thunderbird)
    thunderbird.bar.wait_for_selector(FOLDER_BUTTON)
    folder_names = thunderbird.bar.get_texts(f"{FOLDER_BUTTON} .name")
    print(f'For "{subject}" it suggests: {", ".join(folder_names)}')
    thunderbird.save_screenshot(screenshot_file)

    # The bar ignores clicks until it has set data-shown to the number of painted buttons.
    thunderbird.message.wait_for_selector(f'swiftfile-bar[data-shown="{len(folder_names)}"]')
    initial_counts = get_message_counts(thunderbird)
    thunderbird.bar.click(FOLDER_BUTTON)
    wait_until(
        lambda: get_message_counts(thunderbird)["Inbox"] < initial_counts["Inbox"],
        "the message to leave the Inbox",
    )
    final_counts = get_message_counts(thunderbird)
    (target,) = (folder for folder, count in final_counts.items() if count > initial_counts[folder])
    print(f"A click on the first button filed it in {target}.")
    print(f"Screenshot: {screenshot_file}")


def run_demo(arguments: Namespace, root: Path) -> None:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    is_unattended = arguments.headless or not has_display
    prefs = {
        **write_mail(arguments.mailbox, root / "profile" / LOCAL_FOLDERS),
        # Marionette's recommended preferences are for automation, and prevent raising windows.
        "remote.prefs.recommended": is_unattended,
        "mail.fixed_width_messages": False,
    }
    screen: Screen = "desktop"
    if is_unattended:
        # Xvfb is preferred, because Thunderbird's headless mode does not draw the desktop theme.
        screen = "xvfb" if shutil.which("Xvfb") else "headless"
    print("Starting Thunderbird")
    with Thunderbird(root, prefs=prefs, screen=screen) as thunderbird:
        thunderbird.resize_window(1400, 820)
        if arguments.dark:
            thunderbird.set_dark_theme(True)
        if is_unattended:
            run_unattended(thunderbird, arguments.screenshot)
            return
        select_newest_message(thunderbird)
        print("Click a folder above a message, or press Alt+Shift+1, 2 or 3. Ctrl+Z undoes a move.")
        print("Close Thunderbird to end the demo. Nothing is kept.")
        thunderbird.wait_for_exit()


def main() -> None:
    arguments = parse_arguments()
    # SystemExit runs the context managers, which stop Thunderbird and delete the copied mail.
    for signal_number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
    try:
        with TemporaryDirectory(prefix="swiftfile-demo-") as root:
            run_demo(arguments, Path(root))
    except (SwiftFileError, OSError) as error:
        sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
