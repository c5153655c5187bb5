"""The learning algorithms. Nothing in this package does I/O, except to load pretrained weights."""
