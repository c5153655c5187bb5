"""Runs one target under libFuzzer: `python -m fuzz.worker TARGET [OPTION...] CORPUS`."""

import sys

import atheris

with atheris.instrument_imports(include=["swiftfile"]):
    from fuzz.targets import TARGETS

atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[sys.argv[1]].check)
atheris.Fuzz()
