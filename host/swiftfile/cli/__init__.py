"""The `swiftfile` command line. `main` dispatches to the module that is named after the command.

A command module's `add_parser(subparsers)` declares the command and sets the default `run`, a
function that takes the parsed arguments and returns an exit status, or None for success.
Every command module is imported at startup, so slow imports are inside the functions that use them.
"""
