"""`./build.sh fuzz`: builds the package with ASan and UBSan, and runs each fuzz target."""

import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

from fuzz.targets import TARGETS
from harness.locations import CHECKOUT

WORK_DIRECTORY = CHECKOUT / "build" / "fuzz"
PACKAGE_DIRECTORY = WORK_DIRECTORY / "packages"
SANITIZER_FLAGS = (
    "-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link "
    "-fno-sanitize=function,vptr -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
)


def build_with_sanitizers() -> None:
    command = [
        "setup.py",
        "--quiet",
        "build",
        f"--build-base={WORK_DIRECTORY}",
        f"--build-lib={PACKAGE_DIRECTORY}",
    ]
    compiler_environment = {"CC": "clang", "CXX": "clang++", "SWIFTFILE_CXXFLAGS": SANITIZER_FLAGS}
    subprocess.run(
        [sys.executable, *command], cwd=CHECKOUT, env=os.environ | compiler_environment, check=True
    )


def run_target(name: str, seconds: int) -> bool:
    """Run one target under libFuzzer, print a summary, and return whether it passed."""
    corpus = WORK_DIRECTORY / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name].generate_seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    environment = os.environ | {
        "PYTHONPATH": f"{PACKAGE_DIRECTORY}{os.pathsep}{CHECKOUT}",
        "LD_PRELOAD": str(Path(atheris.path(), "asan_with_fuzzer.so")),
        # pymalloc would hide buffer overflows. Leak detection is off, as Python leaks at exit.
        "PYTHONMALLOC": "malloc",
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=32",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    options = [f"-max_total_time={seconds}", "-max_len=2048"]
    options += ["-timeout=20", f"-artifact_prefix={WORK_DIRECTORY}/{name}-"]
    # On tmpfs, the stores do not wait for fsync.
    with TemporaryDirectory(dir="/dev/shm") as temporary_directory:
        worker = subprocess.run(
            [sys.executable, "-m", "fuzz.worker", name, *options, corpus],
            env=environment | {"TMPDIR": temporary_directory},
            capture_output=True,
            check=False,
        )
    log = (worker.stdout + worker.stderr).decode(errors="replace")
    input_count, edge_count = re.findall(r"#(\d+)\t.*cov: (\d+)", f"#0\tcov: 0\n{log}")[-1]
    result = "FAILED" if worker.returncode else "no fault"
    print(f"{name}: {int(input_count):,} inputs, {int(edge_count):,} edges, {result}", flush=True)
    if worker.returncode:
        print(re.sub(r"(?m)^(#\d+\t|INFO: ).*\n", "", log))
    return not worker.returncode


def main() -> int:
    parser = ArgumentParser(prog="./build.sh fuzz")
    parser.add_argument("seconds", type=int, nargs="?", default=60, help="for each target")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    arguments = parser.parse_args()
    build_with_sanitizers()
    results = [run_target(name, arguments.seconds) for name in arguments.target or TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
