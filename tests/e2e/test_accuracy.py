"""The bar in real Thunderbird suggests what the Python API suggests for the same mail.

This is a small run of `./build.sh bench accuracy` on made-up mail.
"""

from dataclasses import replace
from random import Random

from bench.accuracy.api_run import run_with_api
from bench.accuracy.scenario import Behavior, Interaction, build_scenario, load_examples
from bench.accuracy.scores import compute_scores
from bench.accuracy.thunderbird_run import run_in_thunderbird
from harness.messages import build_message, write_mbox_tree

# The folder and the tags of each topic. Most mail has no tag, as in a real mailbox.
TOPICS = {
    "invoice": ("Work/Billing", ["finance"]),
    "flight": ("Travel", ["trip"]),
    "sprint": ("Work/Plans", []),
    "rose": ("Garden", []),
    "choir": ("Choir", []),
    "discount": ("Trash", []),
}
HISTORY_COUNT = 40 * len(TOPICS)
BACKLOG_COUNT = INTERACTION_COUNT = len(TOPICS)


def write_mailbox(directory):
    """Write mail whose topics take turns. Senders and most words are common to all topics."""
    random = Random(0)
    topics = list(TOPICS)
    for index in range(HISTORY_COUNT + BACKLOG_COUNT + INTERACTION_COUNT):
        topic = topics[index % len(topics)]
        folder, tags = TOPICS[topic]
        words = [f"{topic}{random.randrange(12)}" for _ in range(6)]
        words += [f"word{random.randrange(60)}" for _ in range(20)]
        raw = build_message(
            " ".join(random.sample(words, 3)),
            " ".join(words),
            sender=f"person{random.randrange(5)}@example.com",
            tags=tags,
        )
        write_mbox_tree(directory, {folder: [raw]})


def test_the_bar_agrees_with_the_api_after_the_scan_and_during_use(tmp_path):
    write_mailbox(tmp_path)
    examples = load_examples([tmp_path])
    scenario = build_scenario(examples, HISTORY_COUNT, BACKLOG_COUNT, INTERACTION_COUNT)
    invoice, flight, sprint, rose, choir, discount = scenario.new_examples
    # One interaction for each way to act: accept a chip, let it stand, add a tag, use a folder
    # that is on no button, and delete.
    interactions = [
        Interaction(invoice, Behavior.CHECKS_TAGS, uses_keyboard=False),
        Interaction(flight, Behavior.READS, uses_keyboard=True),
        Interaction(replace(sprint, tags=flight.tags), Behavior.CHECKS_TAGS, uses_keyboard=True),
        Interaction(replace(rose, folder="New"), Behavior.SKIMS, uses_keyboard=False),
        Interaction(choir, Behavior.SKIMS, uses_keyboard=False),
        Interaction(discount, Behavior.SKIMS, uses_keyboard=False),
    ]
    scenario = replace(scenario, interactions=interactions)

    expected = run_with_api(scenario)
    actual = run_in_thunderbird(scenario, "imap")

    scores = compute_scores(scenario, actual)
    assert scores["after the scan: tag F1"] == 100
    assert scores["after the scan: likeliest outcome"] == 100
    assert scores == compute_scores(scenario, expected)
    assert actual.explicit_example_count == expected.explicit_example_count == 2
    assert actual.implicit_example_count == expected.implicit_example_count == 1
