"""Installs, uses and removes SwiftFile in a Flatpak built from the system's Thunderbird."""

import re
import shutil
import sys
from pathlib import Path

from first_use import enable_addon_and_file_message, launch_without_swiftfile, write_profiles_ini
from systems import build_isolated_environment, run_command, unpack_bundle, write_script

from harness.locations import find_thunderbird_binary

APPLICATION = "org.mozilla.thunderbird"
RUNTIME = "invalid.swiftfile.Platform"
_PROGRAMS = ["sh", "cat", "readlink", "ldconfig"]
# The libraries that Thunderbird loads with dlopen, and the glibc stubs that older binaries link.
_UNLINKED_LIBRARIES = (
    "libdl.so.2 libpthread.so.0 libutil.so.1 librt.so.1 libsoftokn3.so libfreebl*.so"
)
_DATA_DIRECTORIES = [
    "/usr/share/fonts/truetype/dejavu",
    "/usr/share/glib-2.0/schemas",
    "/etc/fonts",
]


def build_runtime(directory, application):
    """Build a Flatpak runtime with Thunderbird's libraries and a shell, but without Python."""
    files = directory / "usr"
    for name in "bin", "lib/x86_64-linux-gnu", "lib64", "../files":
        (files / name).mkdir(parents=True)
    programs = [Path(shutil.which(name, path="/usr/bin:/usr/sbin")) for name in _PROGRAMS]
    system_libraries = Path("/usr/lib/x86_64-linux-gnu")
    libraries = {
        file for pattern in _UNLINKED_LIBRARIES.split() for file in system_libraries.glob(pattern)
    }
    ldd_output = run_command("ldd", *programs, *libraries, *application.glob("*.so"), status=None)
    libraries |= {Path(file) for file in re.findall(r"=> ((?:/usr)?/lib/\S+)", ldd_output)}
    for file in programs:
        shutil.copy(file, files / "bin")
    for file in libraries:
        shutil.copy(file, files / "lib/x86_64-linux-gnu")
    shutil.copy("/lib64/ld-linux-x86-64.so.2", files / "lib64")
    for data in filter(Path.exists, map(Path, _DATA_DIRECTORIES)):
        shutil.copytree(data, files / str(data).removeprefix("/usr").lstrip("/"))
    (directory / "metadata").write_text(f"[Runtime]\nname={RUNTIME}\n")


def install_flatpak(directory, environment):
    def run_flatpak(*arguments):
        return run_command("flatpak", *arguments, env=environment, cwd=directory)

    files = directory / "application/files"
    (files / "bin").mkdir(parents=True)
    # Debian links some of its files to /usr/share, and to dictionaries that may be missing.
    run_command("cp", "-RL", find_thunderbird_binary().parent, files / "thunderbird", status=None)
    write_script(files / "bin/thunderbird", "/app/thunderbird/thunderbird")
    (directory / "application/metadata").write_text(
        f"[Application]\nname={APPLICATION}\n"
        f"runtime={RUNTIME}/x86_64/master\nsdk={RUNTIME}/x86_64/master\n"
    )
    build_runtime(directory / "runtime", files / "thunderbird")
    permissions = "--share=network", "--persist=.thunderbird"
    run_flatpak("build-finish", "--command=thunderbird", *permissions, "application")
    # An uncompressed repository saves a minute.
    run_command("ostree", "init", "--mode=bare-user-only", "--repo=repository", cwd=directory)
    run_flatpak("build-export", "--runtime", "repository", "runtime")
    run_flatpak("build-export", "repository", "application")
    run_flatpak("remote-add", "--user", "--no-gpg-verify", "test-remote", "repository")
    run_flatpak("install", "--user", "--noninteractive", "test-remote", APPLICATION)


def test_install_file_a_message_and_uninstall(tmp_path, monkeypatch):
    home = tmp_path / "user/home"
    environment = build_isolated_environment(home)
    install_flatpak(tmp_path, environment)

    def run_flatpak(*arguments):
        return run_command("flatpak", *arguments, APPLICATION, env=environment)

    def run_swiftfile(*arguments, status=0):
        return run_command(
            home / ".local/bin/swiftfile", *arguments, env=environment, status=status
        )

    # The harness finds the profile through a symlink, and Thunderbird by its sandbox path.
    app_home = home / ".var/app" / APPLICATION
    profile = app_home / ".thunderbird/mine"
    profile.mkdir(parents=True)
    (tmp_path / "user/profile").symlink_to(profile)
    write_profiles_ini(profile.parent, profile)
    start_command = "flatpak", "run", "--die-with-parent", APPLICATION, "--profile", profile
    wrapper = write_script(tmp_path / "thunderbird", *start_command, before="shift 2")
    monkeypatch.setenv("THUNDERBIRD", str(wrapper))
    run_flatpak("override", "--user", "--env=The_Users=own")
    overrides, permissions = run_flatpak("override", "--user", "--show"), run_flatpak("info", "-M")

    with launch_without_swiftfile(tmp_path / "user") as thunderbird:
        assert thunderbird.run_in_chrome("return IOUtils.exists('/.flatpak-info')")
        thunderbird.quit()
        pip_command = sys.executable, "-m", "swiftfile"
        assert "linux-x86_64.tar.gz" in run_command(
            *pip_command, "install", env=environment, status=1
        )
        assert "finds no host" in run_command(*pip_command, "doctor", env=environment, status=1)

        download = unpack_bundle("linux-x86_64", tmp_path)
        output = run_command(download / "install", env=environment)
        shutil.rmtree(download)
        assert f"flatpak override --user --persist=.mozilla {APPLICATION}" in output
        assert re.sub(r"\.mozilla;", "", run_flatpak("info", "-M")) == permissions
        enable_addon_and_file_message(thunderbird)
        assert "close Thunderbird" in run_swiftfile("reset", "--yes", status=1)
        thunderbird.quit()

    assert f"inside the Flatpak {APPLICATION} answers" in run_swiftfile("doctor")
    (python,) = app_home.glob("swiftfile-host/*/bin/python")
    python.unlink()
    assert f"inside the Flatpak {APPLICATION} does not work" in run_swiftfile("doctor", status=1)
    run_swiftfile("install")
    assert f"The store {app_home}/data/swiftfile/profiles/" in run_swiftfile("doctor")

    assert "Removed the override" in run_swiftfile("uninstall")
    assert run_flatpak("override", "--user", "--show") == overrides
    assert not [*app_home.glob("swiftfile-host"), *app_home.glob(".mozilla/*/swiftfile.json")]
    assert "finds no host" in run_swiftfile("doctor", status=1)
    assert "Erased" in run_swiftfile("reset", "--yes")
    assert not list(app_home.glob("data/swiftfile/profiles/*"))
