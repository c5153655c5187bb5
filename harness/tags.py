"""Defines tags in a Thunderbird profile."""

from collections.abc import Mapping
from itertools import cycle

from harness.server_user import Prefs

_COLORS = ("#C62828", "#1565C0", "#2E7D32", "#6A1B9A", "#EF6C00", "#00838F", "#5D4037", "#AD1457")


def build_tag_prefs(names_by_key: Mapping[str, str]) -> Prefs:
    """Return the preferences that define these tags, each with a color."""
    prefs = {}
    for (key, name), color in zip(names_by_key.items(), cycle(_COLORS)):
        prefs[f"mailnews.tags.{key}.tag"] = name
        prefs[f"mailnews.tags.{key}.color"] = color
    return prefs
