"""Fits the pretrained weights on public mail."""
