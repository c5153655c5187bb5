"""Mail that goes to no folder: the Trash, the archive and the Inbox."""

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import ARCHIVE, INBOX, SURE, TRASH, Document, Filer
from swiftfile.filer import WEAK_THRESHOLD
from swiftfile.mail.message import Message
from swiftfile.outcomes import folder_of, outcome_of, place_of
from swiftfile.store.journal import SNAPSHOT_CHANGE_COUNT

DESTINATION_BY_TOPIC = {"tax": "tax", "chess": "chess", "advert": TRASH, "receipt": ARCHIVE}


def train_filer(filer, count=200, chosen=True):
    for mail, topic in make_mailbox(count, list(DESTINATION_BY_TOPIC)):
        filer.learn(mail, DESTINATION_BY_TOPIC[topic], chosen=chosen)
    return filer


@pytest.fixture(params=[True, False], ids=["filed", "scanned"])
def filer(request):
    return train_filer(Filer(), chosen=request.param)


@pytest.mark.parametrize("topic", DESTINATION_BY_TOPIC)
def test_the_likeliest_outcome_is_learned_and_explained(filer, topic):
    outcome, probability = filer.likeliest(make_message(topic, 201))
    assert (outcome, probability > 0.8) == (DESTINATION_BY_TOPIC[topic], True)
    assert filer.explain(make_message(topic, 201), outcome)


def test_suggest_returns_only_folders_with_low_probability_for_deleted_mail(filer):
    suggestions = filer.suggest(make_message("advert", 201), 9, among=["tax", "chess", TRASH])
    assert {folder for folder, _ in suggestions} == {"tax", "chess"} == set(filer.folders())
    assert sum(probability for _, probability in suggestions) < WEAK_THRESHOLD
    assert set(filer.unfiled()) == {TRASH, ARCHIVE}


def test_a_selection_has_a_likeliest_outcome(filer):
    selection = [
        make_message(topic, 201 + i) for i, topic in enumerate(["advert", "tax", "advert"])
    ]
    assert filer.likeliest_together(selection).folder == TRASH


@pytest.mark.parametrize("ranker", ["fused", "aim"])
def test_nothing_known_and_only_the_trash_known(ranker):
    filer = Filer(ranker=ranker)
    filer.learn(make_message("advert", 0), INBOX, chosen=False)
    assert filer.likeliest(make_message("advert", 2)) is None
    filer.learn(make_message("advert", 1), TRASH)
    assert filer.suggest(make_message("advert", 2)) == []
    assert filer.likeliest(make_message("advert", 2)).folder == TRASH


@pytest.mark.parametrize("outcome", [TRASH, ARCHIVE, INBOX])
def test_forgetting_reverts_an_outcome(filer, outcome):
    before = filer.likeliest(make_message("tax", 300))
    filer.learn(make_message("tax", 299), outcome)
    assert filer.likeliest(make_message("tax", 300)) != before
    filer.forget(299, outcome)
    assert filer.likeliest(make_message("tax", 300)) == before


def test_each_trash_holds_its_own_mail_and_all_train_one_outcome():
    filer = Filer()
    trash_folders = [place_of(TRASH, f"{name}/Trash") for name in "ab"]
    for serial in range(20):
        filer.learn(make_message("advert", serial), trash_folders[serial % 2])
        filer.learn(make_message("tax", 100 + serial), "tax")
    assert filer.unfiled() == dict.fromkeys(trash_folders, 10)
    assert (outcome_of(trash_folders[0]), folder_of(trash_folders[0])) == (TRASH, "a/Trash")
    filer.drop_folder(trash_folders[0])
    filer.rename_folder(trash_folders[1], trash_folders[0])
    assert filer.keys(trash_folders[0]) == set(range(1, 20, 2))
    assert filer.likeliest(make_message("advert", 50)).folder == TRASH


def test_reserved_names_are_refused():
    with pytest.raises(ValueError, match="NUL"):
        Filer().learn(make_message("tax", 1), "\0deleted")
    with pytest.raises(ValueError, match="Trash"):
        Filer().expunge(1, "tax")


@pytest.mark.parametrize("count", [40, 400])
def test_emptying_the_trash_keeps_which_senders_get_deleted(count):
    filer = train_filer(Filer(), count)
    for key in filer.keys(TRASH):
        filer.expunge(key)
    assert TRASH not in filer.unfiled()
    advert = make_message("advert", count)
    assert filer.likeliest(advert).folder == TRASH
    (reason,) = filer.explain(advert, TRASH)
    assert (reason.kind, reason.count) == ("sender", reason.total)
    assert filer.likeliest(make_message("tax", count)).folder == "tax"
    filer.clear(keep_deleted=True)
    assert filer.likeliest(advert).folder == TRASH
    filer.drop_folder(TRASH)
    assert filer.likeliest(advert) is None


def test_an_expunged_list_is_recognised_with_any_sender(filer):
    for serial in range(300, 312):
        filer.learn(make_message(f"any{serial}", serial, list_id="offers"), TRASH)
        filer.expunge(serial)
    assert filer.likeliest(make_message("other", 320, list_id="offers")).folder == TRASH


