"""One installed or unpacked copy of each bundle, for the checks that do not modify it."""

from contextlib import ExitStack

import pytest
from systems import UnpackedBundle, WinePrefix

from release import lock, tools


@pytest.fixture(scope="session", autouse=True)
def pinned_tools():
    tools.install_tools(lock.read_lock())


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    """A function that returns the bundle for a target name."""
    bundles = {}
    with ExitStack() as stack:

        def get_bundle(target):
            if target not in bundles:
                directory = tmp_path_factory.mktemp(target)
                if target.startswith("windows"):
                    bundles[target] = stack.enter_context(WinePrefix(directory))
                    bundles[target].install()
                else:
                    bundles[target] = UnpackedBundle(target, directory)
            return bundles[target]

        yield get_bundle
