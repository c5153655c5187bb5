"""Checks the preference that makes Thunderbird start hosts through xdg-desktop-portal.

A Snap needs the portal. A Flatpak must not use it: with the preference set, Thunderbird never
starts a host itself, even if no portal exists.
"""

from swiftfile.install.profiles import SNAP, Profile

PORTAL_PREF = "widget.use-xdg-desktop-portal.native-messaging"
RESET_INSTRUCTIONS = (
    f"In Settings, General, Config Editor, reset {PORTAL_PREF}, and restart Thunderbird."
)
SNAP_INSTRUCTIONS = "When the desktop asks whether Thunderbird may start SwiftFile, allow it."


def is_misconfigured(profile: Profile) -> bool:
    """Return whether the user has set PORTAL_PREF to a value that prevents starting the host."""
    value = profile.read_integer_pref(PORTAL_PREF)
    if profile.sandbox == SNAP:
        return value == 0
    return bool(profile.flatpak_id and value)
