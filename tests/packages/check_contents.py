"""Static checks of the files in dist/. The macOS bundles have no other checks."""

import re
from pathlib import Path
from zipfile import ZipFile

import mach_o
import pytest
from systems import run_command

from release import CHECKOUT, DIST_DIRECTORY, RELEASE_DIRECTORY, ReleaseError, fetch, lock, tools
from release.targets import MINIMUM_GLIBC_VERSION, MINIMUM_MACOS_VERSION, TARGETS
from swiftfile import __version__

MACOS_TARGETS = [name for name in TARGETS if name.startswith("macos")]
LINUX_TARGETS = [name for name in TARGETS if name.startswith("linux")]
GLIBC_LIBRARY = re.compile(r"lib(c|m|dl|rt|util|pthread)\.so\.\d|ld-linux.*")
WINDOWS_SYSTEM_LIBRARY = re.compile(
    r"(api-ms-win-.*|kernel32|advapi32|ws2_32|version|bcrypt|ole32|oleaut32|iphlpapi|rpcrt4|winmm"
    r"|user32|shell32|ntdll)\.dll"
)


def find_binaries(root):
    magic_numbers = b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
    files = (file for file in root.rglob("*") if file.is_file() and file.suffix != ".pyc")
    found = [file for file in files if file.read_bytes().startswith(magic_numbers)]
    assert len(found) > len(list(CHECKOUT.glob("host/**/*.pyx")))
    return found


def parse_version(version):
    return [int(part) for part in version.split(".")][:2]


