"""ranker="aim" is the paper's equations 1 to 7."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftfile import Filer
from swiftfile.mail.message import Message


def train_filer(mail):
    filer = Filer(ranker="aim")
    for key, (body, folder) in enumerate(mail):
        filer.learn(Message(key, body=body), folder)
    return filer


def get_probabilities(filer, body):
    return dict(filer.suggest(Message(-1, body=body), 100))


EXAMPLE_MAIL = [("tax tax form", "Taxes"), ("tax bill", "Taxes"), ("bill pizza pizza", "Food")]


def test_a_worked_example():
    # Eight words in all: five in Taxes, three in Food.
    #   W(Taxes, tax)  = (3/5) / (3/8) × 1/(1/2)² = 32/5
    #   W(Taxes, bill) = (1/5) / (2/8) × 1/1²     = 4/5
    #   W(Food, bill)  = (1/3) / (2/8) × 1/1²     = 4/3
    # The message has four words, one of them unknown.
    #   SIM4(Taxes) = (1 × 32/5 + 2 × 4/5) / min(4, 36/5) = 2
    #   SIM4(Food)  = (2 × 4/3) / min(4, 4/3)             = 2
    assert get_probabilities(train_filer(EXAMPLE_MAIL), "tax bill bill unknown") == pytest.approx(
        {"Taxes": 0.5, "Food": 0.5}
    )
    #   SIM4(Taxes) = (32/5 + 4/5) / min(2, 36/5) = 18/5
    #   SIM4(Food)  = (4/3) / min(2, 4/3)         = 1
    assert get_probabilities(train_filer(EXAMPLE_MAIL), "tax bill") == pytest.approx(
        {"Taxes": 18 / 23, "Food": 5 / 23}
    )


def compute_sim4(mail, body):
    """Evaluate the paper's equations literally, in exact fractions."""
    centroids = {folder: Counter() for _, folder in mail}
    for text, folder in mail:
        centroids[folder].update(text.split())
    total_counts = sum(centroids.values(), Counter())
    message = Counter(body.split())
    scores = {}
    for folder, centroid in centroids.items():
        weights = {}
        for word in message.keys() & centroid.keys():
            ff = Fraction(centroid[word], centroid.total())
            tf = ff / Fraction(total_counts[word], total_counts.total())
            df = Fraction(sum(word in other for other in centroids.values()), len(centroids))
            weights[word] = tf / df**2
        products = sum(message[word] * weight for word, weight in weights.items())
        scores[folder] = products and products / min(message.total(), sum(weights.values()))
    return scores


texts = st.lists(st.sampled_from("abcdefgh"), max_size=12).map(" ".join)


@given(st.lists(st.tuples(texts, st.sampled_from("WXYZ")), max_size=10), texts)
def test_any_mailbox_is_scored_as_in_the_paper(mail, body):
    scores = compute_sim4(mail, body)
    total = sum(scores.values()) or 1
    expected = {folder: float(score / total) for folder, score in scores.items()}
    assert get_probabilities(train_filer(mail), body) == pytest.approx(expected)
