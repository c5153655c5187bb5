"""The welcome page, the settings page, and creating a folder in the popup."""

import re
import sqlite3
from contextlib import closing

import pytest
from controls import get_stored_value, select_option
from onscreen import (
    deliver_message,
    find_unnamed_controls,
    make_filed_mail,
    rename_folder,
    show_message,
    wait_for_popup,
)
from synced import get_learned_counts, make_messages, wait_for_counts, wait_until_idle

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until

SETTINGS_PAGE = "pages/settings/settings.html"
WELCOME_PAGE = "pages/welcome/welcome.html"


@pytest.fixture(scope="module")
def ann(dovecot):
    user = dovecot.get_user("ann")
    user.add_messages({"INBOX": make_messages("order", 1), "Far": make_messages("far", 2)})
    return user


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared, ann):
    """Starts without a host, and with folders that have never been opened."""
    backlog = [
        build_message(
            f"Move {number}",
            sender=f"player{number}@example.com",
            to="go@lists.example",
            headers={"List-Id": "<go.lists.example>"},
        )
        for number in range(200)
    ]
    thunderbird = launch_shared(
        local={**make_filed_mail(20), "Inbox": backlog + make_messages("tax", 1, first=100)},
        imap=[ann],
        host=None,
        open_folders=False,
        keep_welcome_page=True,
    )
    yield thunderbird
    assert thunderbird.get_errors() == []


@pytest.fixture(scope="module")
def first_run(shared_thunderbird):
    """Completes the first run, which every test needs, and returns what the page showed."""
    thunderbird = shared_thunderbird
    page = thunderbird.get_page("?welcome").wait_until_loaded()
    [problem] = page.wait_for_selector("#problem")
    without_host = {
        "problem": problem,
        "h1": page.get_texts("h1"),
        "results": page.get_texts("#results"),
    }
    # Without a host, Thunderbird soon suspends the background page. The page must reconnect.
    thunderbird.run_in_chrome(
        "await getExtension().terminateBackground({ disableResetIdleForTest: true })"
    )
    thunderbird.register_host()
    # The waking background page can find the host first, and then no mouse could reach the button.
    page.run_script("document.getElementById('retry').click()")
    page.click("#fetch")
    wait_for_value(
        lambda: page.get_texts("#learning, #fetch, #problem"), ["Learned from 82 filed messages"]
    )
    after_scan = {
        "rates": page.wait_for_selector("#figures b"),
        "trial": page.get_texts("#trial")[0],
        "unnamed_controls": find_unnamed_controls(page),
    }
    return without_host, after_scan


@pytest.fixture
def thunderbird(shared_thunderbird, first_run):
    shared_thunderbird.close_other_views()
    wait_until_idle(shared_thunderbird)
    return shared_thunderbird


@pytest.fixture
def reset_shortcuts(thunderbird):
    yield
    thunderbird.background.run_script(
        """const { commands } = messenger;
        for (const { name } of await commands.getAll()) await commands.reset(name);"""
    )


def test_first_run_leads_from_a_missing_host_through_fetching_to_the_trial(first_run):
    without_host, after_scan = first_run
    assert "is not installed" in without_host["problem"]
    assert without_host["h1"] == ["Welcome to SwiftFile"] and without_host["results"] == []
    first_rate, offered_rate = after_scan["rates"]
    assert re.search(f"last \\d+ filed.* {first_rate}.* {offered_rate}", after_scan["trial"])
    assert 80 <= int(first_rate[:-1]) <= int(offered_rate[:-1])
    assert after_scan["unnamed_controls"] == []


