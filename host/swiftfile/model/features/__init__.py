"""Computes the features of each label (a folder or a tag) for one message."""
