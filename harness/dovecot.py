"""A real IMAP server on loopback, run from Debian's unpacked packages."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any, Self

import psutil

from harness.imap import ImapUser
from harness.locations import DOVECOT
from harness.server_user import PASSWORD
from harness.waiting import wait_until

_CONFIG_DIRECTORY = Path(__file__).with_name("dovecot-config")
_QUOTA_SETTING_BY_VERSION = {"2.3": "quota_rule=*:storage", "2.4": "quota_storage_size"}


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _copy_programs(root: Path) -> None:
    """Copy Dovecot to `root`, and patch its compiled-in paths, which no setting overrides.

    A patched path must have the length of the original, so `root` and the names below it are short.
    """
    patched_paths = {"/usr/lib/dovecot": f"{root}/lb", "/usr/bin/doveconf": f"{root}/cnf"}
    assert all(len(old) == len(new) for old, new in patched_paths.items())

    def copy_and_patch(source: str, target: str) -> None:
        program = Path(source).read_bytes()
        for old, new in patched_paths.items():
            program = program.replace(old.encode(), new.encode())
        Path(target).write_bytes(program)
        Path(target).chmod(0o755)

    # Sieve's settings are in the core package, but the library that they need is not.
    ignore_sieve = shutil.ignore_patterns("*pigeonhole*")
    shutil.copytree(
        DOVECOT / "usr/lib/dovecot",
        root / "lb",
        symlinks=True,
        ignore=ignore_sieve,
        copy_function=copy_and_patch,
    )
    copy_and_patch(f"{DOVECOT}/usr/bin/doveconf", f"{root}/cnf")
    copy_and_patch(f"{DOVECOT}/usr/sbin/dovecot", f"{root}/dovecot")


class Dovecot:
    """A running server with quotas and ACLs. `config` is appended to its configuration."""

    def __init__(self, config: str = "") -> None:
        if not DOVECOT.is_dir():
            raise FileNotFoundError("Dovecot is missing: `./build.sh test` unpacks it")
        self.port = find_free_port()
        self._quotas: dict[str, int] = {}
        self._process: subprocess.Popen[bytes] | None = None
        # Dovecot refuses to handle mail as root, and "nobody" may be unable to read the checkout.
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.root = Path(tempfile.mkdtemp(prefix="", dir="/tmp"))
        _copy_programs(self.root)
        os.chown(self.root, self._owner.pw_uid, self._owner.pw_gid)
        self._version = subprocess.check_output([self.root / "dovecot", "--version"], text=True)[:3]
        config_files = (_CONFIG_DIRECTORY / f"{name}.conf" for name in (self._version, "common"))
        template = Template("".join(file.read_text() for file in config_files))
        settings = template.substitute(
            root=self.root,
            port=self.port,
            user=self._owner.pw_name,
            group=grp.getgrgid(self._owner.pw_gid).gr_name,
            password=PASSWORD,
        )
        (self.root / "dovecot.conf").write_text(settings + config)
        self._write_quotas()
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_user(self, name: str) -> ImapUser:
        """Return the mailbox of `name` (lower case). Dovecot creates it at the first login."""
        return ImapUser(name, self.port)

    def start(self) -> None:
        """Start the server. After `stop`, it has the same port and the same mail."""
        process_owner: dict[str, Any] = {}
        if os.geteuid() == 0:
            process_owner = {
                "user": self._owner.pw_uid,
                "group": self._owner.pw_gid,
                "extra_groups": [],
            }
        log_offset = len(self.read_log())
        process = self._process = subprocess.Popen(
            [self.root / "dovecot", "-F", "-c", self.root / "dovecot.conf"],
            env={},
            cwd=self.root,
            **process_owner,
        )

        def is_ready() -> bool:
            if process.poll() is not None or "Fatal" in self.read_log()[log_offset:]:
                raise RuntimeError(f"Dovecot stopped:\n{self.read_log()}")
            address = ("127.0.0.1", self.port)
            with suppress(OSError), socket.create_connection(address, timeout=5) as connection:
                return connection.recv(4) == b"* OK"
            return False

        wait_until(is_ready, "Dovecot's greeting")

    def stop(self) -> None:
        """Kill the server without a shutdown, to simulate a crash."""
        if self._process is None:
            return
        is_running = self._process.poll() is None
        children = psutil.Process(self._process.pid).children() if is_running else []
        self._process.kill()
        self._process.wait()
        self._process = None
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        (self.root / "run/master.pid").unlink(missing_ok=True)

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def drop_connections(self) -> int:
        """Abort every client's connection, and return the connection count."""
        assert self._process
        connection_count = 0
        for child in psutil.Process(self._process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if child.name() == "imap":
                    child.kill()
                    connection_count += 1
        return connection_count

    def set_quota(self, user: ImapUser, kilobytes: int) -> None:
        """Limit the user's mailbox; 0 removes the limit. Open connections are dropped."""
        self._quotas[user.name] = kilobytes
        self._write_quotas()
        wait_until(lambda: user.get_quota() == kilobytes, "the quota to apply")
        self.drop_connections()

    def read_log(self) -> str:
        log_file = self.root / "log"
        return log_file.read_text() if log_file.exists() else ""

    def _write_quotas(self) -> None:
        mail_directory = self.root / "mail"
        setting = _QUOTA_SETTING_BY_VERSION[self._version]
        (self.root / "quotas").write_text(
            "".join(
                f"{name}:::::{mail_directory / name}::userdb_{setting}={kilobytes}K\n"
                for name, kilobytes in self._quotas.items()
            )
        )
