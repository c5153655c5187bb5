"""Formats the errors that occur while reading mail, for display to the user."""

from pathlib import Path


def format_read_error(error: Exception) -> str:
    """Return `error` as a sentence. For an OSError, name the file and omit the errno."""
    if not isinstance(error, OSError) or not error.filename:
        return str(error)
    if not isinstance(error, FileNotFoundError):
        return f"{error.filename} cannot be read: {str(error.strerror).lower()}."
    if Path(error.filename).is_symlink():
        return f"{error.filename} is a link to nothing."
    return f"{error.filename} does not exist."
