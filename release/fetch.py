"""Fetches pinned packages with each registry's own client, and verifies their checksums."""

from pathlib import Path
from tempfile import TemporaryDirectory

from release import WORK_DIRECTORY, ReleaseError, compute_sha256, run_tool
from release.lock import Pins
from release.targets import MINIMUM_GLIBC_VERSION, MINIMUM_MACOS_VERSION, PYTHON_VERSION, Target

_CONDA_CACHE = WORK_DIRECTORY / "conda"


def run_micromamba(target: Target, command: str, *arguments: str | Path) -> str:
    return run_tool(
        *(
            "micromamba",
            command,
            "--root-prefix",
            _CONDA_CACHE,
            "--platform",
            target.conda_platform,
        ),
        *("--override-channels", "--channel", "conda-forge", *arguments),
        env={
            "CONDA_PKGS_DIRS": str(_CONDA_CACHE / "pkgs"),
            "CONDA_OVERRIDE_GLIBC": MINIMUM_GLIBC_VERSION,
            "CONDA_OVERRIDE_OSX": MINIMUM_MACOS_VERSION,
        },
    )


def create_conda_environment(target: Target, prefix: Path, *arguments: str) -> str:
    return run_micromamba(target, "create", "--yes", "--prefix", prefix, *arguments)


def fetch_conda_packages(target: Target, pins: Pins) -> dict[str, Path]:
    """Return the directory of each unpacked package, by package name.

    The packages are not installed, because that patches local paths into the binaries, which
    invalidates their macOS signatures.
    """
    if not all(_find_conda_archives(pin) for pin in pins):
        with TemporaryDirectory() as temporary_directory:
            create_conda_environment(
                target, Path(temporary_directory, "env"), "--download-only", "--no-deps", *pins
            )
    directories = {}
    for pin, checksum in pins.items():
        archive = _find_verified_archive(pin, _find_conda_archives(pin), checksum)
        directories[pin.partition("=")[0]] = archive.with_name(pin.replace("=", "-"))
    return directories


def _find_conda_archives(pin: str) -> list[Path]:
    # The layout of micromamba's cache depends on its version and on the channel's URL.
    directories = [index_file.parent for index_file in _CONDA_CACHE.rglob("urls.txt")]
    names = [pin.replace("=", "-") + suffix for suffix in (".conda", ".tar.bz2")]
    return [
        directory / name
        for directory in directories
        for name in names
        if (directory / name).is_file()
    ]


def get_wheel_options(target: Target) -> list[str]:
    """Return the options that make pip select wheels for `target`."""
    return [
        "--only-binary=:all:",
        f"--platform={target.wheel_platform}",
        f"--python-version={PYTHON_VERSION}",
    ]


def install_wheels(python: Path, pins: Pins, *options: str | Path) -> None:
    with TemporaryDirectory() as temporary_directory:
        requirements_file = Path(temporary_directory, "requirements.txt")
        requirements_file.write_text("".join(f"{pin} --hash=sha256:{pins[pin]}\n" for pin in pins))
        run_tool(
            *(python, "-I", "-m", "pip", "install", "--no-deps", "--no-compile"),
            *("--require-hashes", "--requirement", requirements_file, *options),
        )


def download_debian_package(specification: str, directory: Path) -> Path:
    run_tool("apt-get", "download", specification, cwd=directory)
    (archive,) = directory.glob(f"{specification.partition('=')[0]}_*.deb")
    return archive


def unpack_debian_packages(pins: Pins, directory: Path) -> None:
    for pin, checksum in pins.items():
        try:
            archive = download_debian_package(pin, directory)
        except ReleaseError as error:
            hint = f"If this Debian release has no {pin}, update the pin with ./build.sh lock."
            raise ReleaseError(f"{error}{hint}") from None
        run_tool(
            "dpkg-deb", "--extract", _find_verified_archive(pin, [archive], checksum), directory
        )
        archive.unlink()


def _find_verified_archive(pin: str, archives: list[Path], checksum: str) -> Path:
    for archive in archives:
        if compute_sha256(archive) == checksum:
            return archive
    raise ReleaseError(f"{pin} does not have the checksum that lock.json gives")
