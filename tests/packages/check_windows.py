"""The installer and the Windows host, under Wine."""

import json
import shutil
import struct
import sys

import pytest
from synthetic_mail import generate_mail
from systems import INSTALLER, UNINSTALL_KEY, WinePrefix, run_command, write_script

from harness.waiting import wait_until
from release import CHECKOUT, fetch, installer, lock, stage
from release.targets import WINDOWS
from swiftfile import Filer, __version__
from swiftfile.install import ADDON_FILE, ADDON_ID
from swiftfile.install.bundle import BUILD_NAME_FILE
from swiftfile.install.pending_update import RUN_ONCE_KEY
from swiftfile.install.registration import REGISTRY_KEY
from swiftfile.service.protocol import PROTOCOL_VERSION

INITIAL_PATH = r"%USERPROFILE%\bin;" + ";".join(rf"C:\tools\{number:040}" for number in range(40))
_HOLD_OPEN = "import sys; file = open(sys.argv[1]); print(flush=True); sys.stdin.read()"


@pytest.fixture
def windows(tmp_path):
    """A Wine prefix with a Thunderbird profile, and without SwiftFile."""
    with WinePrefix(tmp_path) as system:
        system.profile = system.app_data / "Roaming/Thunderbird/Profiles/x.default"
        system.profile.mkdir(parents=True)
        profiles_ini = "[Profile0]\r\nName=default\r\nIsRelative=1\r\nPath=Profiles/x.default\r\n"
        (system.profile.parent.with_name("profiles.ini")).write_text(profiles_ini)
        addons = [{"id": ADDON_ID, "version": __version__, "active": True}]
        (system.profile / "extensions.json").write_text(json.dumps({"addons": addons}))
        system.store = system.app_data / "Local/swiftfile/profiles/one"
        yield system


@pytest.fixture
def older_setup(bundle, tmp_path):
    """An installer of the same code with the version 0.0.1 and a different XPI."""
    root = shutil.copytree(bundle(WINDOWS.name).root, tmp_path / "older")
    for file in BUILD_NAME_FILE, "swiftfile-host.exe":
        (root / file).unlink()
    package = root / WINDOWS.site_packages / "swiftfile"
    with (package / "__init__.py").open("a") as source:
        source.write('__version__ = "0.0.1"\n')
    next(package.glob("__pycache__/__init__.*")).unlink()
    (package / "install/bundled/swiftfile.xpi").write_bytes(b"an older add-on")
    python = fetch.fetch_conda_packages(
        WINDOWS, lock.read_lock()["targets"][WINDOWS.name]["conda"]
    )["python"]
    installer.write_installer(
        root, python, "0.0.1", stage.assign_build_id(root, "0.0.1"), tmp_path / "older.exe"
    )
    return tmp_path / "older.exe"


def start_host(windows):
    """Locate the host as Thunderbird does, through the manifest that the registry names."""
    manifest = windows.app_data / "Local/swiftfile/swiftfile.json"
    assert windows.read_registry(rf"HKCU\{REGISTRY_KEY}") == windows.convert_path(manifest)
    program = json.loads(manifest.read_bytes())["path"]
    return windows.start_process(program, windows.convert_path(manifest), ADDON_ID)


def send_hello(host):
    hello = json.dumps(
        {"id": 1, "type": "hello", "protocol": PROTOCOL_VERSION, "profile": "one"}
    ).encode()
    host.stdin.write(struct.pack("<I", len(hello)) + hello)
    host.stdin.flush()


def request_version(host):
    send_hello(host)
    (length,) = struct.unpack("<I", host.stdout.read(4))
    return json.loads(host.stdout.read(length))["result"]["version"]


def populate_store(store):
    with Filer(store) as filer:
        for folder, raw in generate_mail(20):
            filer.learn(raw, folder)


def test_install_and_uninstall_through_the_registry_entry(windows):
    windows.run_in_wine("reg", "add", r"HKCU\Environment", "/v", "Path", "/d", INITIAL_PATH, "/f")
    windows.install()
    assert windows.read_registry(UNINSTALL_KEY, "DisplayVersion") == __version__
    path = f"{INITIAL_PATH};{windows.convert_path(windows.install_directory)}"
    assert windows.read_registry(r"HKCU\Environment", "Path") == path
    assert "All is well" in windows.run_swiftfile("doctor")
    populate_store(windows.store)

    uninstaller = windows.install_directory / "uninstall-swiftfile.exe"
    assert (
        windows.read_registry(UNINSTALL_KEY, "UninstallString")
        == f'"{windows.convert_path(uninstaller)}"'
    )
    windows.run_in_wine(uninstaller, "/S")
    wait_until(lambda: not windows.read_registry(UNINSTALL_KEY, "DisplayName"), timeout=300)
    assert not windows.install_directory.exists()
    assert not windows.read_registry(rf"HKCU\{REGISTRY_KEY}")
    assert not (windows.profile / ADDON_FILE).exists()
    assert windows.read_registry(r"HKCU\Environment", "Path") == INITIAL_PATH
    assert (windows.store / Filer.FILE).exists()


