"""The model follows a mailbox that the user, filters and other clients keep changing."""

import re

import pytest
from synced import (
    SPECIAL_FOLDER_IDS,
    delete_permanently,
    get_first_suggestion,
    get_learned_counts,
    get_picker_folders,
    get_read_count,
    get_suggestions,
    make_messages,
    move_folder,
    read_stored_centroids,
    reconcile_all_folders,
    refresh_until,
    rename_folder,
    run_native_undo,
    set_settings,
    wait_for_counts,
    wait_until_idle,
    wait_until_model_matches_mailbox,
)

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until

LOCAL, ALICE, BOB = "account1:/", "account2:/", "account3:/"
IGNORED_IDS = re.compile(rf"{SPECIAL_FOLDER_IDS.pattern}|.*\[Gmail\].*")
SHARED_MESSAGE_ID = {"Message-ID": "<shared@example.com>"}
NO_MESSAGE_ID = {"Message-ID": None}
ADD_DIGEST_FILTER = """
    const filters = getFolder("alice:Inbox").getFilterList(null);
    const filter = filters.createFilter("lists");
    const [term, action] = [filter.createTerm(), filter.createAction()];
    term.attrib = Ci.nsMsgSearchAttrib.Subject;
    term.op = Ci.nsMsgSearchOp.Contains;
    term.value = Object.assign(term.value, { attrib: term.attrib, str: "digest" });
    action.type = Ci.nsMsgFilterAction.MoveToFolder;
    action.targetFolderUri = getFolder("alice:Lists").URI;
    filter.appendTerm(term);
    filter.appendAction(action);
    Object.assign(filter, { enabled: true, filterType: Ci.nsMsgFilterType.InboxRule });
    filters.insertFilterAt(0, filter);
"""


@pytest.fixture(scope="module")
def alice(dovecot):
    user = dovecot.get_user("alice")
    labelled = make_messages("labelled", 1)
    user.add_messages(
        {
            "INBOX": [
                *make_messages("plans", 4, 11),
                *make_messages("taxes", 3, 21),
                *make_messages("bobs", 3, 11),
            ],
            "Plans": make_messages("plans", 4),
            "Phone/Old": make_messages("phone", 3),
            "Phone/New": make_messages("ring", 1),
            "Team/Notes": make_messages("notes", 2),
            "Team": make_messages("team", 2),
            "Lists": [],
            "Trash": [],
            "[Gmail]/All Mail": labelled,
            "Red": labelled,
            "Blue": labelled,
        }
    )
    return user


@pytest.fixture(scope="module")
def bob(dovecot):
    user = dovecot.get_user("bob")
    inbox = [*make_messages("roses", 1, 31), *make_messages("plans", 2, 41)]
    user.add_messages({"INBOX": inbox, "Private": make_messages("bobs", 3)})
    return user


@pytest.fixture(scope="module")
def thunderbird(launch_shared, alice, bob):
    local = {
        "Inbox": [
            *make_messages("taxes", 3, 11),
            *make_messages("roses", 2, 11),
            *make_messages("pears", 1, 11),
            *make_messages("novel", 2),
        ],
        "Taxes": make_messages("taxes", 4),
        "Bills": make_messages("bills", 2),
        "Garden": make_messages("garden", 2),
        "Garden/Roses": make_messages("roses", 3),
        "Orchard": make_messages("orchard", 2),
        "Orchard/Pears": make_messages("pears", 3),
        "House": make_messages("house", 2),
        "House/Roof": make_messages("roof", 2),
        "Ambiguous": [
            build_message("shared one", "first body", headers=SHARED_MESSAGE_ID),
            build_message("shared two", "second body", headers=SHARED_MESSAGE_ID),
            build_message("nameless one", "third body", headers=NO_MESSAGE_ID),
            build_message("nameless two", "fourth body", headers=NO_MESSAGE_ID),
        ],
        "Sorted": [],
        "Duplicates": make_messages("duplicate", 1) * 2 + make_messages("single", 1),
        "Trash": [],
    }
    thunderbird = launch_shared(local=local, imap=[alice, bob])
    wait_for_exact_model(thunderbird)
    return thunderbird


