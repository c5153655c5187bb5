"""Send and file, through a real SMTP server. Results are checked on the IMAP server."""

import json
import zipfile
from contextlib import contextmanager

import pytest
from onscreen import close_popup, rename_folder, show_message, wait_for_popup
from synced import get_notice_text, make_messages, move_folder, set_settings, wait_until_idle

from harness.messages import build_message
from harness.smtp import SmtpServer
from harness.waiting import wait_for_value, wait_until

COMPOSE_WINDOW = 'Services.wm.getMostRecentWindow("msgcompose")'
# Thunderbird folds a queued message's Fcc field at a space if the field exceeds one line.
LONG_PATH = "Clients and suppliers/Northern regional office/Invoices and statements"
GENERATE_KEY_SCRIPT = """
    const load = (name) =>
      ChromeUtils.importESModule(`chrome://openpgp/content/modules/${name}.sys.mjs`);
    const { EnigmailKeyRing } = load("keyRing");
    await load("core").EnigmailCore.init();
    const passphrase = await load("masterpass").OpenPGPMasterpass.retrieveOpenPGPPassword();
    const keyId = await load("RNP").RNP.genKey("Ann <ann@example.org>", "ECC", 0, 0, passphrase);
    EnigmailKeyRing.clearCache();
    await load("sqliteDb").PgpSqliteDb2.acceptAsPersonalKey(EnigmailKeyRing.getKeyById(keyId).fpr);
    return keyId;
"""
DELAYING_ADDON_MANIFEST = {
    "manifest_version": 2,
    "name": "Delays every send",
    "version": "1",
    "browser_specific_settings": {"gecko": {"id": "delay@example.invalid"}},
    "permissions": ["compose", "compose.save"],
    "background": {"scripts": ["background.js"]},
}
DELAYING_ADDON_SCRIPT = """
    messenger.compose.onBeforeSend.addListener((tab) => {
      setTimeout(async () => {
        await messenger.compose.saveMessage(tab.id, { mode: "draft" });
        await messenger.tabs.remove(tab.id);
      }, 100);
      return { cancel: true };
    });
"""


@pytest.fixture(scope="module")
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture(scope="module")
def ann(dovecot):
    user = dovecot.get_user("ann")
    original = make_messages("tax", 1, 70, headers={"Message-ID": "<tax-70@tax.example>"})
    other_client_draft = build_message(
        "Re: tax 70", to="tax@tax.example", headers={"In-Reply-To": "<tax-70@tax.example>"}
    )
    empty_folders = ("Sent", "Trash", "Listed", "Queued", "Steuererklärung", LONG_PATH)
    user.add_messages({name: [] for name in empty_folders})
    user.add_messages(
        {"INBOX": make_messages("tax", 9, 50) + original, "Drafts": [other_client_draft]}
    )
    for folder, topic in {"Taxes": "tax", "Garden": "rose", "Travel": "flight"}.items():
        user.add_messages({folder: make_messages(topic, 6)})
    return user


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared, smtp, ann, tmp_path_factory):
    prefs = {
        **smtp.get_prefs(),
        "mail.identity.id2.fcc_folder": "imap://ann@127.0.0.1/Sent",
        "mail.identity.id2.draft_folder": "imap://ann@127.0.0.1/Drafts",
        "mail.identity.id2.autoEncryptDrafts": False,
        "offline.send.unsent_messages": 2,  # Never send the Outbox automatically.
    }
    # Every Thunderbird uses the same temporary file name for the message that it is sending.
    environment = {"TMPDIR": str(tmp_path_factory.mktemp("sending"))}
    local = {"Unsent Messages": [], "Trash": [], "Deleted early": [], "Deleted late": []}
    thunderbird = launch_shared(imap=[ann], local=local, prefs=prefs, environment=environment)
    thunderbird.wait_for_scan()
    return thunderbird


@pytest.fixture
def thunderbird(shared_thunderbird):
    set_settings(shared_thunderbird, fileAnswered=True)
    yield shared_thunderbird
    was_left_open = is_compose_window_open(shared_thunderbird)
    shared_thunderbird.set_offline(False)
    shared_thunderbird.evaluate_in_addon("dismissNotice()")
    close_popup(shared_thunderbird)
    shared_thunderbird.close_other_views()
    assert not was_left_open and shared_thunderbird.get_errors() == []


