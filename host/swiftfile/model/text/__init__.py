"""Converts a parsed message to a `Document` of hashed terms."""
