"""Going to folders, pins, read state, replies, the selection after an undo, and the history."""

import json
from contextlib import contextmanager

import pytest
from filing import file_messages, wait_until_moves_settle
from onscreen import (
    close_popup,
    deliver_message,
    find_unnamed_controls,
    get_selection,
    get_subject_with_buttons,
    get_toolbar_label,
    make_filed_mail,
    rename_folder,
    show_message,
    wait_for_buttons,
    wait_for_messages,
    wait_for_popup,
    wait_until_closed,
)
from synced import get_notice_text, make_messages, set_settings, wait_until_idle

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until

PREFS = {"mailnews.mark_message_read.auto": False, "mailnews.default_view_flags": 0}


@pytest.fixture(scope="module")
def ann(dovecot):
    user = dovecot.get_user("ann")
    bill = build_message("Bill", headers={"Message-ID": "<first@x>"})
    reply = build_message("Re: Bill", headers={"References": "<first@x>"})
    user.add_messages({"INBOX": [bill, *make_messages("invoice", 3, 50)]}, flags="")
    user.add_messages(
        {
            "Sent": [reply],
            "Bills": make_messages("invoice", 4),
            "Old name": make_messages("receipt", 1),
            "Desk": make_messages("receipt", 1, 2),
        }
    )
    return user


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared, ann):
    # The Inbox is never empty, so after a filing there is a next message with a bar for the notice.
    local = {**make_filed_mail(), "Inbox": make_messages("sprint", 1, 9), "Action": [], "Trash": []}
    return launch_shared(local=local, imap=[ann], prefs=PREFS)


@pytest.fixture
def thunderbird(shared_thunderbird):
    shared_thunderbird.show_folder("Inbox")
    wait_until_idle(shared_thunderbird)
    yield shared_thunderbird
    wait_until_moves_settle(shared_thunderbird)
    shared_thunderbird.evaluate_in_addon("dismissNotice()")
    close_popup(shared_thunderbird)
    shared_thunderbird.close_other_views()
    set_settings(
        shared_thunderbird, pinnedFolders=[], hiddenBarFolders=[], markRead=False, withReplies=False
    )
    assert shared_thunderbird.get_errors() == []


def get_displayed_folder(thunderbird):
    return thunderbird.run_in_chrome("return getFolderPath(getAbout3Pane().gFolder)")


def is_read(thunderbird, folder, subject):
    return thunderbird.run_in_chrome(
        "return getHeader(path, subject).isRead", path=folder, subject=subject
    )


def clear_recent_folders(thunderbird):
    thunderbird.run_in_chrome(
        """for (const folder of MailServices.accounts.allFolders) {
          if (!folder.isServer) folder.setStringProperty("MRUTime", "0");
        }"""
    )


def file_conversation(thunderbird, subject, source, target):
    """File `subject` with its conversation, and return the text of the notice."""
    result = thunderbird.evaluate_in_addon(
        "fileMessages([await messenger.messages.get(id)], { id: to }, { conversation: true })",
        id=thunderbird.get_message_id(source, subject),
        to=thunderbird.get_folder_id(target),
    )
    return result["notice"]["text"]


def get_latest_history_entry(thunderbird):
    return thunderbird.evaluate_in_addon("listHistory()")[0]


def count_unseen_moves(thunderbird):
    return thunderbird.evaluate_in_addon("sendHostRequest('history.unseen', {})")["count"]


def wait_for_history_target(thunderbird, folder):
    """Wait until the latest history entry has `folder` as its target."""

    def get_latest_target_id():
        entries = thunderbird.evaluate_in_addon("listHistory()")
        return entries[0]["moves"][0]["to"] if entries else None

    wait_for_value(get_latest_target_id, thunderbird.get_folder_id(folder))


@contextmanager
def refuse_moves(thunderbird):
    """Make `messenger.messages.move` throw for the duration of the block."""
    thunderbird.background.run_script(
        """window.originalMove = messenger.messages.move;
        messenger.messages.move = async () => {
          throw new Error("The test refuses this move");
        };"""
    )
    try:
        yield
    finally:
        thunderbird.background.run_script("messenger.messages.move = window.originalMove")