@pytest.fixture(scope="module")
def openpgp_key_id(shared_thunderbird):
    return shared_thunderbird.run_in_chrome(GENERATE_KEY_SCRIPT)


@pytest.fixture
def required_encryption(thunderbird, openpgp_key_id):
    """Encrypts every draft. No recipient has a key, so OpenPGP aborts every send."""
    key_pref, policy_pref = "mail.identity.id2.openpgp_key_id", "mail.identity.id2.encryptionpolicy"
    thunderbird.set_prefs({key_pref: openpgp_key_id, policy_pref: 2})
    yield
    thunderbird.set_prefs({key_pref: "", policy_pref: 0})


def is_compose_window_open(thunderbird):
    return thunderbird.run_in_chrome(f"return Boolean({COMPOSE_WINDOW})")


def focus_compose_window(thunderbird):
    """Wait until the compose window is ready and active, and return its tab's id."""
    thunderbird.run_in_chrome(
        f"""const composeWindow = await waitUntil(() => {COMPOSE_WINDOW});
        await waitUntil(() => composeWindow.composeEditorReady);
        composeWindow.focus();
        await waitUntil(() => Services.focus.activeWindow === composeWindow);"""
    )
    [tab] = thunderbird.evaluate_in_addon("messenger.tabs.query({ type: 'messageCompose' })")
    return tab["id"]


def begin_message(thunderbird, subject, to="a@b.example", body="text"):
    details = {"to": to, "subject": subject, "body": body, "identityId": "id2"}
    thunderbird.evaluate_in_addon("messenger.compose.beginNew(details)", details=details)
    return focus_compose_window(thunderbird)


def begin_reply(thunderbird, subject):
    show_message(thunderbird, subject, "ann:Inbox")
    message_id = thunderbird.get_message_id("ann:Inbox", subject)
    thunderbird.evaluate_in_addon("messenger.compose.beginReply(id)", id=message_id)
    return focus_compose_window(thunderbird)


def reopen_draft(thunderbird, subject):
    thunderbird.close_other_views()
    thunderbird.refresh_folders("ann:Drafts")
    thunderbird.select_messages("ann:Drafts", subject)
    thunderbird.run_in_chrome("getAbout3Pane().commandController.doCommand('cmd_editDraftMsg')")
    return focus_compose_window(thunderbird)


def get_compose_details(thunderbird, tab_id):
    return thunderbird.evaluate_in_addon("messenger.compose.getComposeDetails(tabId)", tabId=tab_id)


def set_compose_details(thunderbird, tab_id, **details):
    script = "messenger.compose.setComposeDetails(tabId, details)"
    thunderbird.evaluate_in_addon(script, tabId=tab_id, details=details)


def get_button_label(thunderbird, tab_id):
    script = "messenger.composeAction.getLabel({ tabId })"
    return (thunderbird.evaluate_in_addon(script, tabId=tab_id) or "").rstrip("?")


def open_popup(thunderbird):
    thunderbird.press_shortcut("other")
    return wait_for_popup(thunderbird, "[data-shown]")


def start_send_and_file(thunderbird, tab_id, folder_id):
    script = "void (window.sendAndFileResult = sendAndFile(tabId, { id }))"
    thunderbird.evaluate_in_addon(script, tabId=tab_id, id=folder_id)


def wait_for_send_and_file(thunderbird):
    """Wait until the add-on has done everything for the latest `start_send_and_file`."""
    thunderbird.evaluate_in_addon("window.sendAndFileResult")


def send_and_file(thunderbird, tab_id, folder):
    start_send_and_file(thunderbird, tab_id, thunderbird.get_folder_id(folder))
    wait_for_send_and_file(thunderbird)


def run_compose_command(thunderbird, command):
    thunderbird.run_in_chrome(
        f"""await waitUntil(() => !{COMPOSE_WINDOW}.gWindowLocked);
        {COMPOSE_WINDOW}.goDoCommand(command);""",
        command=command,
    )


def save_draft(thunderbird, ann, subject):
    run_compose_command(thunderbird, "cmd_saveAsDraft")
    wait_for_subjects(ann, "Drafts", subject)
    thunderbird.run_in_chrome(f"await waitUntil(() => !{COMPOSE_WINDOW}.gSaveOperationInProgress)")


