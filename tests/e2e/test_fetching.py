"""Folders that Thunderbird has not loaded wait, and are learned once they are fetched or opened."""

import pytest
from synced import (
    get_learned_counts,
    get_sync_status,
    make_messages,
    reconcile_all_folders,
    wait_for_counts,
    wait_until_idle,
)

from harness.waiting import wait_until

GET_VIEW = """
    const { folderPane } = getAbout3Pane();
    const topRow = folderPane.getRowForFolder(getFolder("Top"));
    const wasUsed = (path) => {
      try { return getFolder(path).getStringProperty("MRUTime") } catch { return false }
    };
    return {
      tabCount: tabmail.tabInfo.length,
      modes: folderPane.activeModes,
      isCollapsed: topRow?.classList.contains("collapsed") ?? true,
      recentFolders: ["Top/Deep", "ann:Far"].filter(wasUsed),
      openedTabs: window.openedTabs,
    };
"""
GET_SAVED_MODES = """
    const { XULStoreUtils } =
      ChromeUtils.importESModule("resource:///modules/XULStoreUtils.sys.mjs");
    return XULStoreUtils.getValue("messenger", "folderTree", "mode");
"""


@pytest.fixture(scope="module")
def ann(dovecot):
    user = dovecot.get_user("ann")
    user.add_messages({"Far": make_messages("far", 2)})
    return user


@pytest.fixture(scope="module")
def first_scan(launch_shared, ann):
    """Install the add-on, and return Thunderbird and its view after the first scan.

    `open_folders=False` also turns off autosync, which would load "Far" at an arbitrary time.
    """
    local = {"Top/Deep": make_messages("deep", 2), "Inbox": make_messages("deep", 1, 9)}
    thunderbird = launch_shared(local=local, imap=[ann], open_folders=False, addon=None)
    thunderbird.run_in_chrome(
        """
        const { folderPane, folderTree } = getAbout3Pane();
        folderTree.collapseRow(folderPane.getRowForFolder(getFolder("Top")));
        window.openedTabs = [];
        window.addEventListener("TabOpen", ({ detail }) => {
          window.openedTabs.push(detail.tabInfo.mode.name);
        });
        """
    )
    thunderbird.install_addon()
    wait_until(lambda: {"account1://Top/Deep", "account2://Far"} <= get_waiting_ids(thunderbird))
    wait_until_idle(thunderbird)
    wait_until(thunderbird.get_page("?welcome").is_open, "the welcome page")
    thunderbird.close_other_views()
    return thunderbird, thunderbird.run_in_chrome(GET_VIEW)


@pytest.fixture
def thunderbird(first_scan):
    thunderbird, _ = first_scan
    yield thunderbird
    thunderbird.close_other_views()
    thunderbird.run_in_chrome("getAbout3Pane().folderPane.activeModes = ['all']")


def get_waiting_ids(thunderbird):
    return set(get_sync_status(thunderbird)["waiting"])


def count_without_download(thunderbird, folder, message_count):
    """Make Thunderbird count mail whose headers it lacks.

    It does that itself after a STATUS reply or a move on the server, until it updates the folder.
    The test cannot hold that interval open, so it makes the same call.
    """
    thunderbird.run_in_chrome(
        "getFolder(path).QueryInterface(Ci.nsIMsgImapMailFolder).changePendingTotal(count)",
        path=folder,
        count=message_count,
    )


def test_the_scan_opens_no_folder(first_scan):
    _, view = first_scan
    assert view == {
        "tabCount": 1,
        "modes": ["all"],
        "isCollapsed": True,
        "recentFolders": [],
        "openedTabs": ["contentTab"],
    }


def test_fetching_works_with_only_favourites_shown_and_reports_failures(thunderbird):
    thunderbird.run_in_chrome("getFolder('Inbox').setFlag(Ci.nsMsgFolderFlags.Favorite)")
    thunderbird.run_in_chrome("getAbout3Pane().folderPane.activeModes = ['favorite']")
    thunderbird.set_offline(True)
    page = thunderbird.open_page("pages/settings/settings.html")
    page.click("#fetch")
    wait_for_counts(thunderbird, {"account1://Top/Deep": 2})
    assert "could not download 1 folder" in page.wait_for_selector("#fetch-failed")[0]

    thunderbird.set_offline(False)
    page.click("#fetch")
    wait_for_counts(thunderbird, {"account2://Far": 2})
    wait_until(lambda: not get_sync_status(thunderbird)["scanning"])
    wait_until(lambda: not page.get_texts("#fetch"))
    assert thunderbird.run_in_chrome(GET_VIEW)["modes"] == ["favorite"]
    assert thunderbird.run_in_chrome(GET_SAVED_MODES) == "favorite"


def test_mail_that_is_counted_before_it_is_listed_is_learned_when_the_folder_is_opened(
    thunderbird, ann
):
    folder_id = "account2://Filled"
    ann.add_messages({"Filled": make_messages("filled", 1)})
    thunderbird.refresh_folders(open_folders=False)
    thunderbird.refresh_folders("ann:Filled")
    wait_for_counts(thunderbird, {folder_id: 1})

    ann.add_messages({"Filled": make_messages("filled", 3, 2)})
    total = get_sync_status(thunderbird)["total"]
    count_without_download(thunderbird, "ann:Filled", 3)
    wait_until(lambda: get_sync_status(thunderbird)["total"] == total + 3)
    wait_until_idle(thunderbird)
    assert get_learned_counts(thunderbird)[folder_id] == 1

    thunderbird.show_folder("ann:Filled")
    wait_for_counts(thunderbird, {folder_id: 4})


def test_a_new_folder_that_is_filled_at_once_waits_and_is_learned_when_opened(thunderbird, ann):
    folder_id = "account2://New"
    ann.add_messages({"New": make_messages("new", 3)})
    thunderbird.refresh_folders(open_folders=False)
    wait_until(lambda: folder_id in get_waiting_ids(thunderbird))
    # The host learns a filed message from the move's event, before the target lists it.
    thunderbird.evaluate_in_addon(
        """sendHostRequest("sync.update", {
             to: folderId, mails: [{ envelope: { subject: "filed" }, large: true }] })""",
        folderId=folder_id,
    )
    count_without_download(thunderbird, "ann:New", 3)
    reconcile_all_folders(thunderbird)
    assert get_learned_counts(thunderbird)[folder_id] == 1
    assert folder_id in get_waiting_ids(thunderbird)

    thunderbird.show_folder("ann:New")
    wait_for_counts(thunderbird, {folder_id: 3})
    wait_until(lambda: folder_id not in get_waiting_ids(thunderbird))


def test_an_empty_parent_is_not_reported_nor_an_empty_folder_that_was_opened(thunderbird, ann):
    def get_waiting_paths():
        paths = {each.removeprefix("account2://") for each in get_waiting_ids(thunderbird)}
        return {path for path in paths if path.startswith("Work")}

    ann.add_messages({"Work/Plans": make_messages("plans", 2), "Work/Empty": []})
    thunderbird.refresh_folders(open_folders=False)
    wait_until(lambda: {"Work/Plans", "Work/Empty"} <= get_waiting_paths())
    thunderbird.show_folder("ann:Work/Empty")
    thunderbird.refresh_folders("ann:Work/Plans")
    wait_for_counts(thunderbird, {"account2://Work/Plans": 2})
    wait_until(lambda: not get_waiting_paths())

    ann.add_messages({"Work": make_messages("work", 2)})
    thunderbird.show_folder("ann:Work")
    wait_for_counts(thunderbird, {"account2://Work": 2})
