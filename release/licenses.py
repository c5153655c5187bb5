"""Collects the license texts of all components of a bundle, and writes an index of them."""

import json
import shutil
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple

from release import CHECKOUT, ReleaseError, tools
from release.targets import Target

_LICENSE_FILE_PREFIXES = ("licen", "copying", "notice")
_PUBLIC_DOMAIN = "blessing"  # SQLite's SPDX identifier


class Component(NamedTuple):
    name: str
    version: str
    license_name: str
    license_files: list[Path]


def collect_licenses(target: Target, conda_packages: dict[str, Path], root: Path) -> None:
    """Fill `root`/licenses. `conda_packages` has the directory of each unpacked conda package."""
    wheels = [
        _describe_wheel(each) for each in distributions(path=[str(root / target.site_packages)])
    ]
    components = [
        *map(_describe_conda_package, conda_packages.values()),
        *wheels,
        *_list_linked_components(target, wheels),
    ]
    lines = ["What is in this bundle. The folder of the same name has each part's licence.", ""]
    for component in sorted(components, key=lambda component: component.name.lower()):
        if not component.license_files and component.license_name != _PUBLIC_DOMAIN:
            raise ReleaseError(f"{component.name} has no license file")
        for license_file in component.license_files:
            (root / "licenses" / component.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(license_file, root / "licenses" / component.name)
        license_name = (
            "public domain" if component.license_name == _PUBLIC_DOMAIN else component.license_name
        )
        lines.append(f"{component.name:<20}{component.version:<16}{license_name}")
    (root / "licenses/README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _describe_conda_package(directory: Path) -> Component:
    metadata = json.loads((directory / "info/index.json").read_bytes())
    license_files = [file for file in directory.glob("info/licenses/**/*") if file.is_file()]
    # CPython for Windows has an additional license file, which covers Microsoft's code.
    license_files += directory.glob("LICENSE_PYTHON.txt")
    return Component(metadata["name"], metadata["version"], metadata["license"], license_files)


def _describe_wheel(wheel: Distribution) -> Component:
    metadata = wheel.metadata
    declared_licenses = (
        metadata.get_all("License-Expression") or metadata.get_all("License") or ["see its text"]
    )
    license_name = declared_licenses[0].splitlines()[0]
    info_name = f"{wheel.name.replace('-', '_')}-{wheel.version}.dist-info".lower()
    site_packages = Path(str(wheel.locate_file("")))
    (info_directory,) = (path for path in site_packages.iterdir() if path.name.lower() == info_name)
    license_files = [
        file
        for file in info_directory.rglob("*")
        if file.is_file() and file.name.lower().startswith(_LICENSE_FILE_PREFIXES)
    ]
    if not license_files and license_name == "MPL 2.0":
        license_files = [CHECKOUT / "LICENSE"]
    return Component(wheel.name, wheel.version, license_name, license_files)


def _list_linked_components(target: Target, wheels: list[Component]) -> Iterator[Component]:
    """Yield the components that are statically linked, and so have no package of their own."""
    zig_version = tools.run_zig("version").strip()
    libraries = tools.ZIG_DIRECTORY / "lib"
    yield Component("zig", zig_version, "MIT (compiler runtime)", [tools.ZIG_DIRECTORY / "LICENSE"])
    for name in "libcxx", "libcxxabi", "libunwind":
        license_files = [libraries / name / "LICENSE.TXT"]
        yield Component(
            name, f"of zig {zig_version}", "Apache-2.0 WITH LLVM-exception", license_files
        )
    apache_files = [libraries / "libc/wasi/LICENSE-APACHE"]
    (cython,) = distributions(name="cython", path=[str(tools.SITE_PACKAGES)])
    yield Component("cython", cython.version, "Apache-2.0 (generated code)", apache_files)
    for wheel in wheels:
        version_text = f"of {wheel.name}"
        if wheel.name == "selectolax":
            yield Component(
                "lexbor", version_text, "Apache-2.0, copyright Alexander Borisov", apache_files
            )
        elif wheel.name == "xxhash":
            yield Component(
                "libxxhash",
                version_text,
                "BSD-2-Clause, copyright Yann Collet",
                wheel.license_files,
            )
    if target.system == "windows":
        yield Component(
            "mingw-w64", f"of zig {zig_version}", "ZPL-2.1", [libraries / "libc/mingw/COPYING"]
        )
        license_files = [tools.NSIS_DIRECTORY / "usr/share/doc/nsis-common/copyright"]
        yield Component("nsis", "installer", "Zlib, and CPL-1.0 for its LZMA module", license_files)