@pytest.mark.usefixtures("reset_shortcuts")
def test_welcome_page_tests_a_shortcut_and_offers_others_if_it_fails(thunderbird):
    page = thunderbird.open_page(WELCOME_PAGE)
    assert page.get_texts("#first-key") == ["Alt+Shift+1"] and page.get_texts("#key-sets") == []
    page.click("#sample")
    # Where Alt+Shift switches the layout, only this part of the shortcut arrives.
    thunderbird.press_keys("Shift+1")
    assert "did not receive" in page.wait_for_selector("#key-result")[0]
    # Delay setting the last shortcut until the first one has been tried.
    page.run_script(
        """
        const { update } = messenger.commands;
        const gate = new Promise((resolve) => (window.openGate = resolve));
        messenger.commands.update = (command) =>
          command.name === "pin-3"
            ? (window.lastUpdate = gate.then(() => update(command)))
            : update(command);
        """
    )
    page.click("#key-sets label", text="Ctrl+Shift+1")
    wait_for_value(lambda: page.get_texts("#first-key"), ["Ctrl+Shift+1"])
    thunderbird.press_keys("Ctrl+Shift+1")
    page.wait_for_selector("[data-state=works]")
    wait_until(lambda: page.run_script("return Boolean(window.lastUpdate)"))
    page.run_script("window.openGate(); await window.lastUpdate; await messenger.commands.getAll()")
    assert page.get_attributes("#key-test", "data-state") == ["works"]
    assert "tax 100" in thunderbird.list_subjects("Inbox")


def test_welcome_page_leads_from_a_large_inbox_to_triage(thunderbird):
    page = thunderbird.open_page(WELCOME_PAGE)
    [text] = page.wait_for_selector("#backlog-text")
    assert re.match(r"Your Inbox holds 20\d messages", text)
    page.click("#clear-backlog")
    wait_until(thunderbird.get_page("triage.html").is_open, "the triage page")


def test_a_notice_offers_the_waiting_mail_of_the_same_list_and_opens_it_in_triage(thunderbird):
    show_message(thunderbird, "Move 7")
    thunderbird.bar.click(".folder")
    assert thunderbird.bar.wait_for_selector("#similar") == ["199 more from this list"]
    thunderbird.bar.click("#similar")
    page = thunderbird.get_page("triage.html").wait_until_loaded()
    page.wait_for_selector("[data-state=ready]")
    [heading] = page.get_texts(".group")
    assert "go@lists.example 199 messages" in heading
    thunderbird.evaluate_in_addon("undoFiling()")


def test_welcome_page_offers_automatic_tags(thunderbird):
    page = thunderbird.open_page(WELCOME_PAGE)
    assert page.get_texts("#autoTag:checked") == []
    page.click("label", text="Tag new mail automatically")
    wait_for_value(lambda: get_stored_value(thunderbird, "autoTag"), True)
    page.click("label", text="Tag new mail automatically")
    wait_for_value(lambda: get_stored_value(thunderbird, "autoTag"), False)


def test_bar_has_no_chips_if_no_message_is_tagged(thunderbird):
    show_message(thunderbird, "tax 100")
    assert thunderbird.bar.get_texts(".chip, #add-tag") == []


def test_filing_settings_are_saved_and_advanced_settings_are_collapsed(thunderbird):
    thunderbird.evaluate_in_addon("messenger.runtime.openOptionsPage()")
    page = thunderbird.get_page(SETTINGS_PAGE).wait_until_loaded()
    # Thunderbird shows an address bar above every tab whose scheme is not "about".
    assert thunderbird.run_in_chrome("return tabmail.selectedBrowser.currentURI.scheme") == "about"
    page.wait_for_selector("#key-pin-2")
    assert page.get_texts("#policy, #threshold") == []
    page.click("#advanced summary")
    assert len(page.get_texts("#policy, #threshold")) == 2 and find_unnamed_controls(page) == []
    assert page.run_script("return document.getElementById('threshold').value") == "3"
    for name in ("markRead", "withReplies"):
        page.click(f"#{name}")
        wait_until(lambda name=name: get_stored_value(thunderbird, name))
    select_option(page, "pin-2", "account1://Travel")
    wait_for_value(
        lambda: get_stored_value(thunderbird, "pinnedFolders"), ["", "account1://Travel"]
    )
    select_option(page, "pin-2", "")
    wait_for_value(lambda: get_stored_value(thunderbird, "pinnedFolders"), [])
    assert page.get_texts("#hide-state") == ["The bar is shown in all folders."]
    assert page.get_texts("#hide:enabled") == []
    select_option(page, "hide-folder", "account1://Garden")
    page.click("#hide")
    assert page.wait_for_selector("#hidden-bars bdi") == ["Garden (Local Folders)"]
    assert get_stored_value(thunderbird, "hiddenBarFolders") == ["account1://Garden"]
    page.click("#hidden-bars button")
    wait_for_value(lambda: get_stored_value(thunderbird, "hiddenBarFolders"), [])
    page.click("#history")
    wait_until(thunderbird.get_page("history.html").is_open)


