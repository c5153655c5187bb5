"""Invariants that every model keeps after any sequence of operations."""

import shutil
from typing import Any, NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic_mail import make_mailbox

from swiftfile import Filer, Tagger
from swiftfile.store.journal import SNAPSHOT_CHANGE_COUNT


class ModelKind(NamedTuple):
    open: Any
    learn: Any
    forget: Any
    predict: Any


FILER_METHODS = Filer.learn, Filer.forget, lambda filer, mail: filer.suggest(mail, 9)
KINDS = {
    "fused": ModelKind(Filer, *FILER_METHODS),
    "aim": ModelKind(lambda *path: Filer(*path, ranker="aim"), *FILER_METHODS),
    "tagger": ModelKind(
        Tagger,
        lambda tagger, mail, topic: tagger.learn(mail, {topic}),
        lambda tagger, mail, _: tagger.forget(mail),
        lambda tagger, mail: (tagger.probabilities(mail), tagger.suggest(mail)),
    ),
}
PROBES = [mail for mail, _ in make_mailbox(8, first_serial=90_000)]


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def train_model(kind, mail, *path):
    model = kind.open(*path)
    for document, topic in mail:
        kind.learn(model, document, topic)
    return model


def predict_probes(kind, model):
    return [kind.predict(model, probe) for probe in PROBES]


# The last size exceeds every window, and makes the neighbour index compact itself.
@pytest.mark.parametrize("size", [0, 3, 200, 4990])
def test_learning_then_forgetting_changes_nothing(kind, size):
    model = train_model(kind, make_mailbox(size))
    before = predict_probes(kind, model)
    misfilings = [
        (mail, "tax" if mail.key % 2 else "new")
        for mail, _ in make_mailbox(30, first_serial=10_000)
    ]
    for misfiling in misfilings:
        kind.learn(model, *misfiling)
    assert predict_probes(kind, model) != before
    for misfiling in misfilings:
        kind.forget(model, *misfiling)
    assert predict_probes(kind, model) == before


def test_learning_twice_is_learning_once(kind):
    mail = make_mailbox(40)
    assert predict_probes(kind, train_model(kind, mail + mail)) == predict_probes(
        kind, train_model(kind, mail)
    )


@pytest.mark.parametrize("size", [20, SNAPSHOT_CHANGE_COUNT + 1])
def test_closing_and_opening_changes_nothing(kind, size, tmp_path):
    mail = make_mailbox(size)
    later_mail = make_mailbox(10, first_serial=10_000)
    reference = train_model(kind, mail)
    train_model(kind, mail, tmp_path).close()
    with kind.open(tmp_path) as model:
        for target in (model, reference):
            for (document, topic), old in zip(later_mail, mail[::2], strict=False):
                kind.learn(target, document, topic)
                kind.forget(target, *old)
    with kind.open(tmp_path) as model:
        assert predict_probes(kind, model) == predict_probes(kind, reference)


def test_a_store_that_was_never_closed_opens_the_same(kind, tmp_path):
    with train_model(kind, make_mailbox(50), tmp_path / "live") as model:
        shutil.copytree(tmp_path / "live", tmp_path / "copy")
        with kind.open(tmp_path / "copy") as copy:
            assert predict_probes(kind, copy) == predict_probes(kind, model)


MAIL = [mail for mail, _ in make_mailbox(12)]
folders = st.sampled_from("ABCDEFG")
operations = st.one_of(
    st.tuples(st.sampled_from(["learn", "learn", "forget"]), st.sampled_from(MAIL), folders),
    st.tuples(st.just("rename_folder"), folders, folders),
    st.tuples(st.just("drop_folder"), folders),
)


@settings(max_examples=150)
@given(st.lists(operations, max_size=60))
def test_any_history_equals_training_from_scratch(history):
    filer = Filer(ranker="aim")
    filed = set()
    for method_name, *arguments in history:
        getattr(filer, method_name)(*arguments)
        if method_name == "learn":
            filed.add(tuple(arguments))
        elif method_name == "forget":
            filed.discard(tuple(arguments))
        elif method_name == "drop_folder":
            filed = {filing for filing in filed if filing[1] != arguments[0]}
        else:
            filed = {
                (mail, arguments[1] if folder == arguments[0] else folder) for mail, folder in filed
            }
    retrained = train_model(
        KINDS["aim"], sorted(filed, key=lambda filing: (filing[0].key, filing[1]))
    )
    assert filer.centroids() == retrained.centroids()
    assert predict_probes(KINDS["aim"], filer) == predict_probes(KINDS["aim"], retrained)


def test_counts_stay_exact_while_the_index_grows_and_shrinks():
    mail = make_mailbox(3000, [f"topic{number}" for number in range(150)])
    filer = train_model(KINDS["fused"], mail)
    for removed in mail[::3] + mail[1::3]:
        filer.forget(*removed)
    assert filer.centroids() == train_model(KINDS["fused"], mail[2::3]).centroids()


@pytest.mark.parametrize("on_disk", [False, True])
def test_an_exception_undoes_a_batch(kind, on_disk, tmp_path):
    mail = make_mailbox(30)
    with train_model(kind, mail, *[tmp_path] * on_disk) as model:
        before = predict_probes(kind, model)
        with pytest.raises(KeyError), model.batch():
            kind.learn(model, PROBES[0], "new")
            kind.forget(model, *mail[3])
            raise KeyError
        assert predict_probes(kind, model) == before
