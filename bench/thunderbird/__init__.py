"""Benchmarks of speed and memory in real Thunderbird, on synthetic mail.

Most compare two instances with the same mail: `swiftfile` has the add-on, and `baseline` has an
add-on that does nothing.
"""
