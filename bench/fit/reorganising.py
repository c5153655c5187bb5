"""Fits the two perceptrons of `model/reorganising/`, and validates them on left-out mailboxes."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench import misfiled
from bench.fit import optimizer
from bench.fit.output import write_weights
from bench.fit.samples import Floats
from bench.mailboxes import Mailbox, find_groups
from bench.measure import build_table_with_mean, print_table
from swiftfile import Document
from swiftfile.evaluate.percentages import compute_mean, compute_percentage
from swiftfile.mail.parser import parse_message
from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.reorganising import features, splits
from swiftfile.model.reorganising.mailbox import FiledMessage, build_features
from swiftfile.model.reorganising.perceptron import HIDDEN_UNIT_COUNT
from swiftfile.model.reorganising.search import MisfiledSearch
from swiftfile.model.weights import Weights
from swiftfile.steps import run_steps

FOLD_COUNT = 3
STEP_COUNT = 2500
EPISODES_PER_STEP = 4
SAMPLES_PER_EPISODE = 24
WEIGHT_DECAY = 2e-4
WEIGHT_DIGITS = 3

WINDOW_SIZE = misfiled.NEWEST_MESSAGE_COUNT
STORED_SAMPLE_COUNT = 700
SPLIT_EPISODE_COUNT = 40
STORED_SPLIT_SAMPLE_COUNT = 200
MAX_SPLIT_SIZE = 600
VALIDATION_SEED_COUNT = 3


class Episode(NamedTuple):
    """The samples of one simulated mailbox. Each array is indexed by message and candidate."""

    inputs: NDArray[np.float16]
    mask: Floats
    targets: Floats


class Mail(NamedTuple):
    """Parallel lists, in date order."""

    documents: list[Document]
    folders: list[str]

    def select_indexes(self, indexes: Sequence[int]) -> Mail:
        return Mail([self.documents[i] for i in indexes], [self.folders[i] for i in indexes])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench fit-reorganising", description=__doc__)
    parser.add_argument("filed", type=Path, help="a directory of mailboxes with folders")
    parser.add_argument("--write", action="store_true", help="replace the pretrained weights")
    arguments = parser.parse_args()
    mailboxes = [mailbox for group in find_groups(arguments.filed) for mailbox in group.filed]
    random = Random(0)
    planted_episodes, split_episodes = {}, {}
    for mailbox in mailboxes:
        mail, partial_mail = read_mail(mailbox), read_without_some_bodies(mailbox, random)
        planted_episodes[mailbox.name] = list(collect_planted(mail, partial_mail, random))
        split_episodes[mailbox.name] = list(collect_splits(mail, partial_mail, random))

    def fit_weights(training: Sequence[Mailbox]) -> Weights:
        planted = [episode for each in training for episode in planted_episodes[each.name]]
        split = [episode for each in training for episode in split_episodes[each.name]]
        return {
            "misfiled": fit_perceptron(planted, features.INPUT_NAMES, optimizer.apply_softmax),
            "split": fit_perceptron(split, splits.INPUT_NAMES, optimizer.apply_sigmoid),
        }

    if arguments.write:
        write_weights("reorganising", fit_weights(mailboxes))
    rows = {}
    for fold in range(FOLD_COUNT if len(mailboxes) > 1 else 0):
        left_out = mailboxes[fold::FOLD_COUNT]
        weights = fit_weights([mailbox for mailbox in mailboxes if mailbox not in left_out])
        for mailbox in left_out:
            mail = read_mail(mailbox)
            rows[mailbox.name] = [validate_planted(mail, weights), *validate_splits(mail, weights)]
    columns = dict.fromkeys(("planted", "split precision", "split recall"), 1)
    title = "Reorganising, left out of the fit, in per cent"
    print_table(build_table_with_mean(title, columns, dict(sorted(rows.items()))))


def read_mail(mailbox: Mailbox) -> Mail:
    messages = mailbox.documents
    return Mail([message.mail for message in messages], [message.folder for message in messages])


def read_without_some_bodies(mailbox: Mailbox, random: Random) -> Mail:
    """On IMAP, many messages are learned from their headers alone."""
    mail = read_mail(mailbox)
    for index, message in enumerate(mailbox.raw):
        if random.random() < 0.7:
            mail.documents[index] = Document.of(parse_message(message.mail)._replace(body=""))
    return mail


def create_messages(documents: Sequence[Document], folders: Sequence[str]) -> list[FiledMessage]:
    return [
        FiledMessage(document.date, document.key, folder, document.pack())
        for document, folder in zip(documents, folders, strict=True)
    ]


def collect_planted(mail: Mail, partial_mail: Mail, random: Random) -> Iterator[Episode]:
    """Simulate the oldest and the newest mail, missing bodies, few folders, and little mail."""
    indexes = range(len(mail.folders))
    names = [name for name, _ in Counter(mail.folders).most_common(10)]
    few_names = random.sample(names, min(len(names), random.randint(2, 5)))
    few_folder_indexes = [index for index in indexes if mail.folders[index] in few_names]
    for window in (
        mail.select_indexes(indexes[:WINDOW_SIZE]),
        mail.select_indexes(indexes[-WINDOW_SIZE:]),
        partial_mail.select_indexes(indexes[::2]),
        mail.select_indexes(few_folder_indexes[-WINDOW_SIZE // 4 :]),
        mail.select_indexes(sorted(random.sample(indexes, min(len(indexes), 200)))),
    ):
        if len(set(window.folders)) > 1:
            yield collect_planted_episode(window, random)


def collect_planted_episode(mail: Mail, random: Random) -> Episode:
    """The features come from the mailbox with planted errors, and the targets are the truth."""
    folders = misfiled.plant_misfiled(mail.folders, random)
    sizes = Counter(folders)
    names = sorted(sizes)
    messages = create_messages(mail.documents, folders)
    mailbox = run_steps(build_features(messages, {name: name for name in names}, OwnAddresses()))
    inputs, mask, targets = [], [], []
    for index in random.sample(range(len(messages)), min(len(messages), STORED_SAMPLE_COUNT)):
        has_other_mail = [sizes[name] > (name == folders[index]) for name in names]
        true_folder = mail.folders[index]
        if true_folder in sizes and has_other_mail[names.index(true_folder)]:
            mailbox.extract_features(index, mail.documents[index], for_all_labels=True)
            inputs.append(np.frombuffer(mailbox.export_inputs(), np.float32))
            mask.append(has_other_mail)
            targets.append([name == true_folder for name in names])
    shaped_inputs = np.array(inputs, np.float16).reshape(len(inputs), len(names), -1)
    return Episode(shaped_inputs, np.array(mask, np.float32), np.array(targets, np.float32))


def collect_splits(mail: Mail, partial_mail: Mail, random: Random) -> Iterator[Episode]:
    """Simulate every stage of a split, including a finished one, with and without a folder name."""
    for episode_index in range(SPLIT_EPISODE_COUNT):
        source = partial_mail if episode_index % 5 == 0 else mail
        for pair in misfiled.draw_folder_pairs(*source, 1, random):
            indexes = range(len(pair.documents))
            kept = set(random.sample(indexes, min(len(indexes), MAX_SPLIT_SIZE)))
            topic = [index for index in pair.topic_indexes if index in kept]
            # A new topic is usually the smaller part of its folder, and can be a few messages.
            topic_size = random.choice([len(topic), len(kept) - len(topic)])
            kept -= set(topic[:-topic_size])
            topic = topic[-topic_size:]
            if min(len(topic), len(kept) - len(topic)) < splits.MIN_MOVED_COUNT:
                continue
            moved_count = random.choice([2, 3, 3, 5, 5, 10, 10, len(topic) // 2 + 1, len(topic)])
            moved_count = min(moved_count, len(topic))
            is_newest = random.random() < 0.25
            moved = set(topic[-moved_count:] if is_newest else random.sample(topic, moved_count))
            yield collect_split_episode(pair, sorted(kept), moved, random)
        if episode_index % 8 == 0:
            yield from collect_small_topic(source, random)


def collect_small_topic(mail: Mail, random: Random) -> Iterator[Episode]:
    """The user has moved all of a small folder's mail, so nothing should be proposed."""
    sizes = Counter(mail.folders)
    small_names = [name for name, size in sizes.items() if splits.MIN_MOVED_COUNT <= size <= 10]
    large_names = [name for name, size in sizes.items() if size >= misfiled.MIN_FOLDER_SIZE]
    if small_names and large_names:
        old_folder, new_folder = random.choice(large_names), random.choice(small_names)
        pair = misfiled.merge_folders(*mail, old_folder, new_folder)
        moved = set(pair.topic_indexes)
        kept = moved.union(range(len(pair.documents))[-MAX_SPLIT_SIZE:])
        yield collect_split_episode(pair, sorted(kept), moved, random)


