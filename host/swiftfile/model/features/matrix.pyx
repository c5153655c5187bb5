# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""The names of the features in `matrix.pxd`, for the pretrained weights and the reasons."""

FEATURE_INDEXES = {
    name.lower(): <int>index
    for name, index in Feature.__members__.items()
    if index != FEATURE_COUNT
}
FEATURE_NAMES = tuple(FEATURE_INDEXES)
