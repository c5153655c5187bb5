"""Scanned mail is replayed in date order, by the filer and by the tagger."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import Filer, Tagger
from swiftfile.mail.message import Message
from swiftfile.model import replay
from swiftfile.model.serializer import ArrayWriter

MAIL = make_mailbox(200)
PROBES = [mail for mail, _ in make_mailbox(8, first_serial=200)]
TAGS_BY_TOPIC = {"tax": {"todo", "money"}, "chess": {"fun"}, "travel": {"money"}}


class ModelKind(NamedTuple):
    create: Callable
    scan_message: Callable
    predict: Callable
    forget: Callable
    get_extractor: Callable
    snapshot_name: str

    def scan(self, model, mail=MAIL):
        for document, topic in mail:
            self.scan_message(model, document, topic)
        return model

    def predict_probes(self, model):
        return [self.predict(model, probe) for probe in PROBES]


FILER = ModelKind(
    create=Filer,
    scan_message=lambda filer, mail, topic: filer.learn(mail, topic, chosen=False),
    predict=lambda filer, mail: dict(filer.suggest(mail, 9)),
    forget=Filer.forget,
    get_extractor=lambda filer: filer._store.journal.model.ranker.extractor,
    snapshot_name="folders.snapshot",
)
TAGGER = ModelKind(
    create=Tagger,
    scan_message=lambda tagger, mail, topic: tagger.observe(mail, {topic}),
    predict=Tagger.probabilities,
    forget=lambda tagger, mail, _: tagger.forget(mail),
    get_extractor=lambda tagger: tagger._store.journal.model.scorer.extractor,
    snapshot_name="tags.snapshot",
)


@pytest.fixture(params=[FILER, TAGGER], ids=["filer", "tagger"])
def kind(request):
    return request.param


def assert_predictions_close(actual, expected):
    """Labels are numbered in the order of the scan, which changes only hash collisions."""
    for actual_probabilities, expected_probabilities in zip(actual, expected, strict=True):
        assert actual_probabilities == pytest.approx(expected_probabilities, abs=1e-3)


def test_replay_trains_the_linear_classifier():
    """Each word is in half of the folders and of the mail, so term counts cannot separate them."""

    def make_category_message(category, serial):
        common_words = " ".join(f"word{(category + offset) % 8}" for offset in range(4))
        return Message(serial, 1000 + serial, body=f"{common_words} rare{serial}")

    mail = [
        (make_category_message(category, serial), str(category))
        for serial, category in enumerate(Random(0).choices(range(8), k=999))
    ]
    correct_counts = {}
    for rehearse in (True, False):
        filer = FILER.scan(Filer(rehearse=rehearse), mail)
        correct_counts[rehearse] = sum(
            filer.suggest(make_category_message(category, 1000))[0].folder == str(category)
            for category in range(8)
        )
    assert correct_counts[False] < correct_counts[True] == 8


def test_scan_order_does_not_matter(kind):
    reverse_order = kind.scan(kind.create(), MAIL[::-1])
    date_order = kind.scan(kind.create())
    assert_predictions_close(kind.predict_probes(reverse_order), kind.predict_probes(date_order))


def test_scan_order_does_not_matter_among_equal_dates(kind):
    mail = [
        (make_message(topic, serial, date=1000), topic) for serial, (_, topic) in enumerate(MAIL)
    ]
    predictions = [kind.predict_probes(kind.scan(kind.create(), mail[::step])) for step in (1, -1)]
    assert_predictions_close(*predictions)


def observe_topics(tagger, mail):
    for document, topic in mail:
        tagger.observe(document, TAGS_BY_TOPIC.get(topic, set()))
    return tagger


@pytest.mark.parametrize("suggests_in_between", [False, True])
def test_tags_survive_a_scan_that_ends_with_all_untagged_mail(suggests_in_between):
    mail = make_mailbox(600, [*TAGS_BY_TOPIC, "garden", "news", "club"])
    tagger = observe_topics(Tagger(), [item for item in mail if item[1] in TAGS_BY_TOPIC])
    if suggests_in_between:
        tagger.suggest(PROBES[0])
    observe_topics(tagger, [item for item in mail if item[1] not in TAGS_BY_TOPIC])

    date_order = observe_topics(Tagger(), mail)
    assert_predictions_close(TAGGER.predict_probes(tagger), TAGGER.predict_probes(date_order))
    for topic in (*TAGS_BY_TOPIC, "garden"):
        assert tagger.suggest(make_message(topic, 601)) == TAGS_BY_TOPIC.get(topic, set())


def test_tag_replay_keeps_explicit_and_implicit_feedback():
    tagger = observe_topics(Tagger(), MAIL[:100])
    for serial in range(300, 315):
        tagger.correct(make_message("tax", serial), "todo", False)
    tagger.learn(make_message("chess", 315), {"fun"}, implicit=True)
    examples = [tagger.example(key) for key in range(300, 316)]

    observe_topics(tagger, MAIL[100:])
    assert tagger.rehearse(0)
    assert tagger.suggest(make_message("tax", 320)) == {"money"}
    assert [tagger.example(key) for key in range(300, 316)] == examples
    assert examples[-1].origin == "implicit"


def test_slices_change_nothing_until_the_last(kind):
    model = kind.scan(kind.create(rehearse=False))
    initial_predictions = kind.predict_probes(model)
    slice_count = 1
    while model.rehearse(30):
        assert kind.predict_probes(model) == initial_predictions
        slice_count += 1
    assert slice_count == 7
    expected = kind.predict_probes(kind.scan(kind.create()))
    assert initial_predictions != kind.predict_probes(model) == expected
    assert not model.rehearse()


def test_replay_resumes_after_a_restart(kind, tmp_path):
    kind.scan(kind.create(tmp_path, rehearse=False)).close()
    for is_pending in (True, True, False):
        with kind.create(tmp_path, rehearse=False) as model:
            assert model.rehearse(70) == is_pending
    with kind.create(tmp_path, rehearse=False) as model:
        assert kind.predict_probes(model) == kind.predict_probes(kind.scan(kind.create()))


def test_replay_is_due_again_when_the_snapshot_is_lost(kind, tmp_path):
    kind.scan(kind.create(tmp_path)).close()
    with kind.create(tmp_path, readonly=True, rehearse=False) as model:
        assert not model.rehearse(0)
    (tmp_path / kind.snapshot_name).unlink()
    with kind.create(tmp_path, readonly=True) as model:
        assert model.rehearse(0)
        assert kind.predict_probes(model) == kind.predict_probes(kind.scan(kind.create()))


def test_a_reader_whose_store_has_changed_still_predicts(kind, tmp_path):
    with (
        kind.scan(kind.create(tmp_path, rehearse=False)) as writer,
        kind.create(tmp_path, readonly=True) as reader,
    ):
        kind.forget(writer, *MAIL[5])
        probabilities = kind.predict(reader, make_message("tax", 300))
        assert max(probabilities, key=probabilities.get) == "tax"


def test_replay_length_is_bounded(kind, monkeypatch):
    monkeypatch.setattr(replay, "MAX_SCANNED_COUNT", 50)
    model = kind.scan(kind.create(rehearse=False), Random(0).sample(MAIL, len(MAIL)))
    assert model.rehearse(49)
    assert not model.rehearse(1)
    old_mail = [
        (make_message("old", 1000 + serial, date=1 + serial), "tax") for serial in range(100)
    ]
    kind.scan(model, old_mail)
    assert not model.rehearse(0)


@pytest.mark.parametrize("seed", range(5))
def test_mail_added_and_removed_during_a_replay_leaves_no_trace(kind, seed):
    random = Random(seed)
    model = kind.scan(kind.create(rehearse=False))
    learned = list(MAIL)
    arrivals = make_mailbox(60, ["tax", "new"], first_serial=300)
    while model.rehearse(random.randrange(20)) or arrivals:
        if arrivals:
            document, topic = arrivals.pop()
            learned.append((document, topic))
            if random.random() < 0.5:
                model.learn(document, topic if kind is FILER else {topic})
            else:
                kind.scan_message(model, document, topic)
        kind.forget(model, *learned.pop(random.randrange(len(learned))))
    expected = kind.scan(kind.create(), learned)
    if kind is FILER:
        assert model.centroids() == expected.centroids()
    else:
        assert model.tags() == expected.tags()

    for document, topic in learned:
        kind.forget(model, document, topic)
    arrays = []
    kind.get_extractor(model).save(ArrayWriter(lambda data: arrays.append(bytes(data))))
    linear_classifier_weights = arrays[-1]
    assert len(linear_classifier_weights) > 1 << 20
    assert not any(linear_classifier_weights)


def test_mail_from_a_filter_is_replayed_but_attracts_no_other_mail():
    def measure_unrelated_probability(**options):
        filer = FILER.scan(Filer(**options), MAIL + make_mailbox(300, ["news"], first_serial=200))
        assert filer.suggest(make_message("news", 500))[0].folder == "news"
        unrelated = [make_message("unrelated", 500 + serial) for serial in range(10)]
        kinds = {reason.kind for mail in unrelated for reason in filer.explain(mail, "news")}
        assert "recent" not in kinds
        return dict(filer.suggest_together(unrelated, 9))["news"]

    assert measure_unrelated_probability() < measure_unrelated_probability(rehearse=False) + 0.05


def test_trial_predicts_from_earlier_mail_only(tmp_path):
    random = Random(0)
    randomly_filed = [(document, f"F{random.randrange(10)}") for document, _ in MAIL]
    message_count, first_count, offered_count = FILER.scan(Filer(), randomly_filed).trial()
    assert message_count == 200
    assert first_count < 35 < offered_count < 80

    with FILER.scan(Filer(tmp_path, rehearse=False)) as filer:
        assert filer.trial() is None
        filer.rehearse()
    with Filer(tmp_path, rehearse=False) as filer:
        # The first message of each of the four folders is a miss.
        assert 190 < filer.trial().first <= filer.trial().offered == 196
