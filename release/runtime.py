"""Builds a bundle's third-party runtime: a pruned CPython, and SwiftFile's dependencies."""

import shutil
from pathlib import Path

from release import WORK_DIRECTORY, compute_sha256, fetch, rebuild_if_stale, tools
from release.lock import Packages
from release.targets import PYTHON_VERSION, WINDOWS_PYTHON_LIBRARY, Target

# The shared libraries to bundle, by conda package, under their link names on each system.
_LIBRARIES = {
    "bzip2": ["libbz2.so.1.0", "libbz2.dylib", "libbz2.dll"],
    "libexpat": ["libexpat.so.1", "libexpat.1.dylib", "libexpat.dll"],
    "libffi": ["libffi.so.8", "libffi.8.dylib", "ffi-8.dll"],
    "liblzma": ["liblzma.so.5", "liblzma.5.dylib", "liblzma.dll"],
    "libmpdec": ["libmpdec.so.4", "libmpdec.4.dylib", "libmpdec-4.dll"],
    "libsqlite": ["libsqlite3.so.0", "libsqlite3.dylib", "libsqlite3.0.dylib", "sqlite3.dll"],
    "libzlib": ["libz.so.1", "libz.1.dylib", "zlib.dll"],
    "vc14_runtime": ["vcruntime140.dll", "vcruntime140_1.dll"],
    "zstd": ["libzstd.so.1", "libzstd.1.dylib", "zstd.dll"],
}
PACKAGES = ["python", *_LIBRARIES]

_IGNORE_UNUSED_MODULES = shutil.ignore_patterns(
    *("__pycache__", "site-packages", "config-*", "ensurepip", "venv", "pydoc_data", "*.ico"),
    *("test", "_test*", "_ctypes_test*", "xx*", "_xxtestfuzz*", "instrumented"),
    *("idlelib", "tkinter", "_tkinter*", "turtle*", "curses", "_curses*", "readline*"),
    # SwiftFile uses no network, and the standard library has fallbacks for the others.
    *("_ssl*", "_hashlib*", "_uuid*", "_remote_debugging*"),
    # `platform` has a fallback for this module, which crashes Wine.
    "_wmi*",
)


def prepare_runtime(target: Target, packages: Packages) -> Path:
    """Return the directory of the runtime for `target`, and rebuild it if it is stale."""
    root = WORK_DIRECTORY / "runtimes" / target.name
    with rebuild_if_stale(root, packages, compute_sha256(Path(__file__))) as is_stale:
        if is_stale:
            package_directories = fetch.fetch_conda_packages(target, packages["conda"])
            _copy_python(target, package_directories.pop("python"), root)
            _copy_libraries(target, package_directories, root)
            _install_wheels(target, packages, root / target.site_packages)
            if target.system == "linux":
                _strip_binaries(root)
            compile_bytecode(root / target.standard_library, root)
    return root


def _copy_python(target: Target, python_package: Path, root: Path) -> None:
    library = target.standard_library
    shutil.copytree(python_package / library, root / library, ignore=_IGNORE_UNUSED_MODULES)
    if target.system == "windows":
        shutil.copytree(python_package / "DLLs", root / "DLLs", ignore=_IGNORE_UNUSED_MODULES)
        for name in "python.exe", "pythonw.exe", "python3.dll", f"{WINDOWS_PYTHON_LIBRARY}.dll":
            shutil.copy(python_package / name, root)
        # This file makes Python ignore search paths from the registry and the environment.
        (root / f"{WINDOWS_PYTHON_LIBRARY}._pth").write_text(
            f"DLLs\n{library}\n{target.site_packages}\n"
        )
    else:
        (root / "bin").mkdir()
        shutil.copy(python_package / f"bin/python{PYTHON_VERSION}", root / "bin/python")


def _copy_libraries(target: Target, package_directories: dict[str, Path], root: Path) -> None:
    for package, directory in package_directories.items():
        source = directory / "lib"
        destination = root / "lib"
        if target.system == "windows":
            # Windows searches the directory of the importing binary first.
            source = directory / "Library/bin"
            destination = root if package in ("libzlib", "vc14_runtime") else root / "DLLs"
        for name in _LIBRARIES[package]:
            if (source / name).exists():
                shutil.copy(source / name, destination)


def _install_wheels(target: Target, packages: Packages, site_packages: Path) -> None:
    options = fetch.get_wheel_options(target)
    fetch.install_wheels(
        tools.PYTHON_EXECUTABLE, packages["pypi"], "--target", site_packages, *options
    )
    # The shebangs of these scripts name the build interpreter.
    shutil.rmtree(site_packages / "bin", ignore_errors=True)
    for pattern in "*.c", "*.h", "*.pyx", "*.pxd", "*.pxi", "RECORD":
        for file in site_packages.rglob(pattern):
            file.unlink()


def _strip_binaries(root: Path) -> None:
    """Debug symbols are half of a Linux bundle. Other systems' binaries are already stripped."""
    tools.run_program(
        "llvm-strip", root / "bin/python", *root.rglob("*.so"), *root.glob("lib/*.so.*")
    )


def compile_bytecode(directory: Path, root: Path) -> None:
    """Add bytecode that stays valid when the files are copied, so that the host starts quickly."""
    options = "-q", "--invalidation-mode=unchecked-hash"
    tools.run_program("python", "-I", "-m", "compileall", *options, "-s", root, directory)
