"""Bulk actions and old mail do not change the suggestions for unrelated new mail."""

import shutil
from contextlib import nullcontext
from statistics import fmean

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import Filer

HISTORY = make_mailbox(600)
OLD_TAX_MAIL = [document for document, topic in HISTORY if topic == "tax"][:60]
NEW_FOLDERS = ("A", "B", "C")


def learn_history(filer, is_explicit=True):
    for document, topic in HISTORY:
        filer.learn(document, topic, chosen=is_explicit)
    return filer


def measure_new_folder_probability(filer):
    """Return the mean probability of NEW_FOLDERS for new mail that resembles nothing."""
    rankings = [filer.suggest(make_message("unrelated", 700 + serial), 9) for serial in range(10)]
    return fmean(
        sum(probability for folder, probability in ranking if folder in NEW_FOLDERS)
        for ranking in rankings
    )


def get_first_folder(filer, topic, serial):
    return filer.suggest(make_message(topic, serial))[0].folder


@pytest.mark.parametrize("is_explicit", [True, False], ids=["filed", "scanned"])
@pytest.mark.parametrize("folder_count", [1, 3])
@pytest.mark.parametrize("step", [1, -1])
def test_reorganising_old_mail_attracts_no_new_mail(is_explicit, folder_count, step):
    filer = learn_history(Filer(), is_explicit)
    for index, document in enumerate(OLD_TAX_MAIL[::step]):
        filer.suggest(document, held_in="tax")
        filer.forget(document, "tax")
        filer.learn(document, NEW_FOLDERS[index % folder_count])
    assert measure_new_folder_probability(filer) < 0.1 * folder_count
    for topic in ("chess", "travel", "garden"):
        assert get_first_folder(filer, topic, 700) == topic


def test_old_mail_from_the_inbox_is_learned_but_attracts_no_new_mail():
    filer = learn_history(Filer())
    for serial in range(60):
        filer.learn(make_message("boat", 1000 + serial, date=1_600_000_000 + serial), "A")
    assert measure_new_folder_probability(filer) < 0.3
    assert get_first_folder(filer, "boat", 700) == "A"


def test_one_batch_is_one_use_of_its_folder():
    probabilities = {}
    for is_batch in (True, False):
        filer = learn_history(Filer())
        with filer.batch() if is_batch else nullcontext():
            for serial in range(600, 660):
                filer.learn(make_message("boat", serial), "A")
        assert get_first_folder(filer, "boat", 700) == "A"
        probabilities[is_batch] = measure_new_folder_probability(filer)
    assert probabilities[True] < probabilities[False] / 2


def test_a_batch_of_one_filing_is_an_ordinary_filing():
    batched = learn_history(Filer())
    plain = learn_history(Filer())
    for serial in range(600, 610):
        with batched.batch():
            batched.learn(make_message("boat", serial), "A")
        plain.learn(make_message("boat", serial), "A")
    assert batched.suggest(make_message("unrelated", 700)) == plain.suggest(
        make_message("unrelated", 700)
    )


def test_a_correction_to_a_new_folder_is_learned_from_its_first_message():
    filer = learn_history(Filer())
    filer.learn(make_message("boat", 600), "tax")
    filer.forget(make_message("boat", 600), "tax")
    filer.learn(make_message("boat", 600), "A")
    expected = learn_history(Filer())
    expected.learn(make_message("boat", 600), "A")
    assert filer.suggest(make_message("boat", 601)) == expected.suggest(make_message("boat", 601))
    assert get_first_folder(filer, "boat", 601) == "A"


def test_deferred_filings_stay_deferred_after_a_kill(tmp_path):
    with learn_history(Filer(tmp_path / "live")) as filer:
        for document in OLD_TAX_MAIL:
            filer.forget(document, "tax")
            filer.learn(document, "A")
        assert not filer.confirm(OLD_TAX_MAIL[-1].key, "A")
        shutil.copytree(tmp_path / "live", tmp_path / "copy")
    with Filer(tmp_path / "copy") as copy:
        assert measure_new_folder_probability(copy) < 0.1
