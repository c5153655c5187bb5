"""Regenerates lock.json from the newest packages that satisfy the requirements."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from release import compute_sha256, fetch, lock, run_tool, runtime, tools
from release.lock import Lock, Pins
from release.targets import LINUX, MINIMUM_MACOS_VERSION, PYTHON_VERSION, TARGETS, Target

_CONDA_PIN_FORMAT = "{name}={version}={build}"


def refresh_lock() -> None:
    requirements = lock.read_requirements()
    tool_pins = _resolve_conda(LINUX, tools.CONDA_TOOLS)
    tools.install_conda_tools(tool_pins)
    new_lock: Lock = {
        "requirements": requirements,
        "tools": {
            "conda": tool_pins,
            "pypi": _resolve_pypi(LINUX, requirements["build"] + tools.PYPI_TOOLS),
        },
        "debian": _resolve_debian(tools.DEBIAN_TOOLS),
        "targets": {
            name: {
                "conda": _resolve_interpreter(target),
                "pypi": _resolve_pypi(target, requirements["run"]),
            }
            for name, target in TARGETS.items()
        },
    }
    lock.LOCK_FILE.write_text(json.dumps(new_lock, indent=2) + "\n")


def _resolve_conda(target: Target, specifications: Sequence[str]) -> Pins:
    with TemporaryDirectory() as temporary_directory:
        arguments = "--dry-run", "--json", *specifications
        plan = json.loads(
            fetch.create_conda_environment(target, Path(temporary_directory, "env"), *arguments)
        )
    packages = sorted(plan["actions"]["LINK"], key=lambda package: package["name"])
    return {_CONDA_PIN_FORMAT.format(**package): package["sha256"] for package in packages}


def _resolve_interpreter(target: Target) -> Pins:
    pins = _resolve_conda(target, [f"python={PYTHON_VERSION}"])
    if any(pin.startswith("icu=") for pin in pins):
        pins = _resolve_conda(
            target, [f"python={PYTHON_VERSION}", _find_sqlite_without_icu(target)]
        )
    return {pin: pins[pin] for pin in pins if pin.partition("=")[0] in runtime.PACKAGES}


def _find_sqlite_without_icu(target: Target) -> str:
    """Some builds of SQLite link ICU, which is as large as the rest of a bundle."""
    builds = json.loads(fetch.run_micromamba(target, "search", "--json", "libsqlite"))["result"][
        "pkgs"
    ]
    builds_without_icu = [
        build for build in builds if not any(name.startswith("icu") for name in build["depends"])
    ]
    newest_build = max(builds_without_icu, key=lambda build: build["timestamp"])
    return _CONDA_PIN_FORMAT.format(**newest_build)


def resolve_versions(target: Target, requirements: Sequence[str]) -> list[str]:
    """Return exact versions. pip would evaluate the markers for this system, so uv resolves."""
    with TemporaryDirectory() as temporary_directory:
        requirements_file = Path(temporary_directory, "requirements.in")
        requirements_file.write_text("\n".join(requirements))
        return run_tool(
            *(
                tools.PREFIX / "bin/uv",
                "pip",
                "compile",
                requirements_file,
                "--no-header",
                "--no-annotate",
            ),
            *("--only-binary=:all:", f"--python-platform={target.uv_platform}"),
            f"--python={tools.PYTHON_EXECUTABLE}",
            env={"MACOSX_DEPLOYMENT_TARGET": MINIMUM_MACOS_VERSION},
        ).split()


def _resolve_pypi(target: Target, requirements: Sequence[str]) -> Pins:
    report = tools.run_program(
        *("python", "-I", "-m", "pip", "install", "--dry-run", "--quiet", "--report=-"),
        *("--ignore-installed", "--no-deps", *fetch.get_wheel_options(target)),
        *resolve_versions(target, requirements),
    )
    pins = {}
    for package in json.loads(report)["install"]:
        pin = "{name}=={version}".format(**package["metadata"]).lower()
        pins[pin] = package["download_info"]["archive_info"]["hashes"]["sha256"]
    return pins


def _resolve_debian(names: Sequence[str]) -> Pins:
    pins = {}
    with TemporaryDirectory() as temporary_directory:
        for name in names:
            archive = fetch.download_debian_package(name, Path(temporary_directory))
            version = run_tool("dpkg-deb", "--field", archive, "Version").strip()
            pins[f"{name}={version}"] = compute_sha256(archive)
    return pins
