"""Fixtures for tests in real Thunderbird, and the diagnostics that a failing test reports."""

import re
from contextlib import ExitStack

import pytest

from harness.dovecot import Dovecot
from harness.exchange import ExchangeServer
from harness.gmail import GmailServer
from harness.locations import CHECKOUT
from harness.thunderbird import Thunderbird

SCREENSHOT_DIRECTORY = CHECKOUT / "build" / "failures"
IGNORED_LOG_LINE = re.compile("gtk_|GFX1|D-Bus")

_running_instances = []


def _provide_launcher(tmp_path_factory):
    """Yield a function that starts Thunderbird, and then close every instance that it started."""
    with ExitStack() as stack:

        def launch(**options):
            thunderbird = Thunderbird(tmp_path_factory.mktemp("thunderbird"), **options)
            _running_instances.append(stack.enter_context(thunderbird))
            stack.callback(_running_instances.remove, thunderbird)
            return thunderbird

        yield launch


@pytest.fixture
def launch(tmp_path_factory):
    """A function that takes the options of `Thunderbird`, and starts one for this test."""
    yield from _provide_launcher(tmp_path_factory)


@pytest.fixture(scope="module")
def launch_shared(tmp_path_factory):
    """Like `launch`, but the instance runs until the last test of the module has ended."""
    yield from _provide_launcher(tmp_path_factory)


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as server:
        yield server


@pytest.fixture(scope="module")
def gmail():
    with GmailServer() as server:
        yield server


@pytest.fixture(scope="module")
def exchange():
    with ExchangeServer() as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        test_name = re.sub(r"\W+", "-", item.name)
        for index, thunderbird in enumerate(_running_instances):
            screenshot_file = SCREENSHOT_DIRECTORY / f"{test_name}-{index}.png"
            diagnostics = _collect_diagnostics(thunderbird, screenshot_file)
            report.sections.append(("Thunderbird", diagnostics))
    return report


def _collect_diagnostics(thunderbird, screenshot_file):
    """Save a screenshot, and return the last lines of the log and the last console errors."""
    log_lines = thunderbird.log_file.read_text(errors="replace").splitlines()
    lines = [line for line in log_lines if line and not IGNORED_LOG_LINE.search(line)][-30:]
    try:
        lines += ["-- errors of the add-on and the host:", *thunderbird.get_errors()[-40:]]
        lines.append(f"-- screenshot: {thunderbird.save_screenshot(screenshot_file)}")
    except Exception as error:
        lines.append(f"-- Thunderbird does not respond: {error}")
    return "\n".join(lines)
