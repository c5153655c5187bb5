"""Compares the suggestions that the bar shows in Thunderbird with those of the Python API."""