def wait_for_exact_model(thunderbird):
    wait_until_model_matches_mailbox(thunderbird, IGNORED_IDS)


def is_suggested(thunderbird, id_part, folder, subject):
    """Return whether a folder whose id contains `id_part` is suggested for the message."""
    return any(id_part in each for each in get_suggestions(thunderbird, folder, subject))


@pytest.mark.parametrize(
    ("subject", "source", "target"),
    [
        ("taxes 11", "Inbox", "Taxes"),
        ("plans 11", "alice:Inbox", "alice:Plans"),
        ("taxes 21", "alice:Inbox", "Taxes"),
        ("taxes 12", "Inbox", "alice:Plans"),
    ],
)
def test_undoing_a_move_restores_the_model(thunderbird, alice, subject, source, target):
    wait_until_idle(thunderbird)
    centroids = read_stored_centroids(thunderbird)
    target_id = thunderbird.get_folder_id(target)
    learned_count = get_learned_counts(thunderbird)[target_id]
    thunderbird.move_messages(subject, source, target)
    if source.startswith("alice") and target.startswith("alice"):
        wait_until(lambda: subject in alice.list_subjects("Plans"))
    thunderbird.refresh_folders(target)
    wait_for_counts(thunderbird, {target_id: learned_count + 1})

    def is_restored():
        is_in_source = subject in thunderbird.list_subjects(source)
        return is_in_source and subject not in thunderbird.list_subjects(target)

    run_native_undo(thunderbird)
    refresh_until(thunderbird, [source, target], is_restored)
    wait_until(lambda: read_stored_centroids(thunderbird) == centroids)


def test_a_new_folder_is_suggested_after_one_message(thunderbird):
    thunderbird.create_folder("Novel")
    thunderbird.move_messages("novel 1", "Inbox", "Novel")
    wait_for_value(lambda: get_first_suggestion(thunderbird, "Inbox", "novel 2"), f"{LOCAL}/Novel")


def test_copies_and_deletions_are_learned(thunderbird):
    thunderbird.move_messages("taxes 1", "Taxes", "Bills", copy=True)
    wait_for_counts(thunderbird, {f"{LOCAL}/Bills": 3, f"{LOCAL}/Taxes": 4})
    delete_permanently(thunderbird, "Bills", "taxes 1")
    wait_for_counts(thunderbird, {f"{LOCAL}/Bills": 2, f"{LOCAL}/Taxes": 4})


def test_deleting_one_of_two_duplicates_in_a_folder_keeps_the_message(thunderbird):
    thunderbird.move_messages("duplicate 1", "Duplicates", "Trash")
    assert thunderbird.list_subjects("Duplicates") == ["duplicate 1", "single 1"]
    wait_for_exact_model(thunderbird)


def test_a_full_reconciliation_repairs_a_swap_that_leaves_the_count_unchanged(thunderbird):
    wait_for_exact_model(thunderbird)
    centroids = read_stored_centroids(thunderbird)
    thunderbird.evaluate_in_addon(
        """messenger.messages.get(id).then(async (header) => {
             const [{ mail }] = await predictEach([header], { readBodies: false });
             const unknownMail = { envelope: { subject: "unknown" }, large: true };
             await sendHostRequest("sync.update", { from: folderId, mails: [mail] });
             await sendHostRequest("sync.update", { to: folderId, mails: [unknownMail] });
           })""",
        id=thunderbird.get_message_id("Taxes", "taxes 2"),
        folderId=f"{LOCAL}/Taxes",
    )
    assert read_stored_centroids(thunderbird) != centroids
    reconcile_all_folders(thunderbird)
    assert read_stored_centroids(thunderbird) == centroids


