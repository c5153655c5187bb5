"""Compiles the Cython modules, and adds the add-on and the host's manifest to the package."""

import os
import shutil
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE_DIRECTORY = Path("host")
PACKAGE_DIRECTORY = SOURCE_DIRECTORY / "swiftfile"

# No -march, fast-math or fused multiply-add: a wheel must give equal rankings on every CPU.
# Disabling errno and traps changes no result, and lets square roots and minima be vectorized.
COMPILER_FLAGS = [
    "-std=c++17",
    "-O3",
    "-g0",
    "-fvisibility=hidden",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
]
# Cython's generated code triggers these warnings.
COMPILER_FLAGS += ["-Wno-sign-compare", "-Wno-unused-function"]
if sys.platform == "win32":
    COMPILER_FLAGS = ["/std:c++17", "/O2", "/utf-8"]
# These flags override the ones above. The fuzzer uses them to enable its sanitizers.
COMPILER_FLAGS += os.environ.get("SWIFTFILE_CXXFLAGS", "").split()


def add_bundled_files(package_root: Path) -> None:
    """Add the XPI and the manifests that `swiftfile install` copies to Thunderbird."""
    target = package_root / "swiftfile" / "install" / "bundled"
    shutil.copytree("manifests", target, dirs_exist_ok=True)
    with ZipFile(target / "swiftfile.xpi", "w") as xpi:
        for file in sorted(Path("extension").rglob("*")):
            if file.is_file() and not file.name.endswith(".d.ts"):
                # ZipInfo's fixed default time makes the XPI reproducible.
                entry = ZipInfo(file.relative_to("extension").as_posix())
                entry.external_attr = 0o644 << 16
                xpi.writestr(entry, file.read_bytes(), ZIP_DEFLATED)


class BuildWithAddon(build_ext):
    """Builds the add-on wherever the compiled modules go: into the wheel, or into the checkout."""

    def finalize_options(self) -> None:
        super().finalize_options()
        if self.inplace:
            # An editable install would build in a temporary directory, which is not incremental.
            self.build_lib = "build/inplace"

    def run(self) -> None:
        super().run()
        add_bundled_files(SOURCE_DIRECTORY if self.inplace else Path(self.build_lib))


def define_extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.relative_to(SOURCE_DIRECTORY).with_suffix("").parts),
        [source.as_posix()],
        language="c++",
        extra_compile_args=COMPILER_FLAGS,
    )


setup(
    cmdclass={"build_ext": BuildWithAddon},
    options={"build_ext": {"parallel": str(os.cpu_count() or 1)}},
    ext_modules=cythonize(  # type: ignore[no-untyped-call]
        [define_extension(source) for source in sorted(PACKAGE_DIRECTORY.rglob("*.pyx"))],
        build_dir="build/cython",
        include_path=[str(SOURCE_DIRECTORY)],
        compiler_directives={"language_level": 3},
    ),
)
