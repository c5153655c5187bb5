from typing import Any

from swiftfile.model.ranking.expunged import ExpungedCounts
from swiftfile.model.ranking.inbox import InboxIndex

DISPOSITION_NAMES: tuple[str, ...]
CORRECTION_NAMES: tuple[str, ...]
CALIBRATOR_INPUT_NAMES: tuple[str, ...]

class Calibrator:
    def __init__(self, pretrained: dict[str, Any]) -> None: ...
    @property
    def inbox(self) -> InboxIndex: ...
    @property
    def expunged(self) -> ExpungedCounts: ...
    def export_inputs(self) -> tuple[bytes, list[float], list[list[float]]]: ...
