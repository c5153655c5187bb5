"""lock.json: the version and checksum of every tool, and of every package in a bundle."""

import json
import tomllib
from typing import TypedDict

from release import CHECKOUT, RELEASE_DIRECTORY, ReleaseError

LOCK_FILE = RELEASE_DIRECTORY / "lock.json"

Pins = dict[str, str]
"""The SHA-256 of each package, by the exact specification that its registry's client takes."""


class Packages(TypedDict):
    conda: Pins
    pypi: Pins


class Requirements(TypedDict):
    build: list[str]
    run: list[str]


class Lock(TypedDict):
    requirements: Requirements
    """The requirements in pyproject.toml when the lock was generated."""
    tools: Packages
    debian: Pins
    targets: dict[str, Packages]


def read_requirements() -> Requirements:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    return {
        "build": sorted(project["build-system"]["requires"]),
        "run": sorted(project["project"]["dependencies"]),
    }


def read_lock() -> Lock:
    lock: Lock = json.loads(LOCK_FILE.read_bytes())
    if lock["requirements"] != read_requirements():
        raise ReleaseError("the requirements in pyproject.toml have changed; run ./build.sh lock")
    return lock
