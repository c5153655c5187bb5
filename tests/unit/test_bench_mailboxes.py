"""The benchmarks find mailboxes at any depth, and merge the parts of one mailbox."""

from bench.accuracy.scenario import load_examples
from bench.mailboxes import find_groups
from harness.messages import build_message, write_mbox_tree
from swiftfile import INBOX, TRASH


def describe_groups(directory):
    """Return the names of each group's filed mailboxes and of its tagged mailboxes."""
    return {
        group.name: (
            [mailbox.name for mailbox in group.filed],
            [mailbox.name for mailbox in group.tagged],
        )
        for group in find_groups(directory)
    }


def test_a_directory_can_hold_groups_or_mailboxes_or_be_a_mailbox(tmp_path):
    for name in ("filed/ann", "filed/bo", "lists"):
        write_mbox_tree(tmp_path / name, {"A": [build_message("a")], "A/B": [build_message("b")]})
    write_mbox_tree(tmp_path / "tagged/cy", {"Mail": [build_message("c", tags=["work"])]})

    filed_group = {"filed": (["ann", "bo"], [])}
    other_groups = {"lists": (["lists"], []), "cy": ([], ["cy"])}
    assert describe_groups(tmp_path) == filed_group | other_groups
    assert describe_groups(tmp_path / "filed") == filed_group
    assert describe_groups(tmp_path / "filed/ann") == {"ann": (["ann"], [])}


def test_parts_of_a_mailbox_are_merged_and_tags_are_removed_from_the_headers(tmp_path):
    filed, deleted, unsorted, sent = map(build_message, ("filed", "deleted", "unsorted", "sent"))
    folders = {"Taxes": [filed], "Trash": [deleted], "Inbox": [unsorted], "Sent": [sent]}
    write_mbox_tree(tmp_path / "filed", folders)
    tagged_messages = [b"X-Mozilla-Keys: work\r\n" + filed, build_message("new", tags=["home"])]
    write_mbox_tree(tmp_path / "tagged", {"Mail": tagged_messages})

    examples = load_examples([tmp_path / "filed", tmp_path / "tagged"])

    assert [(example.folder, example.tags) for example in examples] == [
        ("Taxes", {"work"}),
        (TRASH, set()),
        (INBOX, set()),
        ("Mail", {"home"}),
    ]
    assert not any(b"X-Mozilla-Keys" in example.raw for example in examples)
