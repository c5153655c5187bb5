"""Which user actions are reported as reading events, and what the host learns from them."""

import time

import pytest
from reader import (
    PERSONAL,
    TODO,
    WORK,
    Reader,
    make_personal_message,
    make_tagged_folders,
    make_unrelated_message,
    make_work_message,
)

from harness.waiting import wait_for_value, wait_until

OPENED_THRESHOLD_SECONDS = 1
UNREACHABLE_THRESHOLD = 99

RUN_FILTER_SCRIPT = """
    const list = MailServices.filters.getTempFilterList(getFolder("Inbox"));
    const filter = list.createFilter("test filter");
    const term = filter.createTerm();
    Object.assign(term, { attrib: Ci.nsMsgSearchAttrib.Subject, op: Ci.nsMsgSearchOp.Contains });
    term.value = Object.assign(term.value, { attrib: term.attrib, str: "filtered" });
    filter.appendTerm(term);
    const { AddTag, MarkFlagged, MoveToFolder } = Ci.nsMsgFilterAction;
    for (const [type, fields] of [
      [AddTag, { strValue: tag }],
      [MarkFlagged, {}],
      [MoveToFolder, { targetFolderUri: getFolder("Firm").URI }],
    ]) {
      filter.appendAction(Object.assign(filter.createAction(), { type }, fields));
    }
    Object.assign(filter, { enabled: true, filterType: Ci.nsMsgFilterType.Manual });
    list.insertFilterAt(0, filter);
    MailServices.filters.applyFiltersToFolders(list, [getFolder("Inbox")], window.msgWindow);
"""


@pytest.fixture(scope="module")
def imap_user(dovecot):
    user = dovecot.get_user("alice")
    user.add_messages(
        {
            "INBOX": [make_work_message("on the phone"), make_work_message("beside the phone")],
            "Kept": [make_work_message("kept")],
        }
    )
    return user


@pytest.fixture(scope="module")
def reader(launch_shared, imap_user):
    subjects = ["in a window", "behind a window", "flagged", "tagged", "copied", "moved", "deleted"]
    subjects += ["forwarded", "printed", "answered"]
    personal_subjects = ["noif", "ifwsif", "restarted", "seen in bulk", "unseen 1", "unseen 2"]
    with_attachment = make_work_message("saved", attachments={"plan.txt": b"a plan"})
    local = {
        "Inbox": [
            *map(make_work_message, subjects),
            *map(make_personal_message, personal_subjects),
            *map(make_unrelated_message, ["filtered 1", "filtered 2"]),
            with_attachment,
        ],
        "Arrows": [make_work_message(f"arrow {n}") for n in range(8)],
        "Queue": [make_work_message("first"), make_work_message("second")],
        "Lists": [make_personal_message("filed by a filter")],
        "Trash": [],
        **make_tagged_folders(),
    }
    prefs = {"mail.compose.attachment_reminder": False, "print.prefer_system_dialog": False}
    tb = launch_shared(local=local, imap=[imap_user], prefs=prefs)
    reader = Reader(tb)
    # Implicit feedback confirms tags only after the user has corrected or accepted a chip.
    reader.view_message("answered")
    tb.bar.click(".chip.predicted .accept")
    reader.wait_for_actions("answered", "tag-added")
    yield reader
    assert tb.get_errors() == []


@pytest.fixture(autouse=True)
def reset_settings(reader):
    reader.set_settings(policy="ifwsif", threshold=UNREACHABLE_THRESHOLD, pinnedFolders=[])
    reader.tb.close_other_views()


@pytest.fixture
def tb(reader):
    return reader.tb


@pytest.mark.parametrize(
    ("policy", "expected_example"), [("noif", None), ("ifwsif", ({PERSONAL}, "implicit"))]
)
def test_reading_and_replying_are_learned_under_ifwsif_but_not_under_noif(
    reader, policy, expected_example
):
    reader.set_settings(policy=policy, threshold=2)
    before = reader.get_statistics()["reading"]["tags"]
    reader.view_message(policy)
    assert reader.get_chip_keys("predicted") == [PERSONAL]
    wait_for_value(lambda: reader.list_events(policy), ["opened", "read"])
    assert reader.get_example(policy) is None
    reader.send_response("cmd_reply")
    reader.wait_for_actions(policy, "replied")
    reader.wait_until_idle()
    assert reader.get_example(policy) == expected_example
    assert reader.get_statistics()["reading"]["tags"] == before + bool(expected_example)
    assert reader.tb.get_tags("Inbox", policy) == []


