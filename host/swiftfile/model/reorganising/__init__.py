"""Finds filed mail that belongs in another folder."""
