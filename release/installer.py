"""Builds the Windows installer, and the two launchers that start the bundled Python."""

from pathlib import Path
from tempfile import TemporaryDirectory

from release import RELEASE_DIRECTORY, modules, stage, tools
from release.targets import WINDOWS, WINDOWS_PYTHON_LIBRARY
from swiftfile.install.bundle import BUILD_NAME_FILE

_SOURCE_DIRECTORY = RELEASE_DIRECTORY / "windows"
_PYTHON_DLL = f"{WINDOWS_PYTHON_LIBRARY}.dll"


def write_installer(
    root: Path, python_package: Path, version: str, build_id: str, output: Path
) -> None:
    """Package the bundle at `root`. `python_package` is the conda package of its interpreter."""
    code = stage.read_entry_points(WINDOWS, root)
    size_bytes = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
    with TemporaryDirectory() as temporary_directory:
        # swiftfile.exe is installed on the PATH, in the parent of each build's directory.
        command_launcher = Path(temporary_directory, "swiftfile.exe")
        host_launcher = Path(temporary_directory, "swiftfile-host.exe")
        _compile_launcher(
            python_package, command_launcher, code[command_launcher.stem], build_id, "console"
        )
        _compile_launcher(python_package, host_launcher, code[host_launcher.stem], ".", "windows")
        settings = {
            "VERSION": version,
            "BUILD": build_id,
            "BUNDLE": root,
            "LAUNCHERS": temporary_directory,
            "MARKER": BUILD_NAME_FILE,
            "PYTHON_DLL": _PYTHON_DLL,
            "KILOBYTES": size_bytes // 1024,
            "OUTPUT": output,
        }
        definitions = (f"-D{name}={value}" for name, value in settings.items())
        tools.run_makensis(*definitions, _SOURCE_DIRECTORY / "installer.nsi")


def _compile_launcher(
    python_package: Path, output: Path, code: str, python_directory: str, subsystem: str
) -> None:
    tools.run_zig(
        *("cc", "-target", WINDOWS.zig_target, "-O2", "-s", "-Wall", "-Werror", "-municode"),
        *(
            f'-DCODE=L"{code}"',
            f'-DPYTHON_DIRECTORY=L"{python_directory}"',
            f'-DPYTHON_DLL=L"{_PYTHON_DLL}"',
        ),
        *(modules.get_include_flag(WINDOWS, python_package), f"-Wl,--subsystem,{subsystem}"),
        *(_SOURCE_DIRECTORY / "launcher.c", _SOURCE_DIRECTORY / "launcher.rc", "-o", output),
    )
