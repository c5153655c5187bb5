"""Writes the preferences of a temporary Thunderbird profile."""

import json
from collections.abc import Sequence
from pathlib import Path

from harness.messages import ME
from harness.server_user import Prefs, ServerUser

LOCAL_FOLDERS = "Mail/Local Folders"

# These disable prompts, notifications and background work.
_NONINTERACTIVE_PREFS: Prefs = {
    "app.update.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "mail.biff.play_sound": False,
    "mail.biff.show_alert": False,
    "mail.inappnotifications.enabled": False,
    "mail.provider.suppress_dialog_on_startup": True,
    "mail.purge.ask": False,
    "mail.rights.version": 1,
    "mail.shell.checkDefaultClient": False,
    "mail.spam.manualMark": False,
    "mailnews.database.global.indexer.enabled": False,
    "mailnews.start_page.enabled": False,
    # Only loopback can be reached, so no test and no demo connects to the internet.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.manage-offline-status": False,
    "offline.autoDetect": False,
    "offline.download.download_messages": 2,
    "offline.send.unsent_messages": 2,
}
_AUTOMATION_PREFS: Prefs = {
    "browser.dom.window.dump.enabled": True,
    "devtools.console.stdout.chrome": True,
    "devtools.console.stdout.content": True,
    "ui.prefersReducedMotion": 1,
}


def _build_account_prefs(users: Sequence[ServerUser]) -> Prefs:
    """Local Folders is account1, and the accounts of `users` follow in order."""
    servers: list[Prefs] = [
        {
            "type": "none",
            "hostname": "Local Folders",
            "name": "Local Folders",
            "userName": "nobody",
            "directory-rel": f"[ProfD]{LOCAL_FOLDERS}",
        }
    ]
    servers += [
        {
            "type": user.SERVER_TYPE,
            "hostname": "127.0.0.1",
            "name": user.name,
            "userName": user.name,
            "authMethod": 3,
            "check_new_mail": False,
            "login_at_startup": False,
            **user.get_server_prefs(),
        }
        for user in users
    ]
    prefs: dict[str, str | int | bool] = {
        "mail.accountmanager.accounts": ",".join(
            f"account{index + 1}" for index in range(len(servers))
        ),
        "mail.accountmanager.defaultaccount": f"account{2 if users else 1}",
        "mail.accountmanager.localfoldersserver": "server1",
    }
    for number, server in enumerate(servers, 1):
        prefs |= {f"mail.server.server{number}.{name}": value for name, value in server.items()}
        prefs |= {
            f"mail.account.account{number}.server": f"server{number}",
            f"mail.account.account{number}.identities": f"id{number}",
            f"mail.identity.id{number}.useremail": f"{server['name']}@example.org"
            if number > 1
            else ME,
            f"mail.identity.id{number}.valid": True,
        }
    return prefs


def write_prefs(profile: Path, users: Sequence[ServerUser], extra_prefs: Prefs) -> None:
    """Write prefs.js, not user.js, so that later changes survive a restart."""
    prefs = {
        **_NONINTERACTIVE_PREFS,
        **_AUTOMATION_PREFS,
        **_build_account_prefs(users),
        **extra_prefs,
    }
    (profile / "prefs.js").write_text(
        "".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in prefs.items()
        )
    )
