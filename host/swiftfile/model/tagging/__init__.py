"""Predicts tags from the same features that rank folders."""
