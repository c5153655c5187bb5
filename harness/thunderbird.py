"""Runs real Thunderbird with the add-on and the host of this checkout.

A folder is identified by its path: "Home/Taxes" in Local Folders, or "alice:Work" in the IMAP
account of the user alice. A message is identified by its folder and its subject.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from harness.addon_driver import AddonDriver
from harness.application import Screen
from harness.exchange import ExchangeUser
from harness.imap import ImapUser
from harness.locations import EXTENSION, HOST
from harness.mail_driver import MailDriver
from harness.messages import write_mbox_tree
from harness.profile import LOCAL_FOLDERS, write_prefs
from harness.server_user import PASSWORD, Prefs, ServerUser
from harness.waiting import wait_until
from harness.window_driver import WindowDriver

_PREF_SETTERS = {bool: "setBoolPref", int: "setIntPref", str: "setStringPref"}
# Without these, autosync loads IMAP folders in the background at an unpredictable time.
_NO_AUTOSYNC_PREFS = {
    "mail.server.default.autosync_offline_stores": False,
    "mail.server.default.offline_download": False,
}


class Thunderbird(AddonDriver, MailDriver, WindowDriver):
    """Creates a temporary profile below `root`, and starts Thunderbird on it.

    local: the messages of each local folder. An Inbox always exists.
    imap: the users to create an IMAP account for, on Dovecot or on the Gmail imitation.
    exchange: the users to create an Exchange account for, after the IMAP accounts.
    prefs: preferences that override the defaults of profile.py.
    addon: the directory of the add-on to install, or None.
    host: the program to register as the native-messaging host, or None.
    open_folders: whether to load every folder's message list once, as in a profile that is in use.
        If it is false, autosync is off too.
    keep_welcome_page: whether to leave the add-on's welcome page open.
    environment: additional environment variables.
    """

    def __init__(
        self,
        root: Path,
        *,
        local: Mapping[str, Iterable[bytes]] | None = None,
        imap: Sequence[ImapUser] = (),
        exchange: Sequence[ExchangeUser] = (),
        prefs: Prefs | None = None,
        addon: Path | None = EXTENSION,
        host: Path | None = HOST,
        open_folders: bool = True,
        keep_welcome_page: bool = False,
        screen: Screen = "headless",
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.data_directory = root / "data"
        environment = {"SWIFTFILE_DATA": str(self.data_directory), **(environment or {})}
        super().__init__(root, screen, environment)
        self.local_folders_directory = self.profile / LOCAL_FOLDERS
        write_mbox_tree(self.local_folders_directory, {"Inbox": [], **(local or {})})
        users = [*imap, *exchange]
        default_prefs = {} if open_folders else _NO_AUTOSYNC_PREFS
        write_prefs(self.profile, users, {**default_prefs, **(prefs or {})})
        self.register_host(host)
        try:
            self.start()
            self.resize_window(1280, 800)
            self._save_passwords(users)
            self.refresh_folders(open_folders=open_folders)
            if addon:
                self.install_addon(addon)
            if addon == EXTENSION and not keep_welcome_page:
                wait_until(self.get_page("?welcome").is_open, "the welcome page")
                self.run_in_chrome("tabmail.closeOtherTabs(0)")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def press_shortcut(self, command_name: str) -> None:
        """Press the shortcut of one of the add-on's commands, such as "file-1"."""
        commands = self.background.run_script("return messenger.commands.getAll()")
        shortcuts = {command["name"]: command["shortcut"] for command in commands}
        self.press_keys(shortcuts[command_name])

    def set_prefs(self, prefs: Prefs) -> None:
        for name, value in prefs.items():
            setter = _PREF_SETTERS[value.__class__]
            self.run_in_chrome(f"Services.prefs.{setter}(name, value)", name=name, value=value)

    def _save_passwords(self, users: Sequence[ServerUser]) -> None:
        self.run_in_chrome(
            """
            for (const [origin, name] of logins) {
              const login = Cc["@mozilla.org/login-manager/loginInfo;1"]
                .createInstance(Ci.nsILoginInfo);
              login.init(origin, null, origin, name, password, "", "");
              await Services.logins.addLoginAsync(login);
            }
            """,
            logins=sorted({(f"{user.SERVER_TYPE}://127.0.0.1", user.name) for user in users}),
            password=PASSWORD,
        )
