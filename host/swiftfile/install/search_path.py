"""Adds the installation directory to the user's PATH on Windows, or removes it.

The Windows installer runs `python -m swiftfile.install.search_path add|remove`, which prints
"changed" if it modified the registry.
"""

import ntpath
import sys
from pathlib import Path


def add_path_entry(path_value: str, directory: str) -> str:
    """Return the PATH value `path_value` with `directory` appended, unless it is present."""
    is_present = remove_path_entry(path_value, directory) != path_value
    if is_present:
        return path_value
    return f"{path_value};{directory}" if path_value else directory


def remove_path_entry(path_value: str, directory: str) -> str:
    """Return the PATH value `path_value` without `directory`. Other entries are unchanged."""
    target = _normalize_entry(directory)
    return ";".join(entry for entry in path_value.split(";") if _normalize_entry(entry) != target)


def _normalize_entry(entry: str) -> str:
    return ntpath.normcase(ntpath.expandvars(entry)).rstrip("\\")


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    update_path = {"add": add_path_entry, "remove": remove_path_entry}[sys.argv[1]]
    install_directory = str(Path(sys.prefix).parent)
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            old_value, value_type = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            old_value, value_type = "", winreg.REG_EXPAND_SZ
        new_value = update_path(old_value, install_directory)
        if new_value != old_value:
            winreg.SetValueEx(key, "Path", 0, value_type, new_value)
            print("changed", end="")