def test_changes_by_another_client_are_learned_without_changing_the_view(thunderbird, alice):
    thunderbird.show_folder("Taxes")
    alice.move_message("phone 1", "Phone/Old", "Phone/New")
    alice.delete_message("phone 2", "Phone/Old")
    thunderbird.refresh_folders("alice:Phone/Old", "alice:Phone/New")
    wait_for_counts(thunderbird, {f"{ALICE}/Phone/Old": 1, f"{ALICE}/Phone/New": 2})

    alice.delete_message("phone 3", "Phone/Old")
    thunderbird.refresh_folders("alice:Phone/Old")
    wait_for_counts(thunderbird, {f"{ALICE}/Phone/Old": 0})
    wait_for_exact_model(thunderbird)
    get_view = "return [tabmail.tabInfo.length, getAbout3Pane().gFolder.name]"
    assert thunderbird.run_in_chrome(get_view) == [1, "Taxes"]


def test_a_renamed_or_moved_local_folder_keeps_what_it_learned(thunderbird):
    wait_until_idle(thunderbird)
    read_count = get_read_count(thunderbird)
    rename_folder(thunderbird, "House", "Home")
    expected = {f"{LOCAL}/Home": 2, f"{LOCAL}/Home/Roof": 2, f"{LOCAL}/House/Roof": 0}
    wait_for_counts(thunderbird, expected)
    move_folder(thunderbird, "Home", "Taxes")
    wait_for_counts(thunderbird, {f"{LOCAL}/Taxes/Home/Roof": 2, f"{LOCAL}/Home/Roof": 0})
    wait_for_exact_model(thunderbird)
    assert get_read_count(thunderbird) == read_count


def test_a_renamed_or_moved_imap_folder_keeps_what_it_learned(thunderbird):
    wait_until_idle(thunderbird)
    read_count = get_read_count(thunderbird)
    rename_folder(thunderbird, "alice:Team", "Crew")
    expected = {f"{ALICE}/Crew": 2, f"{ALICE}/Crew/Notes": 2, f"{ALICE}/Team/Notes": 0}
    wait_for_counts(thunderbird, expected)
    move_folder(thunderbird, "alice:Crew", "alice:Plans")
    wait_for_counts(thunderbird, {f"{ALICE}/Plans/Crew/Notes": 2, f"{ALICE}/Crew/Notes": 0})
    thunderbird.refresh_folders()
    wait_for_exact_model(thunderbird)
    assert get_read_count(thunderbird) == read_count


def test_a_deleted_folder_is_not_suggested_until_it_is_restored(thunderbird):
    roses_id = f"{LOCAL}/Garden/Roses"
    assert get_first_suggestion(thunderbird, "Inbox", "roses 11") == roses_id
    move_folder(thunderbird, "Garden", "Trash")
    assert not is_suggested(thunderbird, "Garden", "Inbox", "roses 11")
    wait_until(lambda: not any("Garden" in each for each in get_learned_counts(thunderbird)))

    move_folder(thunderbird, "Trash/Garden", "")
    wait_for_value(lambda: get_first_suggestion(thunderbird, "Inbox", "roses 11"), roses_id)
    wait_for_exact_model(thunderbird)


def test_an_excluded_subtree_or_account_is_forgotten_and_learned_again(thunderbird):
    private_count = len(thunderbird.list_subjects("bob:Private"))
    set_settings(thunderbird, excludedFolders=[f"{LOCAL}/Orchard"], excludedAccounts=["account3"])
    expected = {f"{LOCAL}/Orchard": 0, f"{LOCAL}/Orchard/Pears": 0, f"{BOB}/Private": 0}
    wait_for_counts(thunderbird, expected)
    assert not is_suggested(thunderbird, "Orchard", "Inbox", "pears 11")

    rename_folder(thunderbird, "Orchard", "Yard")
    get_excluded = "return (await messenger.storage.local.get()).excludedFolders"
    wait_for_value(lambda: thunderbird.background.run_script(get_excluded), [f"{LOCAL}/Yard"])
    wait_until_idle(thunderbird)
    wait_for_counts(thunderbird, {f"{LOCAL}/Yard/Pears": 0})

    set_settings(thunderbird, excludedFolders=[], excludedAccounts=[])
    wait_for_counts(thunderbird, {f"{LOCAL}/Yard/Pears": 3, f"{BOB}/Private": private_count})
    assert get_first_suggestion(thunderbird, "Inbox", "pears 11") == f"{LOCAL}/Yard/Pears"