def test_going_to_a_folder_lists_the_messages_own_and_the_recent_ones_first(thunderbird):
    clear_recent_folders(thunderbird)
    thunderbird.show_folder("Travel")
    show_message(thunderbird, deliver_message(thunderbird, "rose", 10))
    thunderbird.press_shortcut("go-to")
    page = wait_for_popup(thunderbird)
    assert page.get_texts("li .name")[:3] == ["Garden", "Inbox", "Travel"]
    thunderbird.type_text("plans")
    thunderbird.press_keys("Enter")
    wait_for_value(lambda: get_displayed_folder(thunderbird), "Work/Plans")
    wait_until_closed(page)
    show_message(thunderbird, "rose 10")
    thunderbird.press_shortcut("other")
    wait_for_popup(thunderbird)
    thunderbird.press_keys("Alt+Enter")
    wait_for_value(lambda: get_displayed_folder(thunderbird), "Garden")
    assert "rose 10" in thunderbird.list_subjects("Inbox")


def test_pinned_folders_have_fixed_keys_and_obey_the_routes(thunderbird):
    subject = deliver_message(thunderbird, "tax", 20)
    show_message(thunderbird, subject)
    assert thunderbird.bar.get_texts(".pin") == []
    set_settings(
        thunderbird,
        pinnedFolders=[
            thunderbird.get_folder_id("ann:Bills"),
            *[""] * 7,
            thunderbird.get_folder_id("Action"),
        ],
    )
    wait_for_value(lambda: thunderbird.bar.get_texts(".pin .name"), ["Action"])
    rename_folder(thunderbird, "Action", "Soon")
    wait_for_value(lambda: thunderbird.bar.get_texts(".pin .name, .pin .number"), ["F12", "Soon"])
    wait_for_buttons(thunderbird.bar)
    thunderbird.press_shortcut("pin-1")
    thunderbird.press_shortcut("pin-9")
    wait_for_messages(thunderbird, "Soon", subject)


@pytest.mark.parametrize(("folder", "target"), [("Inbox", "Garden"), ("ann:Inbox", "ann:Bills")])
def test_filing_marks_as_read_if_enabled_and_undo_restores_that(thunderbird, folder, target):
    subject = "invoice 50" if ":" in folder else deliver_message(thunderbird, "rose", 30)
    set_settings(thunderbird, markRead=True)
    file_messages(thunderbird, (subject, folder, target))
    wait_until(lambda: is_read(thunderbird, target, subject))
    thunderbird.press_shortcut("undo")
    wait_for_messages(thunderbird, folder, subject)
    wait_until(lambda: not is_read(thunderbird, folder, subject))


@pytest.mark.parametrize(
    ("folder", "key"), [("Inbox", "undo"), ("Inbox", "Ctrl+z"), ("ann:Inbox", "undo")]
)
def test_after_a_wrong_key_and_an_undo_the_right_key_files_that_message(thunderbird, folder, key):
    if folder == "ann:Inbox":
        subject = "invoice 52"
    else:
        subject = deliver_message(thunderbird, "flight", 40 if key == "undo" else 41)
    correct_label = show_message(thunderbird, subject, folder)[0]
    thunderbird.press_shortcut("file-2")
    wait_until(lambda: get_notice_text(thunderbird).startswith("Moved to"))
    wait_until(lambda: subject not in thunderbird.list_subjects(folder))
    wait_for_value(lambda: thunderbird.bar.get_texts("#notice .subject"), [subject])
    if key == "undo":
        thunderbird.press_shortcut(key)
    else:
        thunderbird.press_keys(key)
    wait_for_value(lambda: get_subject_with_buttons(thunderbird), subject)
    thunderbird.bar.click(".folder", text=correct_label)
    wait_for_value(lambda: get_notice_text(thunderbird), f"Moved to {correct_label}")
    assert subject not in thunderbird.list_subjects(folder)


def test_the_notice_offers_to_file_replies_too_and_the_choice_is_remembered(thunderbird, ann):
    show_message(thunderbird, "Bill", "ann:Inbox")
    file_conversation(thunderbird, "Bill", "ann:Inbox", "ann:Bills")
    assert ann.list_subjects("Sent") == ["Re: Bill"]
    thunderbird.bar.click("#replies")
    wait_until(lambda: "Re: Bill" in thunderbird.list_subjects("ann:Bills"))
    for _ in range(2):
        thunderbird.evaluate_in_addon("undoFiling()")
    notice_text = file_conversation(thunderbird, "Bill", "ann:Inbox", "ann:Bills")
    assert notice_text == "Moved 2 messages to Bills"
    assert ann.list_subjects("Sent") == []


