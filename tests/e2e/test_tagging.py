"""Predicted, automatic and rejected tags in real Thunderbird, and encrypted mail."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from reader import (
    LATER,
    PERSONAL,
    TODO,
    WORK,
    Reader,
    make_personal_message,
    make_tagged_folders,
    make_work_message,
)
from synced import make_messages, reconcile_all_folders

from harness.messages import ME, build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Document, Filer, Tagger
from swiftfile.mail.parser import parse_message
from swiftfile.store.feedback import FeedbackStore

PLAINTEXT = "zanzibar saffron shipment"
NOW = datetime.now(UTC).replace(microsecond=0)

PGP_MIME_TEMPLATE = """\
MIME-Version: 1.0
Content-Type: multipart/encrypted; protocol="application/pgp-encrypted"; boundary="next-part"

--next-part
Content-Type: application/pgp-encrypted

Version: 1

--next-part
Content-Type: application/octet-stream

{armored}
--next-part--
""".replace("\n", "\r\n")

ENCRYPT_SCRIPT = """
    const load = (name) =>
      ChromeUtils.importESModule(`chrome://openpgp/content/modules/${name}.sys.mjs`);
    const { RNP } = load("RNP");
    await load("core").EnigmailCore.init();
    const passphrase = await load("masterpass").OpenPGPMasterpass.retrieveOpenPGPPassword();
    const id = await RNP.genKey(`Me <${address}>`, "ECC", 0, 0, passphrase);
    await RNP.saveKeyRings();
    const { EnigmailKeyRing } = load("keyRing");
    EnigmailKeyRing.clearCache();
    await load("sqliteDb").PgpSqliteDb2.acceptAsPersonalKey(EnigmailKeyRing.getKeyById(id).fpr);
    const options = { encrypt: true, armor: true, sender: `0x${id}`, encryptToSender: true };
    const encrypt = (text) => RNP.encryptAndOrSign(text, { ...options, to: [], bcc: [] }, {});
    return Promise.all(texts.map(encrypt));
