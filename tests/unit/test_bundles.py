"""Unit tests of packaging. `./build.sh test-packages` installs and runs the real packages."""

import errno
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from release import lock
from release.targets import TARGETS
from swiftfile import stdio
from swiftfile.install import InstallError, bundle, flatpak
from swiftfile.install.search_path import add_path_entry, remove_path_entry
from swiftfile.paths import get_command_link, get_flatpak_home

FLATPAK_ID = "org.mozilla.thunderbird"

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has an installer")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("FLATPAK_USER_DIR", str(tmp_path / "flatpak"))
    return tmp_path


def create_fake_bundle(parent_directory, version):
    root = parent_directory / f"download-{version}"
    (root / "bin").mkdir(parents=True)
    (root / "bin/swiftfile").write_text(version)
    (root / bundle.BUILD_NAME_FILE).write_text(f"swiftfile-{version}\n")
    return root


def test_lock_file_is_current_and_covers_every_target():
    assert lock.read_lock()["targets"].keys() == TARGETS.keys()


def test_stale_lock_file_is_rejected(monkeypatch):
    requirements = lock.read_requirements()
    requirements["run"].append("new-dependency")
    monkeypatch.setattr(lock, "read_requirements", lambda: requirements)
    with pytest.raises(lock.ReleaseError, match=r"build\.sh lock"):
        lock.read_lock()


@posix_only
def test_update_keeps_previous_build_and_removal_keeps_other_files(home):
    install_directory = bundle.get_install_directory()
    (install_directory / "swiftfile-notes").mkdir(parents=True)
    for version in "9", "10", "11":
        download = create_fake_bundle(home, version)
        bundle.create_command_link(bundle.copy_bundle(download, install_directory))
    names = sorted(path.name for path in install_directory.iterdir())
    assert names == ["swiftfile-10", "swiftfile-11", "swiftfile-notes"]
    assert get_command_link().read_text() == "11"

    bundle.remove_installed_bundles()
    assert [path.name for path in install_directory.iterdir()] == ["swiftfile-notes"]
    assert not get_command_link().is_symlink()


@posix_only
def test_reinstalling_same_build_repairs_it(home):
    download = create_fake_bundle(home, "1")
    installed_bundle = bundle.copy_bundle(download, bundle.get_install_directory())
    (installed_bundle / "bin/swiftfile").unlink()
    assert bundle.copy_bundle(download, bundle.get_install_directory()) == installed_bundle
    assert (installed_bundle / "bin/swiftfile").read_text() == "1"


@posix_only
@pytest.mark.parametrize(
    ("overrides", "expected_overrides"),
    [
        ("[Context]\npersistent=.mozilla;\n", None),
        ("[Context]\npersistent=.a;.mozilla;\n", "[Context]\npersistent=.a;"),
        (
            "[Context]\npersistent=.mozilla;\nfilesystems=xdg-music:ro;\n\n[Environment]\nA_b=5%\n",
            "[Context]\nfilesystems=xdg-music:ro;\n\n[Environment]\nA_b=5%",
        ),
    ],
)
def test_uninstall_removes_only_swiftfile_override(
    overrides, expected_overrides, home, monkeypatch
):
    monkeypatch.setattr(bundle, "find_running_bundle", lambda: home / "download-1")
    monkeypatch.setattr(flatpak, "_run_command", lambda _: "")
    create_fake_bundle(home, "1")
    flatpak.install_host(FLATPAK_ID)
    file = home / "flatpak/overrides" / FLATPAK_ID
    file.parent.mkdir(parents=True)
    file.write_text(overrides)
    flatpak.uninstall_host(FLATPAK_ID)
    assert (file.read_text().strip() if file.exists() else None) == expected_overrides


@posix_only
def test_install_rejects_symlink_out_of_flatpak_home(home, monkeypatch):
    download = create_fake_bundle(home, "1")
    monkeypatch.setattr(bundle, "find_running_bundle", lambda: download)
    (home / ".mozilla").mkdir()
    get_flatpak_home(FLATPAK_ID).mkdir(parents=True)
    (get_flatpak_home(FLATPAK_ID) / ".mozilla").symlink_to(home / ".mozilla")
    with pytest.raises(InstallError, match="leads out"):
        flatpak.install_host(FLATPAK_ID)
    assert not list((home / ".mozilla").iterdir())


@pytest.mark.parametrize("path", ["", r"C:\a", r"%X%\a;;C:\b;", r"C:\long;" * 200])
def test_adding_and_removing_path_entry_restores_path(path):
    extended_path = add_path_entry(path, r"C:\Swift File")
    assert extended_path.split(";")[-1] == r"C:\Swift File"
    assert add_path_entry(extended_path, "c:\\swift file\\") == extended_path
    assert remove_path_entry(extended_path, r"C:\Swift File") == path


def test_windows_closed_pipe_is_distinguished_from_invalid_file_name(monkeypatch):
    monkeypatch.setattr(stdio, "sys", SimpleNamespace(platform="win32"))
    assert stdio.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    assert not stdio.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a|b.eml"))
    assert not stdio.is_closed_pipe(OSError(errno.ENOSPC, "No space left"))