def test_the_bar_can_be_hidden_in_a_folder(thunderbird):
    subject = deliver_message(thunderbird, "sprint", 60)
    show_message(thunderbird, subject)
    set_settings(thunderbird, hiddenBarFolders=[thunderbird.get_folder_id("Inbox")])
    wait_for_value(lambda: thunderbird.bar.get_texts(".folder"), [])
    wait_until(lambda: "Plans" in get_toolbar_label(thunderbird))
    body_top = thunderbird.message.run_privileged_script(
        "return document.body.getBoundingClientRect().top"
    )
    assert body_top < 30
    thunderbird.press_shortcut("file-1")
    wait_for_popup(thunderbird)
    assert subject in thunderbird.list_subjects("Inbox")


def test_a_letter_that_thunderbird_handles_files_no_other_message_and_one_key_undoes_it(
    thunderbird,
):
    subjects = [deliver_message(thunderbird, "tax", number) for number in (70, 71)]
    show_message(thunderbird, subjects[1])
    expected_subjects = thunderbird.list_subjects("Inbox")
    thunderbird.press_keys("Alt+Shift+4", "a")
    page = wait_for_popup(thunderbird)
    assert page.get_texts("h1") == [subjects[1]]
    assert "Thunderbird moved the message" in page.wait_for_selector("#notice")[0]
    thunderbird.press_keys("Enter")
    wait_until_closed(page)
    thunderbird.press_shortcut("undo")
    wait_for_value(lambda: thunderbird.list_subjects("Inbox"), expected_subjects)


def test_where_another_add_on_owns_the_pane_the_toolbar_button_replaces_the_bar(thunderbird):
    subjects = [deliver_message(thunderbird, "flight", number) for number in (80, 81)]
    show_message(thunderbird, deliver_message(thunderbird, "tax", 80))
    select_script = "messenger.mailTabs.setSelectedMessages([id])"
    thunderbird.run_in_chrome(
        "const pane = getAbout3Pane().messagePane; pane.displayMessage = () => pane.clearAll()"
    )
    try:
        thunderbird.evaluate_in_addon(
            select_script, id=thunderbird.get_message_id("Inbox", subjects[1])
        )
        wait_for_value(lambda: get_toolbar_label(thunderbird), "Move to Travel")
        thunderbird.press_shortcut("file-1")
        wait_for_popup(thunderbird, "[data-shown]")
        thunderbird.press_keys("Enter")
        wait_for_value(lambda: get_toolbar_label(thunderbird), "Moved to Travel · Move to Travel")
        assert get_selection(thunderbird)["bar"]["status"] in ("missing", "hidden")
    finally:
        thunderbird.run_in_chrome("delete getAbout3Pane().messagePane.displayMessage")


def test_an_entry_expands_by_target_and_a_found_message_is_undone_or_sent_elsewhere(thunderbird):
    subjects = [deliver_message(thunderbird, "okapi", number) for number in range(5)]
    targets = ["Garden", "Travel", "Travel", "Travel", "Garden"]
    file_messages(thunderbird, *zip(subjects, ["Inbox"] * 5, targets, strict=True))
    page = thunderbird.open_page("pages/history/history.html")

    def get_entry_texts(selector):
        return page.get_texts(f".entry:has(h3, .targets):first-child {selector}")

    wait_for_value(lambda: get_entry_texts(".targets"), ["Travel (3) · Garden (2)"])
    page.click(".toggle")
    wait_for_value(lambda: get_entry_texts("h3"), ["Travel", "Garden"])
    assert get_entry_texts(".message") == [subjects[index] for index in (1, 2, 3, 0, 4)]
    assert all(get_entry_texts(".sender"))
    assert find_unnamed_controls(page) == []

    page.click(".row .undo", index=1)
    wait_for_messages(thunderbird, "Inbox", subjects[2])
    wait_for_value(lambda: get_entry_texts(".undone"), ["Undone"])
    assert subjects[1] in thunderbird.list_subjects("Travel")

    page.click("#search")
    thunderbird.type_text("OKAPI 4")
    wait_for_value(lambda: page.get_texts(".message"), [subjects[4]])
    assert page.get_texts(".undo") == ["Undo"]
    page.click(".refile")
    page.click("#results li", text="Plans")
    wait_for_messages(thunderbird, "Work/Plans", subjects[4])
    wait_for_value(lambda: page.get_texts(".state")[-1:], ["Now in Plans"])


