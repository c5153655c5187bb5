"""The baseline of Segal and Kephart: suggest the largest folders, whatever the message."""

from collections import Counter

from swiftfile import Suggestion


class MostUsedBaseline:
    """A `FolderLearner` that ranks folders by message count. Ties keep their previous order."""

    def __init__(self) -> None:
        self._folder_sizes: Counter[str] = Counter()
        self._total_size = 0
        self._ranking: list[str] = []
        self._index_by_folder: dict[str, int] = {}
        """Each folder's index in `_ranking`."""

    def suggest(self, mail: object, count: int) -> list[Suggestion]:
        return [
            Suggestion(folder, self._folder_sizes[folder] / self._total_size)
            for folder in self._ranking[:count]
        ]

    def learn(self, mail: object, folder: str, *, chosen: bool = True) -> None:
        self._folder_sizes[folder] += 1
        self._total_size += 1
        if folder not in self._index_by_folder:
            self._index_by_folder[folder] = len(self._ranking)
            self._ranking.append(folder)
        self._restore_order(folder)

    def _restore_order(self, folder: str) -> None:
        """Move `folder` ahead of all smaller folders, as one step of an insertion sort.

        A full sort for each message would take longer than the ranker under test.
        """
        index = self._index_by_folder[folder]
        while index > 0:
            previous_folder = self._ranking[index - 1]
            if self._folder_sizes[previous_folder] >= self._folder_sizes[folder]:
                break
            self._ranking[index] = previous_folder
            self._index_by_folder[previous_folder] = index
            index -= 1
        self._ranking[index] = folder
        self._index_by_folder[folder] = index
