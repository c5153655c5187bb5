"""A date in the future counts as the time of learning."""

import time

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import INBOX, SURE, Document, Filer, Tagger
from swiftfile.model import folder_model

YEAR_2099 = 4_070_908_800
BACKLOG = [make_message("tax", serial) for serial in range(400, 500)]


def learn_history(filer):
    for document, topic in make_mailbox(300):
        filer.learn(document, topic, chosen=False)
    return filer


@pytest.mark.parametrize("is_explicit", [False, True])
def test_a_future_date_does_not_make_the_inbox_look_skipped(is_explicit):
    def count_confident_suggestions(**fields):
        filer = learn_history(Filer())
        filer.learn(make_message("tax", 300, **fields), "tax", chosen=is_explicit)
        for mail in [*BACKLOG, *(make_message("chess", serial) for serial in range(500, 600))]:
            filer.learn(mail, INBOX, chosen=False)
        return sum(filer.suggest(mail)[0].probability >= SURE for mail in BACKLOG)

    expected_count = count_confident_suggestions()
    assert expected_count > 50
    assert count_confident_suggestions(date=YEAR_2099) >= 0.9 * expected_count


def test_a_filed_message_with_a_future_date_is_recent_mail():
    now = int(time.time())
    probabilities = []
    for date in (now, YEAR_2099):
        filer = learn_history(Filer())
        filer.learn(make_message("boat", 300, date=date), "boat")
        probabilities.append(dict(filer.suggest(make_message("boat", 301, date=now)))["boat"])
    assert probabilities[1] == pytest.approx(probabilities[0], abs=0.01)


def test_the_time_of_learning_is_stored(tmp_path, monkeypatch):
    ordinary_mail = make_message("boat", 300)
    monkeypatch.setattr(folder_model, "time", lambda: ordinary_mail.date)
    with learn_history(Filer(tmp_path)) as filer:
        filer.learn(ordinary_mail._replace(date=YEAR_2099), "boat", chosen=False)
    monkeypatch.undo()
    (tmp_path / "folders.snapshot").unlink()

    expected = learn_history(Filer())
    expected.learn(ordinary_mail, "boat", chosen=False)
    with Filer(tmp_path) as filer:
        assert filer.suggest(make_message("boat", 301)) == expected.suggest(
            make_message("boat", 301)
        )
        filer.forget(ordinary_mail, "boat")
        assert filer.centroids() == learn_history(Filer()).centroids()


def test_a_message_with_a_future_date_is_ranked_like_the_newest_mail():
    filer = learn_history(Filer())
    expected = dict(filer.suggest(make_message("tax", 300, date=make_message("tax", 299).date)))
    assert dict(filer.suggest(make_message("tax", 300, date=YEAR_2099))) == pytest.approx(expected)


def test_a_first_tag_with_a_future_date_starts_the_tagging_period_now():
    tagger = Tagger()
    tagger.observe(make_message("tax", 0, date=YEAR_2099), {"money"})
    for serial in range(1, 20):
        tagger.observe(make_message("chess", serial, date=int(time.time()) + 60), set())
    expected = Tagger()
    expected.observe(make_message("tax", 0, date=int(time.time())), {"money"})
    for serial in range(1, 20):
        expected.observe(make_message("chess", serial, date=int(time.time()) + 60), set())
    probe = make_message("chess", 20, date=int(time.time()))
    assert tagger.probabilities(probe) == pytest.approx(expected.probabilities(probe), rel=0.05)


def test_a_time_zone_error_is_not_a_future_date():
    document = Document.of(make_message("tax", 0, date=int(time.time()) + 12 * 3600))
    assert document.clamp_date(0) is document