def collect_split_episode(
    pair: misfiled.FolderPair, indexes: list[int], moved: set[int], random: Random
) -> Episode:
    """`indexes` selects from the pair's documents, and `moved` from `indexes`."""
    folders = [pair.new_folder if index in moved else pair.old_folder for index in indexes]
    messages = create_messages([pair.documents[index] for index in indexes], folders)
    new_path = random.choice([pair.new_folder, ""])
    split = splits.Split(messages, {pair.old_folder: pair.old_folder, pair.new_folder: new_path})
    run_steps(split.extract_features(OwnAddresses()))
    remaining = [position for position, index in enumerate(indexes) if index not in moved]
    positions = random.sample(remaining, min(len(remaining), STORED_SPLIT_SAMPLE_COUNT))
    topic = set(pair.topic_indexes)
    inputs = np.array([[split.get_inputs(position)] for position in positions], np.float16)
    targets = np.array([[indexes[position] in topic] for position in positions], np.float32)
    return Episode(inputs, np.ones_like(targets), targets)


def fit_perceptron(
    episodes: Sequence[Episode], input_names: Sequence[str], activation: optimizer.Activation
) -> Weights:
    """Minimise the log loss. Every episode has the same weight."""
    random = np.random.default_rng(0)
    input_count = len(input_names)
    shapes = (
        (input_count, HIDDEN_UNIT_COUNT),
        (0, HIDDEN_UNIT_COUNT),
        input_count,
        HIDDEN_UNIT_COUNT,
    )
    layers = optimizer.Layers(*(random.normal(0, 0.1, size).astype(np.float32) for size in shapes))
    no_context = np.zeros((SAMPLES_PER_EPISODE, 0), np.float32)

    def compute_episode_gradients(episode: Episode) -> Sequence[Floats]:
        rows = random.integers(len(episode.inputs), size=SAMPLES_PER_EPISODE)
        inputs = episode.inputs[rows].astype(np.float32)
        hidden, scores = optimizer.run_forward_pass(layers, inputs, no_context)
        errors = activation(scores, episode.mask[rows]) - episode.targets[rows]
        errors /= SAMPLES_PER_EPISODE * EPISODES_PER_STEP
        return optimizer.run_backward_pass(layers, inputs, no_context, hidden, errors)

    def compute_gradients(batch: optimizer.Indexes) -> Sequence[Floats]:
        gradients = [compute_episode_gradients(episodes[index]) for index in batch]
        return [np.sum(layer_gradients, 0) for layer_gradients in zip(*gradients, strict=True)]

    batches = random.integers(len(episodes), size=(STEP_COUNT, EPISODES_PER_STEP))
    optimizer.run_adam(layers, compute_gradients, batches, WEIGHT_DECAY)
    rounded = [layer.astype(float).round(WEIGHT_DIGITS).tolist() for layer in layers]
    input_to_hidden, _, input_to_output, hidden_to_output = rounded
    return {
        "input_to_hidden": dict(zip(input_names, input_to_hidden, strict=True)),
        "input_to_output": dict(zip(input_names, input_to_output, strict=True)),
        "hidden_to_output": hidden_to_output,
    }


