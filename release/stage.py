"""Stages a bundle: the runtime, the wheel's files, and its modules compiled for the target."""

import os
import shutil
from configparser import ConfigParser
from pathlib import Path
from zipfile import ZipFile

from release import (
    RELEASE_DIRECTORY,
    WORK_DIRECTORY,
    compute_fingerprint,
    compute_sha256,
    fetch,
    licenses,
    modules,
    recreate_directory,
    runtime,
)
from release.lock import Packages
from release.targets import Target
from swiftfile.install.bundle import BUILD_NAME_FILE

STAGE_DIRECTORY = WORK_DIRECTORY / "stage"


def stage_bundle(
    target: Target, packages: Packages, wheel: Path, extension_modules: list[modules.Module]
) -> Path:
    root = recreate_directory(STAGE_DIRECTORY / target.name)
    runtime_directory = runtime.prepare_runtime(target, packages)
    shutil.copytree(runtime_directory, root, copy_function=os.link, dirs_exist_ok=True)
    site_packages = root / target.site_packages
    with ZipFile(wheel) as archive:
        excluded_suffixes = (".so", "/WHEEL", "/RECORD")
        names = [name for name in archive.namelist() if not name.endswith(excluded_suffixes)]
        archive.extractall(site_packages, names)
    runtime.compile_bytecode(site_packages / "swiftfile", root)
    conda_packages = fetch.fetch_conda_packages(target, packages["conda"])
    modules.compile_modules(extension_modules, target, conda_packages["python"], site_packages)
    licenses.collect_licenses(target, conda_packages, root)
    if target.system != "windows":
        _add_scripts(target, root)
    return root


def read_entry_points(target: Target, root: Path) -> dict[str, str]:
    """Return the Python code that each of the wheel's console scripts runs, by script name."""
    parser = ConfigParser()
    parser.read((root / target.site_packages).glob("swiftfile-*/entry_points.txt"))
    return {
        name: "import sys; from {} import {} as main; sys.exit(main())".format(
            *reference.split(":")
        )
        for name, reference in parser["console_scripts"].items()
    }


def _add_scripts(target: Target, root: Path) -> None:
    launcher = (RELEASE_DIRECTORY / "posix/launcher.sh").read_text()
    scripts = {"install": (RELEASE_DIRECTORY / "posix/install.sh").read_text()}
    for name, code in read_entry_points(target, root).items():
        scripts[f"bin/{name}"] = launcher.replace("@CODE@", code)
    for name, script in scripts.items():
        (root / name).write_text(script)
        (root / name).chmod(0o755)
    shutil.copy(RELEASE_DIRECTORY / "posix/README.txt", root)


def assign_build_id(root: Path, version: str) -> str:
    """Write and return a build id that hashes the contents, so each build has its own directory."""
    files = [file for file in sorted(root.rglob("*")) if file.is_file()]
    content_hash = compute_fingerprint(
        [(str(file.relative_to(root)), compute_sha256(file)) for file in files]
    )
    build_id = f"swiftfile-{version}-{content_hash[:8]}"
    (root / BUILD_NAME_FILE).write_text(f"{build_id}\n")
    return build_id
