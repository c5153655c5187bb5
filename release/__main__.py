"""`python -m release`, which `./build.sh package` and `./build.sh lock` run."""

import platform
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from release import (
    DIST_DIRECTORY,
    ReleaseError,
    archive,
    compute_sha256,
    fetch,
    installer,
    lock,
    modules,
    resolve,
    stage,
    tools,
)
from release.targets import TARGETS


def build_bundles(target_names: Sequence[str]) -> None:
    """Build the named bundles from the wheel and the sdist in dist/, and write SHA256SUMS."""
    if unknown_targets := set(target_names) - set(TARGETS):
        raise ReleaseError(
            f"unknown targets {sorted(unknown_targets)}; choose from {list(TARGETS)}"
        )
    lock_data = lock.read_lock()
    tools.install_tools(lock_data)
    (wheel,) = DIST_DIRECTORY.glob("*.whl")
    version = wheel.name.split("-")[1]
    extension_modules = modules.cythonize_sdist(DIST_DIRECTORY / f"swiftfile-{version}.tar.gz")
    for name in target_names or TARGETS:
        print(f"Building the bundle for {name}", flush=True)
        target = TARGETS[name]
        packages = lock_data["targets"][name]
        root = stage.stage_bundle(target, packages, wheel, extension_modules)
        build_id = stage.assign_build_id(root, version)
        output = DIST_DIRECTORY / target.get_file_name(version)
        if target.system == "windows":
            python_package = fetch.fetch_conda_packages(target, packages["conda"])["python"]
            installer.write_installer(root, python_package, version, build_id, output)
        else:
            archive.write_archive(root, output)
    files = sorted(DIST_DIRECTORY.glob("swiftfile-*"))
    checksums = "".join(f"{compute_sha256(file)}  {file.name}\n" for file in files)
    (DIST_DIRECTORY / "SHA256SUMS").write_text(checksums)


def main() -> None:
    parser = ArgumentParser(prog="python -m release")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("lock", help="pin the newest tools and libraries")
    commands.add_parser("bundles", help="build the bundles").add_argument("targets", nargs="*")
    arguments = parser.parse_args()
    try:
        if (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("apt-get"):
            raise ReleaseError("the bundles can be built only on Debian for x86-64")
        if not shutil.which("micromamba"):
            raise ReleaseError("the bundles need conda-forge's packages; please install micromamba")
        if arguments.command == "lock":
            resolve.refresh_lock()
        else:
            build_bundles(arguments.targets)
    except ReleaseError as error:
        sys.exit(f"release: {error}")


main()
