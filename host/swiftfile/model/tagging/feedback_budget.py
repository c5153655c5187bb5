"""Limits implicit feedback to users who are known to look at suggested tags.

Input: the user's responses to suggested tags, and the implicit confirmations since. Output: whether
another implicit confirmation is accepted.

In the paper, predicted tags were set on the message, so leaving them was a decision. Chips are only
suggestions. If a user ignores them, every prediction would be confirmed and cause more of its kind.
"""

from bisect import bisect, insort

CONFIRMATIONS_PER_RESPONSE = 3
MAX_CONFIRMATIONS = 50


class FeedbackBudget:
    """Examples are identified by their entries, which increase with time."""

    def __init__(self) -> None:
        self._responses: list[int] = []
        self._confirmations: list[int] = []

    def add_response(self, entry: int) -> None:
        """Record that the user accepted or rejected a suggested tag."""
        insort(self._responses, entry)

    def add_confirmation(self, entry: int) -> None:
        """Record that a suggested tag was confirmed implicitly."""
        insort(self._confirmations, entry)

    def remove(self, entry: int) -> None:
        for entries in (self._responses, self._confirmations):
            index = bisect(entries, entry) - 1
            if index >= 0 and entries[index] == entry:
                del entries[index]

    def allows_confirmation(self, *, has_tags: bool) -> bool:
        """Each response raises the number of confirmations that may follow the latest response.

        A message without tags is confirmed only with the maximum budget. A few untagged examples
        would suggest a user who tags most mail, and tags would spread.
        """
        budget = min(CONFIRMATIONS_PER_RESPONSE * len(self._responses), MAX_CONFIRMATIONS)
        if budget == 0 or (budget < MAX_CONFIRMATIONS and not has_tags):
            return False
        used_count = len(self._confirmations) - bisect(self._confirmations, self._responses[-1])
        return used_count < budget