def wait_for_compose_window_to_close(thunderbird):
    wait_until(lambda: not is_compose_window_open(thunderbird), "the compose window to close")
    thunderbird.close_other_views()


def wait_for_subjects(user, folder, *subjects):
    wait_for_value(lambda: set(subjects) - set(user.list_subjects(folder)), set())


def assert_sent_without_filing(thunderbird, ann, subject):
    """Assert that the reply to `subject` is in Sent, and that nothing was filed in Taxes."""
    wait_until_idle(thunderbird)
    assert f"Re: {subject}" in ann.list_subjects("Sent") and subject in ann.list_subjects("INBOX")
    assert not {subject, f"Re: {subject}"} & set(ann.list_subjects("Taxes"))


def start_send_that_openpgp_aborts(thunderbird, tab_id):
    """Then close the key assistant, and turn encryption off."""
    start_send_and_file(thunderbird, tab_id, thunderbird.get_folder_id("ann:Taxes"))
    thunderbird.run_in_chrome(
        f"""const dialog = {COMPOSE_WINDOW}.document.getElementById("keyAssistant");
        await waitUntil(() => dialog.open);
        dialog.close();
        {COMPOSE_WINDOW}.onEncryptionChoice("enc");"""
    )


def queue_message(thunderbird, subject, folder):
    thunderbird.set_offline(True)
    send_and_file(thunderbird, begin_message(thunderbird, subject), folder)
    wait_for_compose_window_to_close(thunderbird)


def send_outbox(thunderbird):
    thunderbird.set_offline(False)
    thunderbird.run_in_chrome(
        """Cc["@mozilla.org/messengercompose/sendlater;1"]
          .getService(Ci.nsIMsgSendLater).sendUnsentMessages(null)"""
    )


def move_folder_to_trash(thunderbird, folder):
    move_folder(thunderbird, folder, "Trash")
    wait_until_idle(thunderbird)


@contextmanager
def install_delaying_addon(thunderbird, directory):
    path = directory / "delay.xpi"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(DELAYING_ADDON_MANIFEST))
        archive.writestr("background.js", DELAYING_ADDON_SCRIPT)
    addon_id = thunderbird.run_in_chrome(
        """const { id } = await AddonManager.installTemporaryAddon(await IOUtils.getFile(path));
        const { extension } = window.WebExtensionPolicy.getByID(id);
        await waitUntil(() => extension.backgroundState === "running");
        return id;""",
        path=str(path),
    )
    try:
        yield
    finally:
        script = "await (await AddonManager.getAddonByID(id)).uninstall()"
        thunderbird.run_in_chrome(script, id=addon_id)


def test_button_follows_the_draft_and_any_folder_can_be_typed(thunderbird, smtp, ann):
    tab_id = begin_message(thunderbird, "Seats", to="flight@flight.example", body="flight")
    wait_for_value(lambda: get_button_label(thunderbird, tab_id), "Send and file to Travel")
    set_compose_details(
        thunderbird, tab_id, to="rose@rose.example", subject="Dünger", body="rose roseish matters"
    )
    wait_for_value(lambda: get_button_label(thunderbird, tab_id), "Send and file to Garden")
    page = open_popup(thunderbird)
    assert page.get_texts(".number") == ["1", "2", "3"] and page.get_texts("#answered") == []
    thunderbird.type_text("trav")
    wait_for_value(lambda: page.get_texts("li .name")[0], "Travel")
    thunderbird.press_keys("Enter")
    wait_for_compose_window_to_close(thunderbird)
    assert b"rose roseish" in smtp.received_messages[-1]
    assert "Dünger" in ann.list_subjects("Travel") and "Dünger" not in ann.list_subjects("Sent")


def test_checkbox_also_files_the_answered_message(thunderbird, ann):
    set_settings(thunderbird, fileAnswered=False)
    tab_id = begin_reply(thunderbird, "tax 50")
    wait_for_value(lambda: get_button_label(thunderbird, tab_id), "Send and file to Taxes")
    page = open_popup(thunderbird)
    page.click("#answered")
    script = "messenger.storage.local.get()"
    wait_until(lambda: thunderbird.evaluate_in_addon(script).get("fileAnswered"))
    page.click("li", text="Taxes")
    wait_for_compose_window_to_close(thunderbird)
    wait_for_subjects(ann, "Taxes", "tax 50", "Re: tax 50")


