"""The status texts and buttons that the bar shows when it has no suggestions."""

import json
import platform
import sys

import pytest
from onscreen import (
    deliver_message,
    show_message,
    wait_for_buttons,
    wait_for_messages,
    wait_for_popup,
    wait_until_closed,
)
from synced import get_host_state, make_messages, wait_until_idle

from harness.locations import EXTENSION
from harness.waiting import wait_for_value, wait_until
from swiftfile import __version__

MESSAGES = json.loads((EXTENSION / "_locales/en/messages.json").read_text())


SUSPEND_BACKGROUND_SCRIPT = (
    "await getExtension().terminateBackground({ disableResetIdleForTest: true })"
)


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared):
    local = {"Inbox": make_messages("tax", 3), "Taxes": [], "News": []}
    return launch_shared(local=local, host=None)


@pytest.fixture
def tb(shared_thunderbird):
    """Thunderbird without filed mail. Each test starts or removes the host itself."""
    yield shared_thunderbird
    shared_thunderbird.close_other_views()
    shared_thunderbird.show_folder("Inbox")
    shared_thunderbird.run_in_chrome(
        """
        getAbout3Pane().threadTree.selectedIndices = [];
        for (const path of ["Taxes", "News"]) {
          const headers = listHeaders(path);
          if (!headers.length) continue;
          getFolder(path).deleteMessages(headers, null, true, false, null, false);
        }
        """
    )


def start_host(tb):
    tb.register_host()
    tb.evaluate_in_addon("reconnectHost()")
    wait_until_idle(tb)


def remove_host(tb):
    tb.register_host(None)
    if tb.find_host_process():
        tb.kill_host()

    def reconnect_and_get_state():
        tb.evaluate_in_addon("reconnectHost()")
        return get_host_state(tb)

    wait_for_value(reconnect_and_get_state, "missing")


def wait_for_status(tb, name):
    installer = f"swiftfile-{__version__}-linux-{platform.machine()}.tar.gz"
    program = "~/.local/bin/swiftfile" if name == "status_update_addon" else installer
    expected = MESSAGES[name]["message"].replace("$1", program)
    wait_for_value(lambda: tb.bar.get_texts("#status"), [expected])


def test_missing_host_is_reported_and_the_popup_still_files(tb):
    remove_host(tb)
    tb.select_messages("Inbox", "tax 3")
    wait_for_status(tb, "status_missing")
    tb.bar.click("#other")
    page = wait_for_popup(tb)
    page.click("li", text="Taxes")
    wait_until_closed(page)
    wait_for_messages(tb, "Taxes", "tax 3")
    # The message pane has the focus, and can lose a key while it loads the next message.
    wait_until(lambda: "part3" not in "".join(tb.message.get_texts("body")), "the next message")
    wait_for_value(lambda: tb.bar.get_texts("#notice span"), ["Moved to Taxes"])
    tb.press_keys("Alt+Shift+9")
    wait_for_messages(tb, "Inbox", "tax 3")


def test_bar_appears_after_the_background_page_was_suspended(tb):
    remove_host(tb)
    tb.run_in_chrome(SUSPEND_BACKGROUND_SCRIPT)
    tb.select_messages("Inbox", "tax 1")
    wait_for_status(tb, "status_missing")


def test_bar_is_injected_into_a_message_that_is_already_displayed(tb):
    remove_host(tb)
    tb.select_messages("Inbox", "tax 1")
    wait_for_status(tb, "status_missing")
    tb.message.run_privileged_script("document.querySelector('swiftfile-bar').remove()")
    tb.run_in_chrome(SUSPEND_BACKGROUND_SCRIPT)
    tb.run_in_chrome("await getExtension().wakeupBackground()")
    wait_for_status(tb, "status_missing")


def test_empty_model_is_reported_until_a_message_is_filed(tb):
    remove_host(tb)
    subject = deliver_message(tb, "tax", 10)
    tb.select_messages("Inbox", "tax 1")
    wait_for_status(tb, "status_missing")
    tb.register_host()
    tb.bar.click("#retry")
    wait_for_status(tb, "status_empty")
    tb.move_messages(subject, "Inbox", "Taxes")
    assert wait_for_buttons(tb.bar) == ["Taxes"]


def test_paused_scan_is_reported_and_resumes_from_the_settings(tb):
    start_host(tb)
    tb.deliver_messages("Taxes", *make_messages("tax", 1, first=20))
    tb.background.run_script("await messenger.storage.local.set({ scanPaused: true })")
    tb.deliver_messages("News", *make_messages("news", 60))
    page = tb.open_page("pages/settings/settings.html")
    page.click("#relearn")
    page.click("#confirm-relearn")
    tb.select_messages("Inbox", "tax 2")
    wait_for_status(tb, "status_paused")
    tb.close_other_views()
    tb.bar.click("#settings")
    page.click("#pause", text="Resume")
    wait_for_value(lambda: page.get_texts("#learning"), ["Learned from 61 filed messages"])
    assert show_message(tb, deliver_message(tb, "news", 100)) == ["News", "Taxes"]
    assert tb.bar.get_texts("#progress-line") == []


def test_scan_progress_is_displayed(tb):
    start_host(tb)
    tb.deliver_messages("News", *make_messages("news", 400, first=1000))
    tb.select_messages("Inbox", "tax 2")
    assert tb.bar.wait_for_selector("#progress span")[0].startswith("Learning ")
    tb.wait_for_scan()
    wait_for_value(lambda: tb.bar.get_texts("#progress span"), [])


def test_refused_move_is_reported_with_its_cause(tb):
    start_host(tb)
    tb.deliver_messages("Taxes", *make_messages("tax", 1, first=30))
    subject = deliver_message(tb, "tax", 50)
    show_message(tb, subject)
    tb.evaluate_in_addon(
        "fileMessages([await messenger.messages.get(id)], { id: 'account1://Vanished' })",
        id=tb.get_message_id("Inbox", subject),
    )
    notice_texts = wait_until(lambda: tb.bar.get_texts("#notice.problem span"))
    assert notice_texts == [
        "The message stayed where it was. The destination folder no longer exists."
    ]


@pytest.mark.parametrize(("version", "outdated_component"), [(0, "host"), (99, "addon")])
def test_protocol_mismatch_names_the_component_to_update(tb, version, outdated_component):
    remove_host(tb)
    tb.select_messages("Inbox", "tax 1")
    wait_for_status(tb, "status_missing")
    host = tb.root / "other-version"
    host.write_text(
        f"#!{sys.executable}\n"
        "from swiftfile.service import loop, protocol\n"
        f"protocol.PROTOCOL_VERSION = {version}\n"
        "loop.main()\n"
    )
    host.chmod(0o755)
    tb.register_host(host)
    tb.bar.click("#retry")
    wait_for_status(tb, f"status_update_{outdated_component}")


def test_message_from_a_file_has_no_buttons(tb):
    tb.background.run_script(
        "await messenger.messageDisplay.open({ file: new File([raw], 'a.eml'), location: 'tab' })",
        raw=make_messages("tax", 1)[0].decode(),
    )
    wait_for_status(tb, "status_external")
    assert tb.bar.get_texts("button:not(#notice *)") == []
