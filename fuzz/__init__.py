"""Coverage-guided fuzzing of the compiled code and the store's loader, under sanitizers."""