def test_rejected_send_files_nothing_and_does_not_affect_plain_send(thunderbird, smtp, ann):
    tab_id = begin_reply(thunderbird, "tax 51")
    smtp.is_rejecting = True
    try:
        send_and_file(thunderbird, tab_id, "ann:Taxes")
    finally:
        smtp.is_rejecting = False
    # Until its dialogs have closed, the failed send can still delete the next send's file.
    thunderbird.run_in_chrome(
        "await waitUntil(() => [...Services.wm.getEnumerator(null)].length === 2)"
    )
    run_compose_command(thunderbird, "cmd_sendNow")
    wait_for_compose_window_to_close(thunderbird)
    assert_sent_without_filing(thunderbird, ann, "tax 51")


def test_cancelled_send_files_nothing(thunderbird, smtp, ann):
    tab_id = begin_reply(thunderbird, "tax 52")
    sent_count = len(smtp.received_messages)
    set_compose_details(thunderbird, tab_id, subject="")
    thunderbird.run_in_chrome(
        """Services.obs.addObserver(function cancelDialog(dialog) {
          Services.obs.removeObserver(cancelDialog, "common-dialog-loaded");
          dialog.setTimeout(() => dialog.document.querySelector("dialog").cancelDialog());
        }, "common-dialog-loaded")"""
    )
    send_and_file(thunderbird, tab_id, "ann:Taxes")
    assert not get_compose_details(thunderbird, tab_id).get("overrideDefaultFccFolderId")
    assert len(smtp.received_messages) == sent_count and "tax 52" in ann.list_subjects("INBOX")
    thunderbird.close_other_views()


@pytest.mark.usefixtures("required_encryption")
def test_body_of_an_encrypted_draft_is_not_classified(thunderbird):
    tab_id = begin_message(thunderbird, "Open", body="secret words")
    script = "getDraft(tabId).then(({ mail }) => mail.raw)"
    raw = thunderbird.evaluate_in_addon(script, tabId=tab_id)
    assert "Subject: Open" in raw and "secret" not in raw
    thunderbird.run_in_chrome(f"{COMPOSE_WINDOW}.onEncryptionChoice('enc')")
    assert "secret words" in thunderbird.evaluate_in_addon(script, tabId=tab_id)
    thunderbird.close_other_views()


@pytest.mark.usefixtures("required_encryption")
def test_send_aborted_by_openpgp_does_not_affect_plain_send(thunderbird, ann):
    start_send_that_openpgp_aborts(thunderbird, begin_reply(thunderbird, "tax 53"))
    run_compose_command(thunderbird, "cmd_sendNow")
    wait_for_compose_window_to_close(thunderbird)
    wait_for_send_and_file(thunderbird)
    assert_sent_without_filing(thunderbird, ann, "tax 53")


@pytest.mark.usefixtures("required_encryption")
def test_send_aborted_by_openpgp_does_not_affect_a_saved_draft(thunderbird, ann):
    tab_id = begin_reply(thunderbird, "tax 54")
    thunderbird.set_offline(True)
    start_send_that_openpgp_aborts(thunderbird, tab_id)
    thunderbird.set_offline(False)
    save_draft(thunderbird, ann, "Re: tax 54")
    wait_for_send_and_file(thunderbird)
    details = get_compose_details(thunderbird, tab_id)
    assert not details.get("overrideDefaultFccFolderId") and not details["isModified"]
    thunderbird.set_prefs({"mail.identity.id2.encryptionpolicy": 0})
    reopen_draft(thunderbird, "Re: tax 54")
    run_compose_command(thunderbird, "cmd_sendNow")
    wait_for_compose_window_to_close(thunderbird)
    assert_sent_without_filing(thunderbird, ann, "tax 54")


@pytest.mark.usefixtures("required_encryption")
def test_send_and_file_can_be_repeated_after_openpgp_aborts_it(thunderbird, ann):
    tab_id = begin_reply(thunderbird, "tax 55")
    start_send_that_openpgp_aborts(thunderbird, tab_id)
    send_and_file(thunderbird, tab_id, "ann:Garden")
    wait_for_compose_window_to_close(thunderbird)
    assert {"tax 55", "Re: tax 55"} <= set(ann.list_subjects("Garden"))
    assert "Re: tax 55" not in ann.list_subjects("Taxes") + ann.list_subjects("Sent")