def test_dwell_time_counts_only_in_the_focused_window(reader, tb):
    tb.open_message("Inbox", "in a window", "window")
    tb.run_in_chrome(
        """
        getAbout3Pane().displayFolder(getFolder("Inbox"));
        await waitUntil(() => getAbout3Pane().dbViewWrapperListener.allMessagesLoaded);
        getAbout3Pane().selectMessage(getHeader("Inbox", "behind a window"));
        """
    )
    reader.wait_for_impression("behind a window")
    wait_for_value(lambda: reader.list_events("in a window"), ["opened", "read"])
    assert reader.list_events("behind a window") == []
    tb.close_other_views()
    wait_until(lambda: "opened" in reader.list_events("behind a window"))


def test_flag_changes_are_reported(reader, tb):
    reader.view_message("flagged")
    tb.press_keys("s")
    reader.wait_for_actions("flagged", "flag-added")
    tb.press_keys("s")
    reader.wait_for_actions("flagged", "flag-added", "flag-removed")


def test_tag_keys_and_tag_menu_are_corrections(reader, tb):
    reader.view_message("tagged")
    tb.press_keys("4")
    reader.wait_for_actions("tagged", "tag-added")
    wait_for_value(lambda: reader.get_example("tagged"), ({WORK, TODO}, "explicit"))
    tb.run_in_chrome(
        """
        const menu = window.document.getElementById("tagMenu-tagpopup");
        window.InitMessageTags(menu);
        const item = menu.querySelector(`[value="${tag}"]`);
        menu.openPopupAtScreen(0, 0);
        item.removeAttribute("checked");
        item.doCommand();
        menu.hidePopup();
        """,
        tag=TODO,
    )
    reader.wait_for_actions("tagged", "tag-added", "tag-removed")
    wait_for_value(lambda: reader.get_example("tagged"), ({WORK}, "explicit"))


def test_copies_and_moves_are_reported_but_undo_and_deletion_are_not(reader, tb):
    initial_count = reader.get_statistics()["clicks"]["folders"]
    reader.view_message("copied")
    tb.move_messages("copied", "Inbox", "Firm", copy=True)
    reader.wait_for_actions("copied", "copied")
    reader.view_message("moved")
    tb.move_messages("moved", "Inbox", "Firm")
    reader.wait_for_actions("moved", "moved")
    wait_for_value(lambda: reader.get_statistics()["clicks"]["folders"], initial_count + 1)
    tb.press_keys("Ctrl+z")
    wait_for_value(lambda: reader.get_statistics()["clicks"]["folders"], initial_count)
    reader.view_message("deleted")
    tb.press_keys("Delete")
    wait_until(lambda: "deleted" in tb.list_subjects("Trash"))
    reader.wait_until_idle()
    assert (reader.list_actions("moved"), reader.list_actions("deleted")) == (["moved"], [])


def count_filings(reader):
    """Return the number of filings with suggestions, and of those that matched the first."""
    days = reader.get_statistics()["days"]
    return sum(day["filings"] for day in days), sum(day["first"] for day in days)


def test_filing_reports_one_move_and_no_event_for_the_next_message(reader, tb):
    filing_count, first_button_count = count_filings(reader)
    reader.set_settings(pinnedFolders=[tb.get_folder_id("Queue")])
    reader.view_message("first", "Queue")
    wait_until(lambda: tb.message.get_attributes("swiftfile-bar", "data-shown") == ["3"])
    tb.press_keys("Alt+Shift+1")
    reader.wait_for_impression("second", "Queue")
    # The absence of a timer's event can only be observed after the timer's duration.
    time.sleep(OPENED_THRESHOLD_SECONDS + 0.3)
    reader.wait_until_idle()
    assert (reader.list_actions("first"), reader.list_events("second")) == (["moved"], [])
    assert count_filings(reader) == (filing_count + 1, first_button_count + 1)


def test_forwarding_is_reported(reader):
    reader.view_message("forwarded")
    reader.send_response("cmd_forwardInline")
    reader.wait_for_actions("forwarded", "forwarded")


def test_printing_is_reported(reader, tb):
    reader.view_message("printed")
    tb.press_keys("Ctrl+p")
    reader.wait_for_actions("printed", "printed")
    tb.run_in_chrome("window.PrintUtils.getTabDialogBox(getMessagePane()).abortAllDialogs()")