def test_every_bundle_exists_within_the_size_limit_and_matches_its_checksum():
    output = run_command("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=DIST_DIRECTORY)
    for target in TARGETS.values():
        assert f"{target.get_file_name(__version__)}: OK" in output
        assert (DIST_DIRECTORY / target.get_file_name(__version__)).stat().st_size < 30_000_000


def test_package_with_a_wrong_checksum_is_rejected(tmp_path):
    def corrupt_checksum(pins):
        return {next(iter(pins)): "0" * 64}

    lock_data, target = lock.read_lock(), TARGETS["linux-x86_64"]
    packages = lock_data["targets"][target.name]
    with pytest.raises(ReleaseError, match="does not have the checksum"):
        fetch.fetch_conda_packages(target, corrupt_checksum(packages["conda"]))
    with pytest.raises(ReleaseError, match="does not have the checksum"):
        fetch.unpack_debian_packages(corrupt_checksum(lock_data["debian"]), tmp_path)
    with pytest.raises(ReleaseError, match="DO NOT MATCH"):
        fetch.install_wheels(
            tools.PYTHON_EXECUTABLE, corrupt_checksum(packages["pypi"]), "--target", tmp_path
        )


@pytest.mark.parametrize("name", TARGETS)
def test_bundle_contains_the_files_of_the_wheel(name, bundle):
    site_packages = bundle(name).root / TARGETS[name].site_packages
    with ZipFile(*DIST_DIRECTORY.glob("*.whl")) as wheel:
        files = [file for file in wheel.namelist() if file.startswith("swiftfile/")]
        assert "swiftfile/install/bundled/swiftfile.xpi" in files
        for file in files:
            if file.endswith(".so"):
                assert (
                    site_packages / (file.partition(".")[0] + TARGETS[name].module_suffix)
                ).is_file()
            else:
                assert (site_packages / file).read_bytes() == wheel.read(file)


@pytest.mark.parametrize("name", TARGETS)
def test_bundle_contains_every_license(name, bundle):
    def normalize_name(package):
        return re.sub("[-_.]", "", package.lower())

    pins = lock.read_lock()["targets"][name]
    bundled_names = {
        normalize_name(pin.partition("=")[0]) for pin in [*pins["conda"], *pins["pypi"]]
    }
    licensed_names = {
        normalize_name(file.parent.name) for file in bundle(name).root.glob("licenses/*/*")
    }
    # SQLite is in the public domain.
    assert licensed_names >= (bundled_names - {"libsqlite"}) | {"swiftfile", "libcxx"}


@pytest.mark.parametrize("name", LINUX_TARGETS)
def test_linux_bundle_requires_only_the_minimum_glibc(name, bundle):
    root = bundle(name).root
    machine = {"x86_64": "X86-64", "aarch64": "AArch64"}[TARGETS[name].machine]
    for file in find_binaries(root):
        tool_output = tools.run_program(
            "llvm-readelf", "--file-header", "--dynamic", "--version-info", file
        )
        assert machine in re.search("Machine:.*", tool_output)[0]
        search_paths = ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", tool_output))
        directories = [
            Path(path.replace("$ORIGIN", str(file.parent))) for path in search_paths.split(":")
        ]
        directories = [
            directory for directory in directories if directory.resolve().is_relative_to(root)
        ]
        for library in re.findall(r"\(NEEDED\).*\[(.*)\]", tool_output):
            assert GLIBC_LIBRARY.fullmatch(library) or any(
                (path / library).exists() for path in directories
            ), file
        for version in re.findall(r"GLIBC_([\d.]+)", tool_output):
            assert parse_version(version) <= parse_version(MINIMUM_GLIBC_VERSION), file


def test_windows_imports_resolve_and_the_host_has_no_console(bundle):
    windows = bundle("windows-x86_64")
    subsystems = {}
    for file in find_binaries(windows.install_directory):
        tool_output = tools.run_program("llvm-readobj", "--file-headers", "--coff-imports", file)
        assert "IMAGE_FILE_MACHINE_AMD64" in tool_output
        subsystems[file.name] = re.search(r"IMAGE_SUBSYSTEM_WINDOWS_(\w+)", tool_output)[1]
        bundled_names = {
            dll.name.lower()
            for directory in (windows.root, file.parent)
            for dll in directory.iterdir()
        }
        for library in re.findall(r"(?m)^  Name: (.*)", tool_output):
            is_available = library.lower() in bundled_names or WINDOWS_SYSTEM_LIBRARY.fullmatch(
                library.lower()
            )
            assert is_available or file.name == "uninstall-swiftfile.exe", (file, library)
    assert (subsystems["swiftfile-host.exe"], subsystems["swiftfile.exe"]) == ("GUI", "CUI")


@pytest.mark.parametrize("name", MACOS_TARGETS)
def test_macos_binaries_have_the_target_architecture_and_valid_signatures(name, bundle):
    machine = TARGETS[name].machine
    # macOS requires a signature only on arm64.
    allowed = {"valid"} if machine == "arm64" else {"valid", "none"}
    for file in find_binaries(bundle(name).root):
        code = mach_o.extract_architecture(machine, file.read_bytes())
        assert code, file
        assert mach_o.verify_signature(code) in allowed, file


def test_changed_byte_invalidates_a_signature(bundle):
    code = bytearray((bundle("macos-arm64").root / "bin/python").read_bytes())
    code[len(code) // 2] ^= 1
    assert mach_o.verify_signature(code) == "invalid"


@pytest.mark.parametrize("name", MACOS_TARGETS)
def test_macos_finds_every_library_in_the_bundle_or_the_system(name, bundle):
    root, machine = bundle(name).root, TARGETS[name].machine
    for file in find_binaries(root):
        tool_output = tools.run_program("llvm-otool", "-arch", machine, "-l", file)
        search_paths = re.findall(r"LC_RPATH\n.*\n +path (\S+)", tool_output)
        directories = [
            Path(path.replace("@loader_path", str(file.parent))) for path in search_paths
        ]
        directories = [
            directory for directory in directories if directory.resolve().is_relative_to(root)
        ]
        for library in re.findall(
            r"LC_(?:LOAD|LOAD_WEAK|REEXPORT)_DYLIB\n.*\n +name (\S+)", tool_output
        ):
            found = any(Path(library.replace("@rpath", str(path))).exists() for path in directories)
            assert found or library.startswith(("/usr/lib/", "/System/Library/")), (file, library)
        (minimum_version,) = re.findall(
            r"(?:minos|LC_VERSION_MIN_MACOSX\n.*\n +version) (\S+)", tool_output
        )
        assert parse_version(minimum_version) <= parse_version(MINIMUM_MACOS_VERSION), file


@pytest.mark.parametrize("name", MACOS_TARGETS)
def test_macos_python_exports_every_symbol_that_the_modules_import(name, bundle):
    root = bundle(name).root
    exported = tools.run_program("llvm-nm", "-gUj", root / "bin/python").split()
    for file in root.glob(f"{TARGETS[name].site_packages}/swiftfile/**/*.so"):
        symbols = tools.run_program("llvm-nm", "-gm", file)
        assert f"external _PyInit_{file.stem}\n" in symbols
        assert set(re.findall(r"(\S+) \(dynamically looked up", symbols)) <= set(exported), file


def test_the_workflow_and_the_scripts_pass_their_linters():
    tools.run_program("actionlint", *CHECKOUT.glob(".github/workflows/*.yml"), cwd=CHECKOUT)
    run_command("shellcheck", CHECKOUT / "build.sh", *RELEASE_DIRECTORY.glob("posix/*.sh"))
