"""The methods of `Thunderbird` that install and inspect the add-on and its host."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from harness.application import Application
from harness.locations import ADDON_ID, CHECKOUT, EXTENSION, HOST
from harness.page import Page
from harness.waiting import TIMEOUT, wait_until

# Console errors with these texts are not faults of the add-on.
_IGNORED_ERRORS = (
    # A page was closed while it waited for a reply.
    "after context unloaded",
    # A popup was closed while it loaded: Mozilla's bug 1749116.
    "FrameData missing",
    # An API call arrived while one of Thunderbird's alerts was open.
    "pre-existing callContextData",
)


class AddonDriver(Application):
    data_directory: Path
    """The host's data directory."""
    _facade_names: tuple[str, ...] = ()

    @property
    def background(self) -> Page:
        """The add-on's background page."""
        return Page(self.run_in_chrome, "getBackgroundBrowser()")

    def install_addon(self, source: Path = EXTENSION) -> None:
        """Install the add-on in the directory `source` permanently, so it survives a restart."""
        archive = shutil.make_archive(str(self.root / "addon"), "zip", source)
        self.run_in_chrome(
            """
            const file = await IOUtils.getFile(path);
            const install = await AddonManager.getInstallForFile(file, "application/x-xpinstall");
            if (install.error) throw new Error(`the add-on is not valid: ${install.error}`);
            await install.install();
            """,
            path=str(Path(archive).replace(self.root / "swiftfile.xpi")),
        )
        self.wait_for_addon()

    def wait_for_addon(self) -> None:
        """Wait until the background page has loaded."""
        self.run_in_chrome("await waitUntil(getBackgroundBrowser)")
        is_loaded = "return document.readyState === 'complete' && document.URL !== 'about:blank'"
        wait_until(lambda: self.background.run_privileged_script(is_loaded), "the background page")
        self._facade_names = ()

    def restart(self) -> None:
        """Quit if Thunderbird is running, start it, and wait for the add-on if it is enabled."""
        if self.is_running:
            self.quit()
        self.start()
        is_active = "return (await AddonManager.getAddonByID(id))?.isActive"
        if self.run_in_chrome(is_active, id=ADDON_ID):
            self.wait_for_addon()

    def evaluate_in_addon(self, expression: str, **arguments: Any) -> Any:
        """Evaluate and await `expression` in the background page.

        `arguments` and the functions of extension/background/facade.js are in scope.
        """
        if not self._facade_names:
            self._facade_names = tuple(self.background.run_script("return Object.keys(swiftfile)"))
        names = ", ".join(name for name in self._facade_names if name not in arguments)
        body = f"const {{{names}}} = swiftfile; return await ({expression});"
        return self.background.run_script(body, **arguments)

    def wait_until_idle(self) -> None:
        """Wait until the host has received every change so far, and the scan has no work."""
        self.evaluate_in_addon("waitUntilSynced()")

    def wait_for_scan(self, timeout: float = TIMEOUT) -> dict[str, Any]:
        """Wait until the first scan has finished, and return the sync status."""
        wait_until(
            lambda: not self.evaluate_in_addon("getSyncStatus().scanning"), "the scan", timeout
        )
        self.wait_until_idle()
        return dict(self.evaluate_in_addon("getSyncStatus()"))

    def wait_for_body_downloads(self, timeout: float = TIMEOUT) -> None:
        """Wait until the bodies that sync downloads after its scan have been learned."""
        has_pending_bodies = """
            messenger.folders.query({ isRoot: false })
              .then((folders) => folders.some(({ id }) => hasPendingBodies(id)))
        """
        wait_until(lambda: not self.evaluate_in_addon(has_pending_bodies), "the downloads", timeout)
        self.wait_until_idle()

    def get_page(self, url_substring: str) -> Page:
        """Return the add-on's newest page or popup whose URL contains `url_substring`."""
        return Page(self.run_in_chrome, f"findAddonPage({json.dumps(url_substring)})")

    def open_page(self, path: str) -> Page:
        """Open a page of the add-on, such as "pages/settings/settings.html", in a tab."""
        self.background.run_script("await messenger.tabs.create({ url: `/${path}` })", path=path)
        return self.get_page(path).wait_until_loaded()

    def get_errors(self) -> list[str]:
        """Return the add-on's uncaught errors and the host's stderr since Thunderbird started."""
        messages: list[str] = self.run_in_chrome(
            """
            const isWarning = (entry) => entry instanceof Ci.nsIScriptError && entry.flags;
            return Services.console.getMessageArray()
              .filter((entry) => !isWarning(entry))
              .map((entry) => entry.message)
              .filter((message) => /moz-extension:|output from native app/.test(message));
            """
        )
        return [
            message
            for message in messages
            if not any(ignored in message for ignored in _IGNORED_ERRORS)
        ]

    def register_host(self, program: Path | None = HOST) -> None:
        """Register `program` as the host from its next start on. None removes the registration."""
        manifest_file = self.home / ".mozilla/native-messaging-hosts/swiftfile.json"
        manifest_file.parent.mkdir(parents=True, exist_ok=True)
        manifest_file.unlink(missing_ok=True)
        if program:
            template = json.loads((CHECKOUT / "manifests/swiftfile.json").read_text())
            manifest_file.write_text(json.dumps(template | {"path": str(program)}))

    def find_host_process(self) -> psutil.Process | None:
        for child in self.list_child_processes():
            with suppress(psutil.NoSuchProcess):
                # Thunderbird passes the path of the manifest as an argument.
                if any(argument.endswith("/swiftfile.json") for argument in child.cmdline()):
                    return child
        return None

    def kill_host(self) -> int:
        """Wait until the host is running, kill it, and return its process id."""
        host = wait_until(self.find_host_process, "the host process")
        host.kill()
        wait_until(lambda: not host.is_running(), "the host to exit")
        return host.pid

    def get_store_directory(self) -> Path:
        """Return the directory of this profile's store, once the host has created it."""
        return wait_until(lambda: next(self.data_directory.glob("profiles/*"), None), "the store")