def validate_planted(mail: Mail, weights: Weights) -> float | None:
    """The experiment of `bench/misfiled.py`, with `weights`."""
    documents, true_folders = mail.select_indexes(range(len(mail.folders))[-WINDOW_SIZE:])
    shares = []
    for seed in range(VALIDATION_SEED_COUNT):
        folders = misfiled.plant_misfiled(true_folders, Random(seed))
        planted_keys = misfiled.find_planted_keys(documents, true_folders, folders)
        paths = {folder: folder for folder in folders}
        search = MisfiledSearch(create_messages(documents, folders), paths, OwnAddresses(), weights)
        results = run_steps(search.find_misfiled(len(planted_keys), None))
        hit_count = sum(result.key in planted_keys for result in results)
        shares.append(compute_percentage(hit_count, len(planted_keys)))
    return compute_mean(shares)


def validate_splits(mail: Mail, weights: Weights) -> list[float | None]:
    """Return the precision and the recall after five messages were moved."""
    random = Random(0)
    rows = []
    for pair in misfiled.draw_folder_pairs(*mail, misfiled.PAIR_COUNT, random):
        messages = create_messages(pair.documents, ["old"] * len(pair.documents))
        random.shuffle(pair.topic_indexes)
        for index in pair.topic_indexes[:5]:
            messages[index] = messages[index]._replace(folder="new", source_folder="old")
        search = MisfiledSearch(
            messages, {"old": pair.old_folder, "new": ""}, OwnAddresses(), weights
        )
        results = run_steps(search.find_misfiled(len(messages), "old"))
        expected_keys = {messages[index].key for index in pair.topic_indexes[5:]}
        rows.append(misfiled.score_proposals(results, expected_keys))
    return [compute_mean(column) for column in zip(*rows, strict=True)]


main()
