"""A new user's first steps after installation, in real Thunderbird."""

from harness.demo.sample_mail import build_sample_mailbox
from harness.locations import ADDON_ID
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until

ADDON = f'(await AddonManager.getAddonByID("{ADDON_ID}"))'
SUBJECT = "Your tax return is ready to sign"


def launch_without_swiftfile(root):
    return Thunderbird(
        root,
        local=build_sample_mailbox(),
        addon=None,
        host=None,
        # Marionette's own settings would enable the add-on without asking.
        prefs={"remote.prefs.recommended": False},
        # An empty value makes the host use its default data directory.
        environment={"SWIFTFILE_DATA": ""},
    )


def write_profiles_ini(directory, profile):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "profiles.ini").write_text(
        f"[Profile0]\nName=mine\nIsRelative=0\nPath={profile}\n"
    )


def enable_addon_and_file_message(thunderbird):
    thunderbird.restart()
    wait_until(lambda: thunderbird.run_in_chrome(f"return {ADDON}?.userDisabled"))
    thunderbird.run_in_chrome(f"await {ADDON}.enable()")
    thunderbird.wait_for_addon()
    thunderbird.wait_for_scan()
    thunderbird.run_in_chrome("tabmail.closeOtherTabs(0)")
    thunderbird.select_messages("Inbox", SUBJECT)
    assert thunderbird.bar.wait_for_selector(".folder .name")[0] == "Taxes"
    thunderbird.bar.click(".folder", text="Taxes")
    (taxes,) = (folder for folder in thunderbird.list_folders() if folder.endswith("Taxes"))
    wait_until(lambda: SUBJECT in thunderbird.list_subjects(taxes))
    assert SUBJECT not in thunderbird.list_subjects("Inbox")