def test_no_file_keeps_the_terms_of_expunged_mail(tmp_path):
    secret = make_message("secret", 9000, list_id="offers")
    with train_filer(Filer(tmp_path), SNAPSHOT_CHANGE_COUNT) as filer:
        filer.learn(secret, TRASH)
        filer.checkpoint()
        topic_words = Document.of(Message(0, body=" ".join(secret.body.split()[:12])))
        words = [term_hash.to_bytes(4, "little") for term_hash in topic_words.get_word_counts()]

        def count_words_on_disk():
            content = b"".join(path.read_bytes() for path in tmp_path.glob("folders.s*"))
            return sum(word in content for word in words)

        assert count_words_on_disk() == len(words)
        filer.expunge(secret)
        filer.checkpoint()
        assert count_words_on_disk() == 0
    with Filer(tmp_path) as filer:
        assert {reason.kind for reason in filer.explain(secret, TRASH)} >= {"sender", "list"}


def test_the_counts_of_expunged_mail_are_bounded(monkeypatch):
    monkeypatch.setattr("swiftfile.store.folder_store.MAX_EXPUNGED_SOURCES", 3)
    filer = Filer()
    for serial in (0, 1, 2, 0, 3):
        filer.learn(Message(9, sender=f"{serial}@example.org"), TRASH)
        filer.expunge(9)
    reasons = [filer.explain(Message(9, sender=f"{n}@example.org"), TRASH) for n in range(4)]
    assert [sum(reason.count for reason in sender_reasons) for sender_reasons in reasons] == [
        2,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize("folder_count", [1, 2, 5])
def test_with_few_folders_only_the_backlog_is_confident(folder_count):
    topics = [f"topic{number}t" for number in range(12)]
    filer = Filer()
    inbox = []
    for index, (mail, topic) in enumerate(make_mailbox(600, topics)):
        is_filed = topic in topics[:folder_count] and index < 480
        filer.learn(mail, topic if is_filed else INBOX, chosen=False)
        if not is_filed:
            inbox.append((mail, topic))
    first_suggestions = [(filer.suggest(mail)[0], topic) for mail, topic in inbox]
    backlog = [probability for (folder, probability), topic in first_suggestions if folder == topic]
    assert len(backlog) == sum(topic in topics[:folder_count] for _, topic in inbox)
    assert sum(probability >= SURE for probability in backlog) > len(backlog) / 2
    assert (
        max(probability for (folder, probability), topic in first_suggestions if folder != topic)
        < WEAK_THRESHOLD
    )


@pytest.mark.parametrize("folder_count", [1, 3])
def test_frequent_inbox_mail_is_confident_only_for_a_folder_with_similar_mail(folder_count):
    def rank_last_inbox_message(inbox_topics):
        filer = Filer()
        for mail, topic in make_mailbox(30 * folder_count, topics):
            filer.learn(mail, topic, chosen=False)
        for mail, _ in make_mailbox(500, inbox_topics, first_serial=300):
            filer.learn(mail, INBOX, chosen=False)
        return filer.suggest(mail)[0].probability

    topics = [f"topic{number}t" for number in range(folder_count)]
    assert rank_last_inbox_message(topics) > 0.9
    assert rank_last_inbox_message(["robot"]) < 0.2


def test_a_message_in_the_inbox_is_no_evidence_against_itself(filer):
    filer.learn(make_message("news", 201), INBOX, chosen=False)
    mail = make_message("tax", 202)
    before = filer.suggest(mail)[0].probability
    filer.learn(mail, INBOX, chosen=False)
    assert filer.suggest(mail)[0].probability == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize("count", [40, SNAPSHOT_CHANGE_COUNT])
def test_predictions_are_equal_after_reopening(tmp_path, count):
    def predict_probes(filer):
        return [
            filer.likeliest(make_message(topic, 900)) for topic in (*DESTINATION_BY_TOPIC, "news")
        ]

    with train_filer(Filer(tmp_path), count) as filer:
        filer.set_own_addresses(["me@example.org"])
        for mail, _ in make_mailbox(20, ["news"], first_serial=500):
            filer.learn(mail, INBOX, chosen=False)
        for key in sorted(filer.keys(TRASH))[::2]:
            filer.expunge(key)
        before = predict_probes(filer)
    with Filer(tmp_path) as filer:
        assert predict_probes(filer) == before


@pytest.mark.parametrize("outcome", [TRASH, INBOX])
def test_a_dropped_special_folders_label_can_be_reused_before_a_kill(tmp_path, outcome):
    special_folder = place_of(outcome, "gone")
    with train_filer(Filer(tmp_path), SNAPSHOT_CHANGE_COUNT) as filer:
        for mail, _ in make_mailbox(5, ["news"], first_serial=500):
            filer.learn(mail, special_folder)
        filer.checkpoint()
        filer.drop_folder(special_folder)
        filer.learn(make_message("boat", 600), "boat")
        with Filer(tmp_path, readonly=True) as restarted:
            assert restarted.centroids() == filer.centroids()
            assert restarted.unfiled() == filer.unfiled()
