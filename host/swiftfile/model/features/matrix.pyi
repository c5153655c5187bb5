FEATURE_INDEXES: dict[str, int]
FEATURE_NAMES: tuple[str, ...]
