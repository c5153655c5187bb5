"""Starts and stops the Thunderbird process, and runs scripts in it through Marionette."""

import base64
import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import psutil
from marionette_driver.errors import JavascriptException, MarionetteException
from marionette_driver.marionette import Marionette

from harness.locations import ADDON_ID, find_thunderbird_binary
from harness.page import ScriptError, build_call_expression
from harness.waiting import wait_until

Screen = Literal["headless", "xvfb", "desktop"]
"""Where Thunderbird draws: nowhere, on a virtual X display, or on the user's display."""

_SCRIPT_DIRECTORY = Path(__file__).parent
_SCRIPT_TIMEOUT = 120
_PROCESS_TIMEOUT = 90
_CHILD_EXIT_TIMEOUT = 10
# Environment variables with these prefixes point into the user's real home directory.
_EXCLUDED_VARIABLES = ("XDG_CACHE_", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_", "SWIFTFILE_")


class Application:
    """One Thunderbird process, whose home directory, profile and log file are below `root`."""

    def __init__(self, root: Path, screen: Screen, environment: Mapping[str, str]) -> None:
        self.root = root
        self.home = root / "home"
        self.profile = root / "profile"
        self.log_file = root / "thunderbird.log"
        for directory in self.home, self.profile:
            directory.mkdir(parents=True, exist_ok=True)
        self.environment = _build_isolated_environment(self.home) | dict(environment)
        """The environment of Thunderbird and of the host. xdotool needs its DISPLAY."""
        self._screen = screen
        self._xvfb: subprocess.Popen[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._script_prelude = ""

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Start Thunderbird, and wait for its main window."""
        if self._screen == "xvfb" and self._xvfb is None:
            self._start_xvfb()
        port_file = self.profile / "MarionetteActivePort"
        port_file.unlink(missing_ok=True)
        # Marionette saves its port as a preference, and that port may be in use at the next start.
        (self.profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
        command = [str(find_thunderbird_binary()), "--profile", str(self.profile), "--no-remote"]
        command += ["--marionette", "--remote-allow-system-access"]
        if self._screen == "headless":
            command.append("--headless")
        with self.log_file.open("ab") as log:
            self._process = subprocess.Popen(
                command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

        def read_port() -> str:
            if not self.is_running:
                raise RuntimeError(f"Thunderbird exited at startup:\n{self.log_file.read_text()}")
            return port_file.read_text() if port_file.exists() else ""

        port = wait_until(read_port, "Marionette's port", _PROCESS_TIMEOUT)
        self.marionette = Marionette(port=int(port))
        self.marionette.start_session({"unhandledPromptBehavior": "ignore"})
        self.marionette.set_context("chrome")
        self.marionette.timeout.script = _SCRIPT_TIMEOUT
        self._load_chrome_helpers()
        if self._screen != "desktop":
            self.run_in_chrome("acceptAlerts()")
        self.run_in_chrome(
            """
            await waitUntil(() => window.gMailInit.delayedStartupFinished);
            await waitUntil(() =>
              getAbout3Pane().folderPane?.isInitialized ?? getAbout3Pane().folderTree);
            """
        )

    def _start_xvfb(self) -> None:
        self._xvfb = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._xvfb.stdout
        with self._xvfb.stdout as output:
            self.environment["DISPLAY"] = f":{int(output.readline())}"
        self.environment.pop("WAYLAND_DISPLAY", None)

    def _load_chrome_helpers(self) -> None:
        """Run chrome.js, and bring its functions into the scope of every later script."""
        frame_script = base64.b64encode((_SCRIPT_DIRECTORY / "frame.js").read_bytes()).decode()
        self._script_prelude = ""
        self.run_in_chrome(
            (_SCRIPT_DIRECTORY / "chrome.js").read_text(),
            addonId=ADDON_ID,
            frameScriptUrl=f"data:text/javascript;base64,{frame_script}",
        )
        names = ", ".join(self.run_in_chrome("return Object.keys(window.harness)"))
        self._script_prelude = f"const {{{names}}} = window.harness;"

    def run_in_chrome(self, body: str, **arguments: Any) -> Any:
        """Run `body` as an async function in the main window, and return its result.

        `arguments` and the functions of chrome.js are in scope. An exception in the script is
        raised as ScriptError.
        """
        script = f"{self._script_prelude} return {build_call_expression(body, arguments)}"
        try:
            result = self.marionette.execute_script(script, sandbox="system", new_sandbox=False)
        except JavascriptException as error:
            raise ScriptError(error.message) from None
        return json.loads(result)

    def list_child_processes(self) -> list[psutil.Process]:
        if self._process is None or not self.is_running:
            return []
        return psutil.Process(self._process.pid).children()

    def quit(self) -> None:
        """Shut Thunderbird down normally, and wait until it and the host have exited."""
        assert self._process
        children = self.list_child_processes()
        with suppress(OSError, MarionetteException):
            self.marionette._send_message("Marionette:Quit", {"flags": ["eForceQuit"]})
        self._process.wait(_PROCESS_TIMEOUT)
        self._clean_up_after_exit(children, timeout=_CHILD_EXIT_TIMEOUT)

    def kill(self) -> None:
        """Kill Thunderbird and the host, so that neither can save any state."""
        if self._process:
            children = self.list_child_processes()
            self._process.kill()
            self._process.wait()
            self._clean_up_after_exit(children, timeout=0)

    def wait_for_exit(self) -> None:
        """Disconnect Marionette, and wait until the user closes Thunderbird."""
        assert self._process
        self.marionette.delete_session()
        self._process.wait()

    def _clean_up_after_exit(self, children: list[psutil.Process], timeout: float) -> None:
        """Kill the `children` that still run after `timeout` seconds, and drop the session."""
        with suppress(TimeoutError):
            wait_until(lambda: not any(map(_is_alive, children)), timeout=timeout)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        if hasattr(self, "marionette"):
            self.marionette.delete_session(send_request=False)
        self._process = None

    def close(self) -> None:
        self.kill()
        if self._xvfb:
            self._xvfb.terminate()
            self._xvfb.wait()
            self._xvfb = None


def _build_isolated_environment(home: Path) -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_EXCLUDED_VARIABLES)
    }
    # X11 would look for its authority file in the new HOME, which has none.
    environment.setdefault("XAUTHORITY", str(Path.home() / ".Xauthority"))
    return environment | {"HOME": str(home), "MOZ_CRASHREPORTER_DISABLE": "1"}


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
