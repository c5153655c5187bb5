from collections.abc import Sequence

from swiftfile.model.features.extractor import FeatureExtractor, Recency
from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.network import Network
from swiftfile.model.ranking.calibrator import Calibrator
from swiftfile.model.text.document import Document
from swiftfile.outcomes import Suggestion

type _Residuals = Sequence[Sequence[int]]

class Ranker:
    def __init__(
        self, network: Network, own_addresses: OwnAddresses, calibrator: Calibrator | None
    ) -> None: ...
    @property
    def extractor(self) -> FeatureExtractor: ...
    @property
    def network(self) -> Network: ...
    @property
    def calibrator(self) -> Calibrator: ...
    def set_label_path(self, label: int, path: str | None) -> None: ...
    def invalidate_cache(self) -> None: ...
    def compute_residuals(
        self, document: Document, label: int
    ) -> tuple[_Residuals, _Residuals]: ...
    def train_network(self, entry: int, document: Document, label: int) -> int: ...
    def add(
        self,
        entry: int,
        document: Document,
        label: int,
        recency: Recency,
        residuals: _Residuals,
        weight_deltas: _Residuals,
    ) -> int: ...
    def remove(
        self, entry: int, document: Document, label: int, weight_deltas: _Residuals
    ) -> None: ...
    def exclude_entry(
        self, entry: int, document: Document, label: int, weight_deltas: _Residuals
    ) -> None: ...
    def restore_excluded(
        self, document: Document, label: int, weight_deltas: _Residuals
    ) -> None: ...
    def adopt_ordered_state(self, replayed: Ranker) -> None: ...
    def compute_rank(self, document: Document, label: int) -> int: ...
    def rank(
        self,
        document: Document,
        count: int,
        allowed_labels: list[int] | None,
        names: dict[int, str],
    ) -> tuple[list[Suggestion], int, float]: ...
    def rank_pending(
        self, document: Document, allowed_labels: list[int] | None, names: dict[int, str]
    ) -> list[tuple[str, float, float]]: ...
    def compute_contributions(
        self, document: Document, label: int, feature_groups: list[list[int]]
    ) -> list[float]: ...
