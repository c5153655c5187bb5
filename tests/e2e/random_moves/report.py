"""The counts, violations and timeline of a run."""

import time
from collections import Counter


class Report:
    def __init__(self):
        self.counts = Counter()
        self.violations = []
        self._start_time = time.monotonic()

    @property
    def operation_count(self):
        return self.counts["filings"] + self.counts["undos"]

    def log_event(self, text):
        """pytest shows the timeline after a failure, or with `-s` while the test runs."""
        clock_time = time.strftime("%H:%M:%S")
        print(f"{clock_time} {time.monotonic() - self._start_time:7.2f} {text}", flush=True)

    def add_violation(self, description, **evidence):
        """The text of `description` up to its first colon is the category that is counted."""
        self.counts[f"violation: {description.partition(':')[0]}"] += 1
        details = "".join(f"\n    {name}: {value}" for name, value in evidence.items())
        self.violations.append(description + details)
        self.log_event(f"VIOLATION {description}{details}")

    def log_counts(self):
        self.log_event(f"counts: {dict(sorted(self.counts.items()))}")
