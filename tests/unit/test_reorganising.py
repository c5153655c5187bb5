"""`Filer.find_misfiled`, including splits, and retired folders."""

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import INBOX, TRASH, Filer, Misfiled
from swiftfile.filer import MISFILED_THRESHOLD
from swiftfile.service.host_filer import HostFiler
from swiftfile.steps import run_steps
from swiftfile.store import misfiled

MAILBOX = make_mailbox(240)


def scan_mailbox(filer, folders_by_topic=None, folders_by_key=None, mailbox=MAILBOX):
    for document, topic in mailbox:
        folder = (folders_by_topic or {}).get(topic, topic)
        filer.learn(document, (folders_by_key or {}).get(document.key, folder), chosen=False)
    return filer


def list_documents(topic):
    return [document for document, other_topic in MAILBOX if other_topic == topic]


def find_probable(filer, folder=None):
    """Return {key: (folder, suggested folder)} of the results that triage lists."""
    return {
        result.key: (result.folder, result.suggested_folder)
        for result in filer.find_misfiled(1000, folder=folder)
        if result.probability >= MISFILED_THRESHOLD
    }


def move_messages(filer, documents, source, target):
    for document in documents:
        filer.forget(document, source)
        filer.learn(document, target)


TAX_KEY = list_documents("tax")[20].key
CHESS_KEY = list_documents("chess")[30].key
PLANTED = {TAX_KEY: "chess", CHESS_KEY: "travel"}
EXPECTED = {TAX_KEY: ("chess", "tax"), CHESS_KEY: ("travel", "chess")}


def test_only_planted_messages_are_probable():
    assert find_probable(scan_mailbox(Filer())) == {}
    filer = scan_mailbox(Filer(), folders_by_key=PLANTED)
    assert find_probable(filer) == EXPECTED
    assert find_probable(filer, "chess") == {TAX_KEY: ("chess", "tax")}
    results = filer.find_misfiled(10)
    probabilities = [result.probability for result in results]
    assert len(results) == 10
    assert all(isinstance(result, Misfiled) for result in results)
    assert probabilities == sorted(probabilities, reverse=True)


def test_a_search_needs_only_the_store_and_changes_nothing(tmp_path):
    with scan_mailbox(Filer(tmp_path), folders_by_key=PLANTED, mailbox=MAILBOX[::-1]) as filer:
        before = filer.centroids(), filer.suggest(MAILBOX[0][0])
        results = filer.find_misfiled(20)
        assert (filer.centroids(), filer.suggest(MAILBOX[0][0])) == before
    with Filer(tmp_path, readonly=True) as reader:
        assert reader.find_misfiled(20) == results
    assert scan_mailbox(Filer(), folders_by_key=PLANTED).find_misfiled(20) == results


def test_unfiled_mail_copies_and_singleton_folders_are_not_reported():
    filer = scan_mailbox(Filer())
    filer.learn(make_message("tax", 1001), TRASH)
    filer.learn(make_message("tax", 1002), INBOX)
    filer.learn(make_message("tax", 1003), "lone")
    filer.learn(list_documents("tax")[0], "chess")
    keys = {result.key for result in filer.find_misfiled(1000)}
    assert keys == {document.key for document, _ in MAILBOX} - {list_documents("tax")[0].key}
    assert filer.find_misfiled(5, folder=TRASH) == filer.find_misfiled(5, folder="unknown") == []


def test_edge_cases_and_invalid_arguments():
    filer = Filer()
    assert filer.find_misfiled(5) == []
    for key in range(4):
        filer.learn(b"Message-ID: <%d@example.org>" % key, "first")
    assert filer.find_misfiled(5) == []
    filer.learn(b"", "second")
    assert all(0 <= result.probability < MISFILED_THRESHOLD for result in filer.find_misfiled(5))
    assert filer.find_misfiled(0) == []
    with pytest.raises(ValueError, match="count"):
        filer.find_misfiled(-1)
    with pytest.raises(TypeError, match="folder"):
        filer.find_misfiled(1, folder=3)


def test_above_the_limit_a_search_takes_the_requested_folder_and_the_newest_mail(monkeypatch):
    monkeypatch.setattr(misfiled, "MAX_SEARCHED_MESSAGES", 100)
    filer = scan_mailbox(Filer())
    assert {result.key for result in filer.find_misfiled(1000)} == set(range(140, 240))
    assert {result.key for result in filer.find_misfiled(1000, folder="tax")} == filer.keys("tax")


