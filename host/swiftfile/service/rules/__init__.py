"""The auto-filing rules: which of them applies to a message, and how each has done."""
