"""Opens the mailbox that `learn` and `evaluate` read."""

import sys
from pathlib import Path

from swiftfile.cli.arguments import expand_all_wildcards
from swiftfile.errors import MailError
from swiftfile.mailboxes.mailbox import Mailbox
from swiftfile.mailboxes.profile import find_account_directories


def open_mailbox(paths: list[Path], *, allow_latest_profile: bool = True) -> Mailbox:
    """Open the mail under `paths`, or the user's Thunderbird profile if `paths` is empty.

    If there are several profiles, the most recently used one is opened. With
    `allow_latest_profile=False`, MailError is raised instead.
    """
    if paths:
        return Mailbox(*expand_all_wildcards(paths))
    return Mailbox(_find_default_profile(allow_latest_profile))


def _find_default_profile(allow_latest_profile: bool) -> Path:
    from swiftfile.install.profiles import find_profiles

    profiles = [profile for profile in find_profiles() if find_account_directories(profile.path)]
    if not profiles:
        raise MailError("Found no Thunderbird profile with mail. Give the path of a mailbox.")
    if len(profiles) == 1:
        return profiles[0].path
    if not allow_latest_profile:
        paths = ", ".join(str(profile.path) for profile in profiles)
        raise MailError(f"Thunderbird has several profiles. Give the path of one or more: {paths}")
    profiles.sort(key=lambda profile: _get_last_use_time(profile.path), reverse=True)
    latest_profile, *other_profiles = profiles
    paths = ", ".join(str(profile.path) for profile in other_profiles)
    print(f"Taking the {latest_profile}, which was used last. Others: {paths}", file=sys.stderr)
    return latest_profile.path


def _get_last_use_time(profile_directory: Path) -> float:
    """Return the modification time of prefs.js, which Thunderbird writes in every session."""
    prefs_file = profile_directory / "prefs.js"
    return prefs_file.stat().st_mtime if prefs_file.is_file() else 0
