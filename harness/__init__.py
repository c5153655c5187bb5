"""Drives real Thunderbird and Dovecot for the tests, the benchmarks and the demo."""