def test_route_is_listed_and_clearing_it_stops_its_suggestions(thunderbird):
    subject, *moved_subjects = [deliver_message(thunderbird, "far", number) for number in (7, 8, 9)]
    thunderbird.select_messages("Inbox", *moved_subjects)
    thunderbird.move_messages(moved_subjects, "Inbox", "ann:Far")
    wait_until(lambda: thunderbird.evaluate_in_addon("sendHostRequest('routes.list')")["routes"])
    assert show_message(thunderbird, subject)[0] == "Far"
    page = thunderbird.open_page(SETTINGS_PAGE)
    assert page.wait_for_selector("#routes bdi") == [
        "Folders of ann are suggested for mail in Local Folders (you moved 2 messages)"
    ]
    page.click("#routes button")
    page.wait_for_selector("#no-routes")
    thunderbird.close_other_views()
    show_message(thunderbird, "tax 100")
    assert "Far" not in show_message(thunderbird, subject)


def test_unchecked_folder_is_forgotten_and_learned_again_when_checked(thunderbird):
    def get_learned_count():
        return get_learned_counts(thunderbird).get("account1://Home/Taxes")

    page = thunderbird.open_page(SETTINGS_PAGE)
    page.click(".expander")
    page.click("label", text="Home")
    wait_until(lambda: not get_learned_count())
    assert "Taxes" not in show_message(thunderbird, "tax 100")
    thunderbird.run_in_chrome("tabmail.switchToTab(1)")
    page.click("label", text="Home")
    wait_for_value(get_learned_count, 20)
    assert show_message(thunderbird, "tax 100")[0] == "Taxes"


def test_settings_show_the_hit_rate_and_its_chart(thunderbird):
    # Past days are written to the store. Today's one filing, to button 2, joins the second period.
    buttons_by_day = {"2020-01-01": [1] * 5 + [2] * 5, "2020-01-08": [1] * 12 + [3] * 7}
    rows = [(day, button) for day, buttons in buttons_by_day.items() for button in buttons]
    database_path = thunderbird.get_store_directory() / "feedback.sqlite"
    with closing(sqlite3.connect(database_path)) as database, database:
        database.execute("DELETE FROM filings")
        database.executemany("INSERT INTO filings (day, button) VALUES (?, ?)", rows)
    show_message(thunderbird, deliver_message(thunderbird, "tax", 200))
    thunderbird.bar.click(".folder", index=1)
    wait_until(lambda: len(thunderbird.evaluate_in_addon("getStatistics()")["days"]) == 3)
    page = thunderbird.open_page(SETTINGS_PAGE)
    wait_until(lambda: "went to the first suggestion" in page.wait_for_selector("#hit-rate")[0])
    assert "Messages that you filed: 30" in page.get_texts("#feedback-counts")[0]
    assert "57%" in page.get_texts("#hit-rate")[0]
    assert page.get_attributes("#chart .first circle", "cy") == ["70", "58"]
    assert "first suggestion 60%" in page.get_attributes("#chart svg", "aria-label")[0]


