"""A pytest plugin. Wine 8 crashes in CopyFile2, and shutil has a fallback for its absence."""

import _winapi

del _winapi.CopyFile2
