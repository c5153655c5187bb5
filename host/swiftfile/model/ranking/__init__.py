"""Ranks folders, the Trash and the archive by their features."""
