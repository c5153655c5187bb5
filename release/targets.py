"""The bundles' targets, with each tool's name for the platform."""

from typing import Literal, NamedTuple

PYTHON_VERSION = "3.14"
WINDOWS_PYTHON_LIBRARY = f"python{PYTHON_VERSION.replace('.', '')}"
MINIMUM_GLIBC_VERSION = "2.17"
MINIMUM_MACOS_VERSION = "11.0"


class Target(NamedTuple):
    system: Literal["windows", "linux", "macos"]
    machine: str
    conda_platform: str
    zig_target: str
    wheel_platform: str
    """The newest wheel platform tag that the target accepts."""
    uv_platform: str

    @property
    def name(self) -> str:
        return f"{self.system}-{self.machine}"

    @property
    def standard_library(self) -> str:
        return "Lib" if self.system == "windows" else f"lib/python{PYTHON_VERSION}"

    @property
    def site_packages(self) -> str:
        return f"{self.standard_library}/site-packages"

    @property
    def module_suffix(self) -> str:
        return ".pyd" if self.system == "windows" else ".so"

    def get_file_name(self, version: str) -> str:
        suffix = "-setup.exe" if self.system == "windows" else ".tar.gz"
        return f"swiftfile-{version}-{self.name}{suffix}"


def _define_linux_target(machine: str, conda_platform: str) -> Target:
    return Target(
        "linux",
        machine,
        conda_platform,
        zig_target=f"{machine}-linux-gnu.{MINIMUM_GLIBC_VERSION}",
        wheel_platform=f"manylinux2014_{machine}",
        uv_platform=f"{machine}-manylinux2014",
    )


def _define_macos_target(machine: str, conda_platform: str, architecture: str) -> Target:
    return Target(
        "macos",
        machine,
        conda_platform,
        zig_target=f"{architecture}-macos.{MINIMUM_MACOS_VERSION}",
        wheel_platform=f"macosx_{MINIMUM_MACOS_VERSION.replace('.', '_')}_{machine}",
        uv_platform=f"{architecture}-apple-darwin",
    )


WINDOWS = Target(
    "windows",
    "x86_64",
    "win-64",
    zig_target="x86_64-windows-gnu",
    wheel_platform="win_amd64",
    uv_platform="x86_64-pc-windows-msvc",
)
LINUX = _define_linux_target("x86_64", "linux-64")
"""Also the platform of the build tools."""

TARGETS = {
    target.name: target
    for target in (
        LINUX,
        WINDOWS,
        _define_linux_target("aarch64", "linux-aarch64"),
        _define_macos_target("arm64", "osx-arm64", "aarch64"),
        _define_macos_target("x86_64", "osx-64", "x86_64"),
    )
}