def test_popup_creates_a_subfolder_of_the_inbox_in_the_messages_own_account(thunderbird, ann):
    show_message(thunderbird, "order 1", "ann:Inbox")
    thunderbird.press_shortcut("other")
    page = wait_for_popup(thunderbird, "[data-shown]")
    thunderbird.type_text("Inbox/Orders")
    # The only mail account is not named.
    wait_for_value(lambda: page.get_texts("li .detail"), ["", "Local Folders"])
    thunderbird.press_keys("Enter")
    wait_for_value(lambda: ann.list_subjects("INBOX"), [])
    assert ann.list_subjects("INBOX/Orders") == ["order 1"]


def test_retired_folder_is_replaced_by_its_successor_until_it_is_reinstated(thunderbird):
    subject = deliver_message(thunderbird, "sprint", 300)
    for folder in ("Second", "Third"):
        thunderbird.create_folder(folder)

    def get_first_suggestion():
        wait_until_idle(thunderbird)
        reply = thunderbird.evaluate_in_addon(
            "suggestForSelection([await messenger.messages.get(id)])",
            id=thunderbird.get_message_id("Inbox", subject),
        )
        return reply["suggestions"][0]["folder"]

    page = thunderbird.open_page(SETTINGS_PAGE)
    for folder, successor in (("Work/Plans", "Second"), ("Second", "Third")):
        select_option(page, "retire-folder", f"account1://{folder}")
        assert page.get_texts("#retire:enabled") == []
        select_option(page, "retire-successor", f"account1://{successor}")
        page.click("#retire")
        wait_for_value(get_first_suggestion, f"account1://{successor}")
        page.wait_for_selector("#retire:disabled")
    assert len(page.get_texts("#retired-folders li")) == 2
    assert find_unnamed_controls(page) == []

    rename_folder(thunderbird, "Third", "Latest")
    thunderbird.evaluate_in_addon("relearn()")
    wait_for_value(get_first_suggestion, "account1://Latest")
    # The first call moves the folder to the Trash, and the second deletes it.
    for folder in ("Second", "Trash/Second"):
        wait_until(lambda folder=folder: folder in thunderbird.list_folders())
        thunderbird.run_in_chrome("getFolder(path).deleteSelf(null)", path=folder)
        wait_for_value(get_first_suggestion, "account1://Latest")
    wait_for_value(
        lambda: page.get_texts("#retired-folders bdi"),
        ["Work/Plans (Local Folders) → Latest (Local Folders)"],
    )
    page.click("#retired-folders button", text="Suggest again")
    wait_for_value(get_first_suggestion, "account1://Work/Plans")
    assert get_stored_value(thunderbird, "retiredFolders") == {}


def test_triage_completes_a_split_and_a_confirmation_survives_a_rename(thunderbird):
    def list_proposed_subjects(folder):
        thunderbird.close_other_views()
        page = thunderbird.open_page(f"pages/triage/triage.html?folder=account1://{folder}")
        page.wait_for_selector("[data-state=ready] #list")
        return page, sorted(page.get_texts(".subject"))

    for folder in ("Hobbies", "Sky"):
        thunderbird.create_folder(folder)
    messages = make_messages("kite", 8) + make_messages("yoga", 12, first=101)
    thunderbird.deliver_messages("Hobbies", *messages)
    wait_for_counts(thunderbird, {"account1://Hobbies": 20})
    thunderbird.move_messages(["kite 1", "kite 2", "kite 3"], "Hobbies", "Sky")
    wait_for_counts(thunderbird, {"account1://Sky": 3})
    page, subjects = list_proposed_subjects("Hobbies")
    assert subjects == [f"kite {number}" for number in range(4, 9)]
    assert page.wait_for_selector("#reasons li")
    page.click(".subject", text="kite 8")
    page.click("#commands button", text="It belongs here")
    wait_until(lambda: "kite 8" not in page.get_texts(".subject"))
    page.wait_for_selector("[data-state=ready] #undo")

    rename_folder(thunderbird, "Hobbies", "Leisure")
    assert list_proposed_subjects("Leisure")[1] == [f"kite {number}" for number in range(4, 8)]
