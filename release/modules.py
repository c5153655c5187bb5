"""Cross-compiles the Cython modules that setup.py declares, with the flags that it gives them."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from release import WORK_DIRECTORY, compute_fingerprint, compute_sha256, run_tool, tools
from release.targets import PYTHON_VERSION, WINDOWS_PYTHON_LIBRARY, Target

_SOURCE_DIRECTORY = WORK_DIRECTORY / "source"
_CACHE_DIRECTORY = WORK_DIRECTORY / "modules"

# Importing setuptools first provides distutils.
_LIST_MODULES_SCRIPT = """
import json, setuptools, distutils.core
modules = distutils.core.run_setup("setup.py", stop_after="init").ext_modules
print(json.dumps([vars(module) for module in modules], default=str))
"""
# The flags that setuptools would take from Python's build configuration.
_PYTHON_FLAGS = ["-DNDEBUG", "-fno-strict-overflow"]


class Module(NamedTuple):
    name: str
    sources: list[str]
    headers: list[str]
    flags: list[str]


def cythonize_sdist(sdist: Path) -> list[Module]:
    """Unpack the sdist, run the pinned Cython through its setup.py, and return its modules."""
    _SOURCE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    # build/ is kept, so that Cython translates only what has changed.
    for entry in set(_SOURCE_DIRECTORY.iterdir()) - {_SOURCE_DIRECTORY / "build"}:
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    run_tool("tar", "--extract", "--strip-components=1", "--file", sdist, cwd=_SOURCE_DIRECTORY)
    modules_json = tools.run_program(
        "python", "-I", "-c", _LIST_MODULES_SCRIPT, cwd=_SOURCE_DIRECTORY
    ).splitlines()[-1]
    return [
        Module(
            module["name"],
            module["sources"],
            module["depends"],
            [*module["extra_compile_args"], *(f"-I{path}" for path in module["include_dirs"])],
        )
        for module in json.loads(modules_json)
    ]


def get_include_flag(target: Target, python_package: Path) -> str:
    return f"-I{python_package}/include" + (
        "" if target.system == "windows" else f"/python{PYTHON_VERSION}"
    )


def compile_modules(
    modules: list[Module], target: Target, python_package: Path, site_packages: Path
) -> None:
    """Compile `modules` into `site_packages`. `python_package` is the target's conda package."""

    def install_module(module: Module) -> None:
        file = site_packages / (module.name.replace(".", "/") + target.module_suffix)
        shutil.copy(_compile_cached(module, target, python_package), file)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(install_module, modules))


def _compile_cached(module: Module, target: Target, python_package: Path) -> Path:
    linker_flags = {
        "windows": [f"{python_package}/libs/{WINDOWS_PYTHON_LIBRARY}.lib"],
        "macos": ["-Wl,-undefined,dynamic_lookup"],
        "linux": [],
    }[target.system]
    command = [
        "c++",
        "-target",
        target.zig_target,
        "-shared",
        "-s",
        get_include_flag(target, python_package),
    ]
    command += [*_PYTHON_FLAGS, *module.flags, *module.sources, *linker_flags]
    source_hashes = [
        compute_sha256(_SOURCE_DIRECTORY / file) for file in module.sources + module.headers
    ]
    cache_entry = _CACHE_DIRECTORY / compute_fingerprint(
        tools.run_zig("version"), command, source_hashes
    )
    name = module.name.rpartition(".")[2] + target.module_suffix
    if not cache_entry.is_dir():
        partial_entry = cache_entry.with_suffix(".part")
        partial_entry.mkdir(parents=True, exist_ok=True)
        tools.run_zig(
            *command,
            "-o",
            os.path.relpath(partial_entry / name, _SOURCE_DIRECTORY),
            cwd=_SOURCE_DIRECTORY,
        )
        partial_entry.rename(cache_entry)
    return cache_entry / name