def test_notice_says_that_another_addon_delayed_the_send(thunderbird, ann, tmp_path):
    with install_delaying_addon(thunderbird, tmp_path):
        send_and_file(thunderbird, begin_reply(thunderbird, "tax 56"), "ann:Taxes")
        wait_for_compose_window_to_close(thunderbird)
    assert get_notice_text(thunderbird).startswith("Another add-on stopped or delayed")
    assert "Re: tax 56" in ann.list_subjects("Drafts") and "tax 56" in ann.list_subjects("INBOX")


def test_queued_copies_reach_their_folders_after_a_rename_and_a_restart(thunderbird, ann):
    queue_message(thunderbird, "Non-ASCII path", "ann:Steuererklärung")
    queue_message(thunderbird, "Long path", f"ann:{LONG_PATH}")
    queue_message(thunderbird, "Renamed path", "ann:Queued")
    thunderbird.set_offline(False)
    rename_folder(thunderbird, "ann:Queued", "Delivered")
    thunderbird.restart()
    send_outbox(thunderbird)
    subject_by_folder = {
        "Steuererklärung": "Non-ASCII path",
        LONG_PATH: "Long path",
        "Delivered": "Renamed path",
    }
    for folder, subject in subject_by_folder.items():
        wait_for_value(lambda folder=folder: ann.list_subjects(folder), [subject])
    wait_for_value(lambda: set(subject_by_folder.values()) & set(ann.list_subjects("Sent")), set())
    script = "messenger.storage.local.get('pendingSentCopies')"
    wait_for_value(lambda: thunderbird.evaluate_in_addon(script), {})


def test_notice_says_that_the_folder_of_a_queued_copy_was_deleted(thunderbird, ann):
    queue_message(thunderbird, "Deleted path", "Deleted late")
    thunderbird.set_offline(False)
    move_folder_to_trash(thunderbird, "Deleted late")
    send_outbox(thunderbird)
    wait_until(lambda: "was not filed, because its folder" in get_notice_text(thunderbird))
    wait_for_subjects(ann, "Sent", "Deleted path")


def test_folder_that_was_renamed_since_it_was_listed_gets_the_copy(thunderbird, ann):
    tab_id = begin_reply(thunderbird, "tax 57")
    listed_folder_id = thunderbird.get_folder_id("ann:Listed")
    rename_folder(thunderbird, "ann:Listed", "Renamed")
    start_send_and_file(thunderbird, tab_id, listed_folder_id)
    wait_for_send_and_file(thunderbird)
    wait_for_compose_window_to_close(thunderbird)
    assert ann.list_subjects("Renamed") == ["Re: tax 57", "tax 57"]


def test_nothing_is_sent_if_the_folder_was_deleted_since_it_was_listed(thunderbird, smtp):
    tab_id = begin_message(thunderbird, "Unsent")
    sent_count = len(smtp.received_messages)
    listed_folder_id = thunderbird.get_folder_id("Deleted early")
    move_folder_to_trash(thunderbird, "Deleted early")
    start_send_and_file(thunderbird, tab_id, listed_folder_id)
    wait_for_send_and_file(thunderbird)
    assert get_notice_text(thunderbird).startswith("The message was not sent")
    assert len(smtp.received_messages) == sent_count
    thunderbird.close_other_views()


def test_reopened_draft_files_the_answered_message(thunderbird, ann):
    begin_reply(thunderbird, "tax 58")
    save_draft(thunderbird, ann, "Re: tax 58")
    reopen_draft(thunderbird, "Re: tax 58")
    page = open_popup(thunderbird)
    page.wait_for_selector("#answered")
    page.click("li", text="Taxes")
    wait_for_compose_window_to_close(thunderbird)
    wait_for_subjects(ann, "Taxes", "tax 58", "Re: tax 58")


def test_draft_from_another_client_files_the_answered_message(thunderbird, ann):
    send_and_file(thunderbird, reopen_draft(thunderbird, "Re: tax 70"), "ann:Taxes")
    wait_for_compose_window_to_close(thunderbird)
    assert {"tax 70", "Re: tax 70"} <= set(ann.list_subjects("Taxes"))