def test_uninstall_keeps_unrelated_files_and_erases_data_on_request(windows):
    shared = windows.prefix / "drive_c/Мои программы"
    unrelated_files = [shared / "notes.txt", shared / "swiftfile-ideas/a.txt"]
    for file in unrelated_files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    windows.install(directory=shared)
    assert "Мои программы" in windows.run_swiftfile("doctor")
    populate_store(windows.store)
    windows.uninstall("/ERASE")
    remaining_files = {file for file in shared.rglob("*") if file.is_file()}
    assert remaining_files == {*unrelated_files, shared / "uninstall-swiftfile.exe"}
    assert not windows.store.exists()


def test_an_upgrade_while_thunderbird_runs(windows, older_setup):
    windows.install(older_setup)
    (older_build,) = windows.install_directory.glob("swiftfile-0.0.1-*")
    addon = windows.profile / ADDON_FILE
    populate_store(windows.store)
    # Thunderbird has the host running, and the add-on's file open.
    hold_open_command = older_build / "python.exe", "-c", _HOLD_OPEN, windows.convert_path(addon)
    with start_host(windows) as host, windows.start_process(*hold_open_command) as thunderbird:
        thunderbird.stdout.readline()
        assert request_version(host) == "0.0.1"
        files = set(older_build.rglob("*"))
        windows.install()
        assert windows.run_swiftfile("--version").split() == ["swiftfile", __version__]
        assert (request_version(host), set(older_build.rglob("*"))) == ("0.0.1", files)
        assert addon.read_bytes() == b"an older add-on"
        entry = rf"HKCU\{RUN_ONCE_KEY}", "SwiftFile update of x.default"
        assert "pythonw.exe" in windows.read_registry(*entry)
        windows.uninstall(status=4)
        assert set(older_build.rglob("*")) == files

    wait_until(lambda: not windows.read_registry(*entry), "the add-on's update", timeout=120)
    with start_host(windows) as host:
        assert request_version(host) == __version__
        windows.install()
    assert "knows 20 messages" in windows.run_swiftfile("doctor")
    assert addon.read_bytes() == next(windows.root.rglob("swiftfile.xpi")).read_bytes()
    assert not older_build.exists()


def test_failed_silent_installation_returns_an_error_status(windows):
    (windows.profile.parent.with_name("profiles.ini")).write_text("not an ini file")
    windows.install(status=3)
    assert "profiles.ini cannot be read" in windows.run_swiftfile("install", status=1)
    (windows.prefix / "drive_c/file").touch()
    windows.install(directory=windows.prefix / "drive_c/file/below", status=2)


def test_installer_does_not_request_elevation():
    assert b'requestedExecutionLevel level="asInvoker"' in INSTALLER.read_bytes()


def test_wildcards_closed_pipes_and_non_latin_names(bundle, tmp_path):
    windows = bundle(WINDOWS.name)
    for number, (_, raw) in enumerate(generate_mail(5)):
        (tmp_path / f"{number}.eml").write_bytes(raw)
    store = "--store", windows.convert_path(tmp_path / "store")
    windows.run_swiftfile("learn", *store, "--folder", "Налоги", "*.eml", cwd=tmp_path)
    assert windows.run_swiftfile("suggest", *store, "?.eml", cwd=tmp_path).count("Налоги\t") == 5
    assert "Nothing matches" in windows.run_swiftfile("suggest", *store, "*.none", status=1)

    command = (
        windows.install_directory / "swiftfile.exe",
        "suggest",
        *store,
        windows.convert_path(tmp_path / "*.eml"),
    )
    with windows.start_process(*command) as suggest:
        suggest.stdout.close()
        assert (suggest.stderr.read(), suggest.wait()) == (b"", 1)
    with windows.start_process(windows.root / "swiftfile-host.exe") as host:
        host.stdout.close()
        send_hello(host)
        assert (host.stderr.read(), host.wait()) == (b"", 0)


def test_the_bars_end_to_end_tests_pass_with_the_windows_host(bundle, tmp_path):
    windows = bundle(WINDOWS.name)
    settings = (
        f"{name}={value}"
        for name, value in windows.environment.items()
        if name.startswith(("WINE", "LC_"))
    )
    host = write_script(
        tmp_path / "host",
        *("env", *settings, "wine", windows.root / "swiftfile-host.exe"),
        before=f'touch "{tmp_path}/started"; export SWIFTFILE_DATA="Z:$SWIFTFILE_DATA"',
    )
    tests = sorted(CHECKOUT.glob("tests/e2e/test_bar*.py"))
    command = sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'tests'}", *tests
    print(run_command("env", f"SWIFTFILE_HOST={host}", *command, cwd=CHECKOUT))
    assert (tmp_path / "started").exists()
