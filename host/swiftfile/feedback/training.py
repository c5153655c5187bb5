"""Applies a policy's decision to a tagger."""

from collections.abc import Iterable
from typing import Protocol

from swiftfile.feedback.policies import Decision


class TagLearner[MailT](Protocol):
    """The methods of `Tagger` that a decision needs."""

    def learn(self, mail: MailT, tags: Iterable[str], *, implicit: bool = False) -> None: ...
    def confirm(self, mail: MailT, tags: Iterable[str]) -> None: ...
    def correct(self, mail: MailT, tag: str, present: bool) -> None: ...


def apply_decision[MailT](
    tagger: TagLearner[MailT], mail: MailT, decision: Decision | None, *, trusted: bool = False
) -> None:
    """Make `decision` the training example of `mail`. A repeated call has no effect.

    `trusted` skips the tagger's implicit-feedback budget, for a decision that it accepted earlier.
    """
    if decision is None:
        return
    if decision.confirmed is None:
        for tag, is_present in decision.corrections.items():
            tagger.correct(mail, tag, is_present)
    elif decision.corrections:
        # A user who corrected one tag has seen the others, so this is explicit feedback.
        tagger.learn(mail, decision.confirmed)
    elif trusted:
        tagger.confirm(mail, decision.confirmed)
    else:
        tagger.learn(mail, decision.confirmed, implicit=True)
