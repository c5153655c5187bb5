"""Fits the folders' network again without each group of features."""

from statistics import fmean

import numpy as np

from bench.fit.optimizer import apply_softmax, run_forward_pass
from bench.fit.samples import Samples
from bench.fit.tasks import FolderTask, zero_features
from swiftfile.evaluate.tables import Table

SEED_COUNT = 3

SUBJECT = ["subject_share", "topic_share"]
SENDER = ["sender_share", "sender_coverage", "recent_sender_votes"]
PARTICIPANTS = ["person_share", "recent_person_votes", "domain_share"]

# The features of a group are correlated, so the effect of removing only one is within the noise.
FEATURE_GROUPS = {
    "AIM": ["aim"],
    "centroid": ["centroid_cosine"],
    "linear classifier": ["linear_probability"],
    "subject": SUBJECT,
    "sender": SENDER,
    "participants and their domains": PARTICIPANTS,
    "subject, sender and participants": SUBJECT + SENDER + PARTICIPANTS,
    "the folder's size and diversity": ["label_prior", "inverse_size", "sender_diversity"],
    "neighbours": ["neighbour_max_similarity", "neighbour_similarity_sum", "recent_word_votes"],
    "residuals of neighbours": ["neighbour_positive_residual", "neighbour_negative_residual"],
    "recent residuals": ["recent_positive_residual", "recent_negative_residual"],
    "recent usage": ["usage_frequency", "usage_recency"],
    "the folder's name": [
        "name_in_subject",
        "name_in_sender",
        "name_in_body_start",
        "name_in_text",
    ],
}


def run_ablation(mailboxes: list[Samples]) -> Table:
    baseline_loss = fmean(_compute_losses(mailboxes))
    increases_by_group = {}
    for name, features in FEATURE_GROUPS.items():
        losses = _compute_losses([zero_features(samples, features) for samples in mailboxes])
        increases_by_group[name] = [100 * (loss / baseline_loss - 1) for loss in losses]
    rows = []
    for name, increases in sorted(increases_by_group.items(), key=lambda item: -fmean(item[1])):
        values = fmean(increases), min(increases), max(increases)
        rows.append([name, *(f"{value:+.1f}" for value in values)])
    title = "Increase in log loss on left-out mailboxes without a group of features, in per cent"
    note = f"With the pretrained weights alone, over {SEED_COUNT} fits."
    return Table(title, ["without", "mean", "lowest", "highest"], rows, note)


def _compute_losses(mailboxes: list[Samples]) -> list[float]:
    """Return the summed leave-one-out loss for each seed."""
    return [
        sum(_compute_held_out_loss(held_out, mailboxes, seed) for held_out in mailboxes)
        for seed in range(SEED_COUNT)
    ]


def _compute_held_out_loss(held_out: Samples, mailboxes: list[Samples], seed: int) -> float:
    others = [samples for samples in mailboxes if samples is not held_out]
    layers = FolderTask().fit_layers(others, seed)
    _, scores = run_forward_pass(layers, held_out.inputs, held_out.context)
    likelihoods = (apply_softmax(scores, held_out.mask) * held_out.targets).sum(1)
    return -float(held_out.weights @ np.log(likelihoods))