"""


@pytest.fixture(scope="module")
def imap_user(dovecot):
    user = dovecot.get_user("alice")
    user.add_messages({"INBOX": [], "Kept": []})
    return user


@pytest.fixture(scope="module")
def reader(launch_shared, imap_user):
    inbox = [
        *map(make_work_message, ["accepted", "rejected"]),
        make_personal_message("untagged"),
    ]
    inbox += make_messages("choir", 1, first=100)
    folders = {"Inbox": inbox, "Club": make_messages("choir", 6, tags=[LATER])}
    tb = launch_shared(local=folders | make_tagged_folders(), imap=[imap_user])
    reader = Reader(tb)
    yield reader
    assert tb.get_errors() == []


@pytest.fixture
def tb(reader):
    reader.set_settings(threshold=99, policy="ifwsif", autoTag=False)
    return reader.tb


def receive_mail(reader, imap_user, *messages):
    """Add unread messages to the IMAP Inbox, and wait until the add-on has processed them."""
    reader.tb.background.run_script(
        """
        window.newMailCount = 0;
        window.countNewMail ??= (_, list) => (window.newMailCount += list.messages.length);
        messenger.messages.onNewMailReceived.addListener(window.countNewMail);
        """
    )
    imap_user.add_messages({"INBOX": messages}, flags="")
    reader.tb.refresh_folders("alice:Inbox")
    wait_until(lambda: reader.tb.evaluate_in_addon("window.newMailCount") >= len(messages))
    reader.wait_until_idle()


def test_tags_are_predicted_from_existing_mail_and_not_written(reader, tb, imap_user):
    reader.view_message("untagged")
    assert reader.get_chip_keys("predicted") == [PERSONAL]
    receive_mail(reader, imap_user, make_work_message("not automatic", date=NOW))
    assert tb.get_tags("Inbox", "untagged") == tb.get_tags("alice:Inbox", "not automatic") == []


def test_accepting_a_chip_writes_the_tag_and_reports_one_event(reader, tb):
    reader.view_message("accepted")
    tb.bar.click(".chip.predicted .accept")
    wait_for_value(lambda: reader.get_chip_keys("set"), [WORK])
    reader.wait_until_idle()
    assert tb.get_tags("Inbox", "accepted") == [WORK]
    assert reader.list_actions("accepted") == ["tag-added"]
    assert reader.get_example("accepted") == ({WORK}, "explicit")


def test_rejected_tag_is_not_predicted_after_a_move_and_relearning(reader, tb):
    reader.view_message("rejected")
    tb.bar.click(".chip.predicted .reject")
    wait_for_value(lambda: reader.get_chip_keys("predicted"), [])
    tb.move_messages("rejected", "Inbox", "Firm")
    reader.tb.evaluate_in_addon("relearn()")
    reader.wait_until_idle()
    reader.view_message("rejected", "Firm")
    tb.bar.wait_for_selector("#add-tag")
    assert reader.get_chip_keys("predicted") == []


def test_old_mail_and_duplicates_of_tagged_mail_are_not_auto_tagged(reader, tb, imap_user):
    reader.set_settings(autoTag=True)
    imap_user.add_messages(
        {"Kept": [duplicate := make_personal_message("sent duplicate", date=NOW)]},
        flags=f"\\Seen {PERSONAL}",
    )
    tb.refresh_folders("alice:Kept")
    reconcile_all_folders(reader.tb)
    wait_until(lambda: reader.get_example("sent duplicate"))
    receive_mail(reader, imap_user, duplicate, make_personal_message("old"))
    reader.set_settings(autoTag=False)
    assert tb.get_tags("alice:Inbox", "sent duplicate") == tb.get_tags("alice:Inbox", "old") == []
    assert reader.tb.evaluate_in_addon("removeUnconfirmedTags()") == {"removed": 0}
    assert tb.get_tags("alice:Kept", "sent duplicate") == [PERSONAL]


def test_automatic_tags_are_not_learned_and_only_unconfirmed_ones_are_removed(
    reader, tb, imap_user
):
    inbox = "alice:Inbox"
    reader.set_settings(autoTag=True)
    subjects = ["untouched", "confirmed", "moved away", "added to"]
    receive_mail(
        reader, imap_user, *(make_personal_message(subject, date=NOW) for subject in subjects)
    )
    for subject in subjects:
        wait_for_value(lambda subject=subject: tb.get_tags(inbox, subject), [PERSONAL])
    reader.set_settings(autoTag=False, policy="noif")
    reconcile_all_folders(reader.tb)
    assert (reader.list_events("untouched"), reader.get_example("untouched")) == ([], None)
    assert reader.get_statistics()["unconfirmed"] == 4

    reader.view_message("confirmed", inbox)
    tb.bar.click(".chip.unconfirmed .accept")
    wait_for_value(lambda: reader.get_chip_keys("set"), [PERSONAL])
    reader.view_message("added to", inbox)
    tb.press_keys("4")
    reader.wait_for_actions("added to", "tag-added")
    tb.move_messages("moved away", inbox, "Family")

    assert reader.tb.evaluate_in_addon("removeUnconfirmedTags()") == {"removed": 3}
    assert tb.get_tags(inbox, "untouched") == tb.get_tags("Family", "moved away") == []
    assert (tb.get_tags(inbox, "confirmed"), tb.get_tags(inbox, "added to")) == ([PERSONAL], [TODO])
    assert tb.get_tags("Family", "lunch 0") == [PERSONAL]
    reader.wait_until_idle()
    assert reader.list_actions("added to") == ["tag-added"]
    assert reader.get_statistics()["unconfirmed"] == 0
    reader.view_message("untouched", inbox)
    assert PERSONAL in reader.get_chip_keys("predicted")


def test_renamed_tag_keeps_its_model_and_deleted_tag_loses_it(reader, tb):
    reader.view_message("choir 100")
    tb.run_in_chrome('MailServices.tags.setTagForKey(key, "Büro & Co")', key=LATER)
    wait_for_value(lambda: tb.bar.get_texts(".chip.predicted .name"), ["Büro & Co"])
    tb.run_in_chrome("MailServices.tags.deleteKey(key)", key=LATER)
    wait_until(lambda: LATER not in reader.get_chip_keys("predicted"))
    reader.wait_until_idle()
    with Tagger(tb.get_store_directory(), readonly=True) as tagger:
        assert LATER not in tagger.tags()


@pytest.fixture(scope="module")
def encrypted_messages(reader):
    """Messages that are encrypted to a new key of this profile, by their outer subject."""
    protected_headers = (
        'Content-Type: text/plain; protected-headers="v1"\r\nSubject: protected subject\r\n'
    )
    texts = [
        f"Content-Type: text/plain\r\n\r\n{PLAINTEXT}\r\n",
        f"{protected_headers}\r\n{PLAINTEXT}\r\n",
        PLAINTEXT,
    ]
    plain_subject, protected_subject, inline = reader.tb.run_in_chrome(
        ENCRYPT_SCRIPT, address=ME, texts=texts
    )

    def build_mime_message(subject, armored):
        return (
            build_message(subject).split(b"Content-Type")[0]
            + PGP_MIME_TEMPLATE.format(armored=armored).encode()
        )

    return {
        "pgp-mime": build_mime_message("pgp-mime", plain_subject),
        "...": build_mime_message("...", protected_subject),
        "inline": build_message("inline", inline),
    }


def wait_for_decryption(tb):
    wait_until(lambda: PLAINTEXT in "".join(tb.message.get_texts("body")), "Thunderbird to decrypt")


@pytest.mark.parametrize("subject", ["pgp-mime", "inline"])
def test_decrypted_body_is_not_learned(reader, tb, encrypted_messages, subject):
    tb.deliver_messages("Inbox", encrypted_messages[subject])
    reader.view_message(subject)
    wait_for_decryption(tb)
    tb.press_keys("1")
    wait_for_value(lambda: reader.get_chip_keys("set"), ["$label1"])
    tb.move_messages(subject, "Inbox", "Family")
    reader.wait_until_idle()

    headers_only = Document.of(
        parse_message(encrypted_messages[subject])._replace(body="", attachments=())
    )
    with closing(Filer(tb.get_store_directory(), readonly=True)) as filer:
        assert filer.document(headers_only.key).get_word_counts() == headers_only.get_word_counts()
    with closing(FeedbackStore(tb.get_store_directory())) as feedback:
        stored = Document.unpack(feedback.load_document(headers_only.key).terms)
    assert stored.get_word_counts() == headers_only.get_word_counts()


def test_message_with_encrypted_subject_can_be_filed(tb, encrypted_messages):
    tb.deliver_messages("Inbox", encrypted_messages["..."])
    tb.select_messages("Inbox", "...")
    wait_for_decryption(tb)
    wait_until(lambda: "protected subject" in tb.list_subjects("Inbox"))
    wait_until(lambda: tb.message.get_attributes("swiftfile-bar", "data-shown") not in ([], [None]))
    tb.bar.click(".folder", text="Family")
    wait_until(lambda: "protected subject" in tb.list_subjects("Family"))
