"""`Filer.get_auto_file_target` files routine mail only, and its own filings are no evidence."""

import pytest
from synthetic_mail import learn_filings, make_mailbox, make_message

from swiftfile import INBOX, TRASH, Filer
from swiftfile.evaluate.auto_filing import replay_auto_filing
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.model.auto_filing import AutoFileEvidence

HISTORY = make_mailbox(300)
NEW_MAIL = make_mailbox(40, first_serial=300)


def scan_mailbox(filer, filings):
    for mail, folder in sorted(filings, key=lambda filing: filing[1]):
        filer.learn(mail, folder, chosen=False)
    return filer


def list_targets(filer, filings=NEW_MAIL):
    return [filer.get_auto_file_target(mail) for mail, _ in filings]


def find_routine_message(filer):
    return next(filing for filing in NEW_MAIL if filer.get_auto_file_target(filing[0]))


@pytest.mark.parametrize("learn_history", [learn_filings, scan_mailbox])
def test_routine_mail_is_filed_and_other_mail_is_not(learn_history):
    filer = learn_history(Filer(), HISTORY)
    targets = list_targets(filer)
    assert all(
        target in (topic, None) for target, (_, topic) in zip(targets, NEW_MAIL, strict=True)
    )
    assert targets.count(None) < len(NEW_MAIL) / 4
    for serial in range(400, 420):
        assert filer.get_auto_file_target(make_message("unrelated", serial)) is None


def test_with_few_folders_a_new_sender_is_not_filed():
    filer = learn_filings(Filer(), make_mailbox(300, ["tax"]))
    assert filer.get_auto_file_target(make_message("tax", 300)) == "tax"
    assert filer.get_auto_file_target(make_message("tax", 300, sender="new@tax.example")) is None


def test_nothing_is_filed_by_an_empty_model_by_aim_or_before_the_first_replay():
    assert not any(list_targets(Filer()))
    assert not any(list_targets(learn_filings(Filer(ranker="aim"), HISTORY)))
    filer = scan_mailbox(Filer(rehearse=False), HISTORY)
    assert not any(list_targets(filer))
    filer.rehearse()
    assert any(list_targets(filer))


def test_the_target_is_never_the_trash_or_a_second_choice():
    history = [(mail, TRASH if topic == "chess" else topic) for mail, topic in HISTORY]
    filer = learn_filings(Filer(), history)
    assert filer.likeliest(make_message("chess", 300)).folder == TRASH
    assert filer.get_auto_file_target(make_message("chess", 300)) is None
    mail, topic = find_routine_message(filer)
    assert filer.get_auto_file_target(mail, among=[topic]) == topic
    assert filer.get_auto_file_target(mail, among=filer.folders().keys() - {topic}) is None
    with pytest.raises(TypeError, match="collection of folders"):
        filer.get_auto_file_target(mail, among=topic)


def test_a_learned_message_is_evidence_neither_for_nor_against_itself():
    filer = learn_filings(Filer(), HISTORY)
    mail, topic = find_routine_message(filer)
    filer.learn(mail, INBOX, chosen=False)
    assert filer.get_auto_file_target(mail) == topic
    filer.forget(mail, INBOX)
    filer.learn(mail, min(filer.folders().keys() - {topic}), chosen=False)
    assert filer.get_auto_file_target(mail) == topic


def test_automatic_filings_improve_the_record_only_when_confirmed(tmp_path):
    def count_record(filer):
        model = filer._store.get_current_model()
        return model.ranker.extractor.count_recent_outcomes(model.labels.by_name["tax"], 95)[0]

    with learn_filings(Filer(tmp_path), HISTORY) as filer:
        initial_count = count_record(filer)
        keys = []
        # This many make a replay due, which must not count them either.
        for mail, _ in make_mailbox(150, ["tax"], first_serial=300):
            if filer.get_auto_file_target(mail):
                filer.learn(mail, "tax", chosen=False)
                keys.append(mail.key)
        assert len(keys) > 100
        assert filer.trial() is not None
        assert count_record(filer) == initial_count
    (tmp_path / "folders.snapshot").unlink(missing_ok=True)
    with Filer(tmp_path) as filer:
        assert count_record(filer) == initial_count
        filer.confirm(keys[-1], "tax")
        assert count_record(filer) == initial_count + 1


def test_a_correction_counts_against_the_folder():
    filer = learn_filings(Filer(), HISTORY)
    mail, topic = find_routine_message(filer)
    filer.learn(mail, topic, chosen=False)
    filer.forget(mail, topic)
    filer.learn(mail, HISTORY[-1][1] if HISTORY[-1][1] != topic else "other")
    model = filer._store.get_current_model()
    assert model.ranker.extractor.count_recent_outcomes(model.labels.by_name[topic], 95)[1] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"probability": 0.96},
        {"error_count": 6},
        {"record_count": 4, "probability": 1},
        {"source_count": 9},
        {"source_skipped_share": 0.3},
        {"folder_count": 3, "source_count": 17},
        {"folder_count": 3, "source_count": 4, "source_total": 4},
    ],
)
def test_each_kind_of_contrary_evidence_prevents_filing(change):
    evidence = AutoFileEvidence(0.99, 60, 0, 20, 20, 0, 12)
    assert evidence.is_safe(0.013)
    assert not evidence._replace(**change).is_safe(0.013)


def test_the_trial_lists_each_target_with_the_present_folder():
    filer = scan_mailbox(Filer(), HISTORY)
    filer.set_own_addresses(["me@example.org"])
    filings = filer.list_auto_file_trial()
    assert len(filings) > 100
    assert filings == sorted(filings)
    assert filings[0].key > 5
    assert all(target == folder == HISTORY[key][1] for key, target, folder in filings)

    moved, removed = filings[-2:]
    filer.forget(removed.key, removed.folder)
    filer.forget(moved.key, moved.folder)
    filer.learn(HISTORY[moved.key][0], TRASH)
    assert filer.list_auto_file_trial()[-1] == moved._replace(folder=TRASH)
    filer.rename_folder("tax", "taxes")
    assert "taxes" in {filing.target for filing in filer.list_auto_file_trial()}


def test_the_experiment_corrects_half_of_the_mistakes():
    class ConstantFiler:
        def __init__(self):
            self.contents = {}

        def get_auto_file_target(self, mail):
            return "A" if mail % 10 else None

        def learn(self, mail, folder, chosen=True):
            self.contents[mail] = folder, chosen

        def forget(self, mail, folder):
            assert self.contents.pop(mail) == (folder, False)

    folders = 600 * ["A"] + 200 * ["B"] + 200 * [TRASH]
    filer = ConstantFiler()
    messages = [LabeledMessage(index, folder, frozenset()) for index, folder in enumerate(folders)]
    results = replay_auto_filing(filer, messages)
    assert (results.filed, results.auto_filed, results.mistakes) == (800, 900, 360)
    assert (results.precision, results.coverage) == (60, 67.5)
    assert filer.contents[1] == ("A", False)
    uncorrected_count = sum(filer.contents[index] == ("A", False) for index in range(600, 1000))
    assert 150 < uncorrected_count < 210