def test_the_popup_reports_a_rules_filings_and_the_history_corrects_them(thunderbird):
    def list_correction_counts():
        return [rule["correctedCount"] for rule in thunderbird.evaluate_in_addon("listRules()")]

    sender = "tapir@zoo.example"
    rule = {"kind": "sender", "value": sender, "target": thunderbird.get_folder_id("Garden")}
    rule |= {"accounts": ["account1"], "timing": "arrival", "days": 1}
    rule_id = thunderbird.evaluate_in_addon("saveRule(rule)", rule=rule)
    subjects = ["Tapir 1", "Tapir 2"]
    messages = [build_message(subject, sender=sender) for subject in subjects]
    thunderbird.deliver_messages("Inbox", *messages)
    wait_for_value(lambda: count_unseen_moves(thunderbird), 2)
    show_message(thunderbird, deliver_message(thunderbird, "tax", 90))
    thunderbird.press_shortcut("other")
    popup = wait_for_popup(thunderbird)
    expected_texts = ["Rules filed 2 messages since you last looked", "Garden (2)"]
    wait_for_value(lambda: popup.get_texts("#unseen span"), expected_texts)

    popup.click("#unseen")
    page = thunderbird.get_page("history.html")
    wait_for_value(lambda: sorted(page.get_texts(".message")), subjects)
    assert page.get_texts(".rule") == [f"Rule: From {sender} → Garden"]
    wait_for_value(lambda: count_unseen_moves(thunderbird), 0)
    page.click(".row .undo")
    wait_for_value(list_correction_counts, [1])
    page.wait_for_selector(".undone")
    page.click(".refile", index=1)
    page.click("#results li", text="Travel")
    wait_for_value(list_correction_counts, [2])
    thunderbird.evaluate_in_addon("removeRule(id)", id=rule_id)


def test_the_history_survives_a_restart_finds_mail_that_moved_on_and_undoes_any_filing(
    thunderbird, ann
):
    kept = deliver_message(thunderbird, "zebra", 1)
    moved_on = deliver_message(thunderbird, "zebra", 2)
    file_messages(thunderbird, (kept, "Inbox", "Garden"))
    file_messages(thunderbird, ("invoice 51", "ann:Inbox", "Travel"))
    file_messages(thunderbird, (moved_on, "Inbox", "Garden"))
    thunderbird.move_messages(moved_on, "Garden", "Travel")
    wait_for_history_target(thunderbird, "Garden")
    wait_until_idle(thunderbird)
    thunderbird.restart()
    host_data = b"".join(path.read_bytes() for path in thunderbird.get_store_directory().iterdir())
    assert b"zebra" not in host_data
    addon_data = thunderbird.evaluate_in_addon("messenger.storage.local.get()")
    assert "zebra" not in json.dumps(addon_data)

    page = thunderbird.open_page("pages/history/history.html")
    wait_for_value(lambda: page.get_texts(".message")[:3], [moved_on, "invoice 51", kept])
    assert find_unnamed_controls(page) == []
    page.click("li:nth-child(3) .undo")
    wait_for_messages(thunderbird, "Inbox", kept)
    page.wait_for_selector("li:nth-child(3) .undone")
    page.click("li:nth-child(2) .undo")
    wait_until(lambda: "invoice 51" in ann.list_subjects("INBOX"))
    page.wait_for_selector("li:nth-child(2) .undone")
    wait_for_value(lambda: page.get_texts(".entry:first-child .state"), ["Now in Travel"])
    page.click(".message", text=moved_on)
    wait_for_value(lambda: get_displayed_folder(thunderbird), "Travel")
    wait_for_value(thunderbird.get_displayed_subject, moved_on)


def test_the_history_finds_and_undoes_a_filing_whose_imap_target_was_renamed(thunderbird, ann):
    file_messages(thunderbird, ("receipt 2", "ann:Desk", "ann:Old name"))
    rename_folder(thunderbird, "ann:Old name", "Büro 2025")
    wait_for_history_target(thunderbird, "ann:Büro 2025")
    filing_time = get_latest_history_entry(thunderbird)["time"]
    wait_until_idle(thunderbird)
    thunderbird.restart()
    page = thunderbird.open_page("pages/history/history.html")
    wait_for_value(lambda: page.get_texts(".message")[:1], ["receipt 2"])

    with refuse_moves(thunderbird):
        page.click(".undo")
        wait_until(lambda: "stayed where it was" in "".join(page.get_texts("#notice")))
    entry = get_latest_history_entry(thunderbird)
    assert entry["time"] == filing_time
    assert entry["undone"] is False
    page.click(".undo")
    wait_until(lambda: "receipt 2" in ann.list_subjects("Desk"))
    wait_until(lambda: get_latest_history_entry(thunderbird)["undone"])
