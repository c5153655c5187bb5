"""The auto-filing experiment: a replay in which a policy files mail, and learns its own filings."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Protocol

from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_percentage
from swiftfile.outcomes import outcome_of

CORRECTED_SHARE = 0.5
"""The share of the mistakes that the simulated user notices and corrects."""


class AutoFiler[MailT](Protocol):
    """The methods of `Filer` that the experiment calls."""

    def get_auto_file_target(self, mail: MailT, /) -> str | None: ...

    def learn(self, mail: MailT, folder: str, /, *, chosen: bool = True) -> object: ...

    def forget(self, mail: MailT, folder: str, /) -> object: ...


@dataclass(frozen=True)
class AutoFilingResults:
    filed: int
    """The number of messages that belong in a folder."""
    auto_filed: int
    """The number of messages that were filed automatically, of any kind."""
    mistakes: int
    """How many of those belong in another folder, or in none."""
    precision: Percentage
    """The percentage of `auto_filed` that is correct."""
    coverage: Percentage
    """The percentage of `filed` that was filed automatically and correctly."""

    @classmethod
    def from_counts(cls, filed: int, auto_filed: int, mistakes: int) -> AutoFilingResults:
        correct_count = auto_filed - mistakes
        precision = compute_percentage(correct_count, auto_filed)
        return cls(filed, auto_filed, mistakes, precision, compute_percentage(correct_count, filed))


def replay_auto_filing[MailT](
    filer: AutoFiler[MailT], messages: Iterable[LabeledMessage[MailT]], seed: int = 0
) -> AutoFilingResults:
    """Replay `messages`, whose `folder` may be a special folder.

    The user files each message that has no target. `seed` selects the mistakes that are corrected;
    the others stay in the wrong folder.
    """
    random = Random(seed)
    filed_count = auto_filed_count = mistake_count = 0
    for mail, true_folder, _ in messages:
        filed_count += not outcome_of(true_folder)
        target = filer.get_auto_file_target(mail)
        if target is None:
            filer.learn(mail, true_folder)
            continue
        auto_filed_count += 1
        filer.learn(mail, target, chosen=False)
        if target != true_folder:
            mistake_count += 1
            if random.random() < CORRECTED_SHARE:
                filer.forget(mail, target)
                filer.learn(mail, true_folder)
    return AutoFilingResults.from_counts(filed_count, auto_filed_count, mistake_count)