@pytest.mark.parametrize("step_count", [1, 100, 500])
def test_the_store_may_change_during_a_search(step_count):
    filer = scan_mailbox(HostFiler(), folders_by_key=PLANTED)
    steps = filer.search_misfiled(1)
    for _ in range(step_count):
        next(steps)
    filer.drop_folder("garden")
    filer.forget(TAX_KEY, "chess")
    filer.forget(CHESS_KEY, "travel")
    assert not {result.key for result in run_steps(steps)} & PLANTED.keys()


def test_a_split_proposes_the_rest_of_the_topic_and_survives_a_restart_and_a_rename(tmp_path):
    chess = list_documents("chess")
    with scan_mailbox(Filer(tmp_path), {"chess": "mixed", "garden": "mixed"}) as filer:
        assert find_probable(filer, "mixed") == {}
        move_messages(filer, chess[::15], "mixed", "new")
        filer.rename_folder("mixed", "old")
    remaining = [document for document in chess if document not in chess[::15]]
    with Filer(tmp_path) as filer:
        expected = {document.key: ("old", "new") for document in remaining}
        assert find_probable(filer, "old") == find_probable(filer) == expected
        move_messages(filer, remaining, "old", "new")
        assert find_probable(filer) == {}


def test_a_retired_folder_counts_as_if_its_mail_were_in_the_successor(tmp_path):
    merged = scan_mailbox(Filer(), {"tax": "new"})
    mail = make_message("tax", 1000)
    with scan_mailbox(Filer(tmp_path)) as filer:
        original_centroids = filer.centroids()
        filer.set_successors({"tax": "new"})
    with Filer(tmp_path) as filer:
        assert filer.get_successors() == {"tax": "new"}
        assert filer.centroids() == merged.centroids()
        assert filer.suggest(mail)[0] == pytest.approx(merged.suggest(mail)[0], abs=0.02)
        assert "tax" not in dict(filer.suggest(mail, 10))
        assert filer.suggest(list_documents("tax")[0], held_in="tax")[0].folder == "new"
        assert filer.keys("tax") == merged.keys("new")

        filer.learn(mail, "tax")
        merged.learn(mail, "new")
        assert filer.centroids() == merged.centroids()
        filer.forget(mail, "tax")
        filer.set_successors({})
        assert filer.centroids() == original_centroids
        assert filer.suggest(mail)[0].folder == "tax"


def test_mail_in_a_retired_folder_is_not_misfiled_and_attracts_mail_to_the_successor():
    filer = scan_mailbox(Filer(), folders_by_key=PLANTED)
    filer.set_successors({"chess": "new"})
    assert find_probable(filer) == {CHESS_KEY: ("travel", "new")}
    assert filer.find_misfiled(5, folder="chess") == []


def test_successors_follow_chains_renames_and_deletions(tmp_path):
    with scan_mailbox(Filer(tmp_path)) as filer:
        filer.checkpoint()
        filer.set_successors({"tax": "chess", "chess": "travel"})
        assert filer.get_successors() == {"tax": "travel", "chess": "travel"}
        filer.rename_folder("travel", "trips")
        filer.rename_folder("tax", "duty")
        filer.name_folder("duty", "Home/Duty")
        filer.rename_folder("garden", "trips")
        assert filer.get_successors() == {"duty": "trips", "chess": "trips"}
        assert filer.centroids().keys() == {"trips"}
        filer.drop_folder("chess")
        filer.drop_folder("trips")
        assert filer.get_successors() == {}
    tax_mail = [(document, "duty") for document in list_documents("tax")]
    with Filer(tmp_path) as filer:
        assert filer.centroids() == scan_mailbox(Filer(), mailbox=tax_mail).centroids()


@pytest.mark.parametrize("successors", [{"a": "a"}, {"a": "b", "b": "a"}, {"a": TRASH}, {"": "a"}])
def test_invalid_successors_change_nothing(successors):
    filer = Filer()
    filer.set_successors({"old": "new"})
    with pytest.raises(ValueError, match="folder"):
        filer.set_successors(successors)
    assert filer.get_successors() == {"old": "new"}