def test_saving_an_attachment_is_reported(reader, tb, tmp_path):
    reader.view_message("saved")
    # Save calls this function after its file picker has closed.
    save_attachment = (
        "await (await waitUntil(() => getAboutMessage().currentAttachments[0])).saveToFile(path)"
    )
    tb.run_in_chrome(save_attachment, path=str(tmp_path / "plan.txt"))
    wait_for_value((tmp_path / "plan.txt").read_bytes, b"a plan")
    reader.wait_for_actions("saved", "attachment-saved")


def test_held_arrow_key_opens_only_the_last_message(reader, tb):
    tb.show_folder("Arrows")
    tb.run_in_chrome(
        """
        getAbout3Pane().threadTree.table.body.focus();
        const events = loadEventUtils();
        for (const key of ["Home", ...Array(7).fill("ArrowDown")]) {
          events.synthesizeKey(`KEY_${key}`, {}, events.window);
          await new Promise((resolve) => window.setTimeout(resolve, 100));
        }
        """
    )
    last_subject = wait_until(tb.get_displayed_subject)
    wait_until(lambda: reader.list_events(last_subject))
    assert [n for n in range(8) if reader.list_events(f"arrow {n}")] == [int(last_subject[-1])]


def test_bulk_action_is_feedback_only_for_displayed_messages(reader, tb):
    subjects = ["seen in bulk", "unseen 1", "unseen 2"]
    reader.view_message("seen in bulk")
    tb.select_messages("Inbox", *subjects)
    tb.press_keys("3", "s")
    reader.wait_for_actions("seen in bulk", "tag-added", "flag-added")
    tb.move_messages(subjects, "Inbox", "Family")
    reader.wait_for_actions("seen in bulk", "tag-added", "flag-added", "moved")
    reader.wait_until_idle()
    assert reader.list_events("unseen 1") == reader.list_events("unseen 2") == []
    assert reader.get_example("unseen 1") == ({PERSONAL}, "observed")


def test_filter_is_not_feedback_even_for_the_selected_message(reader, tb):
    reader.view_message("filtered 2")
    reader.view_message("filtered 1")
    tb.run_in_chrome(RUN_FILTER_SCRIPT, tag=TODO)
    wait_until(lambda: "filtered 1" in tb.list_subjects("Firm"))
    reader.wait_until_idle()
    assert tb.get_tags("Firm", "filtered 1") == [TODO]
    assert reader.list_actions("filtered 1") == reader.list_actions("filtered 2") == []


def test_changes_by_another_client_are_not_feedback(reader, tb, imap_user):
    reader.view_message("on the phone", "alice:Inbox")
    imap_user.set_flag("on the phone", "INBOX", PERSONAL)
    tb.refresh_folders("alice:Inbox")
    wait_for_value(lambda: tb.get_tags("alice:Inbox", "on the phone"), [PERSONAL])
    reader.view_message("beside the phone", "alice:Inbox")
    imap_user.set_flag("on the phone", "INBOX", r"\Flagged")
    tb.refresh_folders("alice:Inbox")
    imap_user.move_message("on the phone", "INBOX", "Kept")
    tb.refresh_folders("alice:Inbox", "alice:Kept")
    reader.wait_until_idle()
    assert reader.list_actions("on the phone") == []


def test_events_on_filed_mail_confirm_its_folder(reader, tb):
    reader.set_settings(threshold=1)
    initial_count = reader.get_statistics()["reading"]["folders"]
    reader.view_message("filed by a filter", "Lists")
    tb.press_keys("s")
    wait_for_value(lambda: reader.get_statistics()["reading"]["folders"], initial_count + 1)


def test_feedback_survives_host_crash_move_restart_and_relearning(reader, tb):
    reader.view_message("restarted")
    tb.kill_host()
    tb.press_keys("s")
    reader.wait_for_actions("restarted", "flag-added")
    reader.view_message("restarted")
    tb.move_messages("restarted", "Inbox", "Firm")
    reader.wait_for_actions("restarted", "flag-added", "moved")
    tb.select_messages("Arrows", "arrow 0")
    reader.wait_until_idle()
    reader.set_settings(threshold=len(reader.list_events("restarted")))
    assert tb.get_errors() == []
    tb.restart()
    reader.view_message("restarted", "Firm")
    shown = set(reader.get_chip_keys("predicted"))
    assert PERSONAL in shown
    wait_for_value(lambda: reader.get_example("restarted"), (shown, "implicit"))
    reader.tb.evaluate_in_addon("relearn()")
    reader.wait_until_idle()
    assert reader.get_example("restarted") == (shown, "implicit")