def test_gmail_labels_learn_a_message_and_all_mail_does_not(thunderbird):
    learned = get_learned_counts(thunderbird)
    assert (learned[f"{ALICE}/Red"], learned[f"{ALICE}/Blue"]) == (1, 1)
    suggestions = get_suggestions(thunderbird, "alice:[Gmail]/All Mail", "labelled 1")
    assert set(list(suggestions)[:2]) == {f"{ALICE}/Red", f"{ALICE}/Blue"}
    assert not any("Gmail" in folder_id for folder_id in [*learned, *suggestions])


def test_messages_with_the_same_message_id_or_none_are_distinguished(thunderbird):
    assert get_learned_counts(thunderbird)[f"{LOCAL}/Ambiguous"] == 4
    thunderbird.move_messages(["shared two", "nameless one"], "Ambiguous", "Sorted")
    wait_for_counts(thunderbird, {f"{LOCAL}/Ambiguous": 2})
    wait_for_exact_model(thunderbird)


def test_another_account_is_suggested_only_after_the_user_has_moved_mail_there(thunderbird):
    private_id = f"{BOB}/Private"
    assert not is_suggested(thunderbird, private_id, "alice:Inbox", "bobs 11")
    other_folders = get_picker_folders(thunderbird, "alice:Inbox", "bobs 11")["otherFolders"]
    assert other_folders[0]["id"] == private_id

    thunderbird.select_messages("alice:Inbox", "bobs 12")
    thunderbird.move_messages("bobs 12", "alice:Inbox", "bob:Private")
    wait_for_value(lambda: get_first_suggestion(thunderbird, "alice:Inbox", "bobs 11"), private_id)
    assert not is_suggested(thunderbird, ALICE, "bob:Inbox", "roses 31")


def test_an_undone_move_leaves_no_route_to_another_account(thunderbird):
    def has_route():
        return is_suggested(thunderbird, ALICE, "bob:Inbox", "plans 41")

    def has_arrived():
        return "plans 42" in thunderbird.list_subjects("alice:Plans")

    thunderbird.select_messages("bob:Inbox", "plans 42")
    thunderbird.move_messages("plans 42", "bob:Inbox", "alice:Plans")
    wait_until(has_route)
    refresh_until(thunderbird, ["alice:Plans"], has_arrived)
    run_native_undo(thunderbird)
    refresh_until(thunderbird, ["alice:Plans", "bob:Inbox"], lambda: not has_route())


def test_mail_that_a_filter_moves_is_content_but_not_the_user_s_choice(thunderbird, alice):
    def get_user_filing_count():
        return thunderbird.evaluate_in_addon("getStatistics()")["clicks"]["folders"]

    lists_id = f"{ALICE}/Lists"
    wait_until_idle(thunderbird)
    filing_count = get_user_filing_count()
    thunderbird.run_in_chrome(ADD_DIGEST_FILTER)
    alice.add_messages({"INBOX": make_messages("digest", 300)}, flags="")
    thunderbird.refresh_folders("alice:Inbox")
    wait_until(lambda: len(alice.list_subjects("Lists")) == 300)
    thunderbird.refresh_folders("alice:Lists")
    wait_for_counts(thunderbird, {lists_id: 300})

    assert get_user_filing_count() == filing_count
    assert get_first_suggestion(thunderbird, "alice:Inbox", "plans 12") == f"{ALICE}/Plans"
    assert get_suggestions(thunderbird, "alice:Inbox", "plans 12").get(lists_id, 0) < 0.1
    thunderbird.select_messages("alice:Inbox", "plans 12", "plans 13")
    thunderbird.move_messages(["plans 12", "plans 13"], "alice:Inbox", "alice:Plans")
    wait_for_value(get_user_filing_count, filing_count + 2)
