"""Runs `swiftfile install`, `doctor`, `reset` and `uninstall` on a real Thunderbird profile."""

import subprocess
import sys

from harness.demo.sample_mail import build_sample_mailbox
from harness.locations import ADDON_ID
from harness.waiting import wait_until

GET_ADDON = f'(await AddonManager.getAddonByID("{ADDON_ID}"))'


def test_install_doctor_reset_and_uninstall(launch):
    mailbox = build_sample_mailbox()
    filed_count = sum(len(messages) for folder, messages in mailbox.items() if folder != "Inbox")
    # Marionette's recommended preferences would enable the add-on without asking.
    prefs = {"remote.prefs.recommended": False}
    thunderbird = launch(local=mailbox, addon=None, host=None, prefs=prefs)
    thunderbird.quit()
    profiles_file = thunderbird.home / ".thunderbird" / "profiles.ini"
    profiles_file.parent.mkdir(exist_ok=True)
    profiles_file.write_text(f"[Profile0]\nName=mine\nIsRelative=0\nPath={thunderbird.profile}\n")

    def run_command(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "swiftfile", *arguments],
            env=thunderbird.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    assert run_command("install").returncode == 0
    thunderbird.restart()
    wait_until(lambda: thunderbird.run_in_chrome(f"return {GET_ADDON}?.userDisabled"))
    wait_until(lambda: "switched off" in run_command("doctor").stdout)

    thunderbird.run_in_chrome(f"await {GET_ADDON}.enable()")
    thunderbird.wait_for_addon()
    assert thunderbird.wait_for_scan()["learned"] == filed_count
    thunderbird.select_messages("Inbox", "Your tax return is ready to sign")
    assert thunderbird.bar.wait_for_selector(".folder .name")[0] == "Taxes"
    wait_until(lambda: run_command("doctor").returncode == 0)
    assert f"knows {filed_count} messages" in run_command("doctor").stdout

    thunderbird.quit()
    assert run_command("reset", "--yes").returncode == 0
    assert not [path for path in thunderbird.data_directory.rglob("*") if path.is_file()]
    thunderbird.restart()
    assert thunderbird.wait_for_scan()["learned"] == filed_count

    thunderbird.quit()
    assert run_command("uninstall").returncode == 0
    thunderbird.restart()
    assert thunderbird.run_in_chrome(f"return {GET_ADDON} === null")
    assert thunderbird.find_host_process() is None
    assert len(thunderbird.list_subjects("Inbox")) == len(mailbox["Inbox"])
