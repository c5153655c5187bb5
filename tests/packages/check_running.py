"""The bundles that can run on this machine match the wheel in behavior, storage and speed."""

import itertools
import json
import pickle
import shutil
import sys
from pathlib import Path
from statistics import median

import pytest
from synthetic_mail import generate_mail
from systems import run_command

from harness.messages import write_mbox_tree
from release import CHECKOUT, DIST_DIRECTORY, fetch, tools
from release.resolve import resolve_versions

RUNNABLE_TARGETS = ["linux-x86_64", "linux-aarch64", "windows-x86_64"]
TEST_LIBRARIES = Path(__file__).with_name("requirements.txt").read_text().splitlines()

_DESCRIBE_STORE = """
import json, sys, swiftfile
with open(sys.argv[2], encoding="utf-8") as file:
    new = [each["mail"]["raw"].encode("latin-1") for each in json.load(file)["new"]]
with swiftfile.Filer(sys.argv[1]) as filer, swiftfile.Tagger(sys.argv[1]) as tagger:
    answers = [[filer.suggest(raw)[0].folder, sorted(tagger.suggest(raw))] for raw in new]
    print(json.dumps([filer.folders(), answers]))
"""
_TIME_LEARNER = """
import pickle, sys, time, swiftfile
with open(sys.argv[1], "rb") as file:
    mail = pickle.load(file)
filer, start = swiftfile.Filer(), time.process_time()
for folder, raw in mail:
    document = swiftfile.Document.of(raw)
    filer.suggest(document)
    filer.learn(document, folder)
print(len(mail) / (time.process_time() - start))
"""


@pytest.fixture(scope="module")
def mailbox(tmp_path_factory):
    """A directory with filed mail in filed/, and new mail in the mbox new/Inbox."""
    root = tmp_path_factory.mktemp("mailbox")
    for folder, raw in generate_mail(300):
        write_mbox_tree(root / "filed", {folder: [raw]})
    write_mbox_tree(root / "new", {"Inbox": [raw for _, raw in generate_mail(30, seed=1)]})
    return root


def read_suggestions(system, store, mailbox):
    arguments = (
        "--json",
        "--store",
        system.convert_path(store),
        system.convert_path(mailbox / "new/Inbox"),
    )
    lines = system.run_swiftfile("suggest", *arguments).splitlines()
    assert len(lines) == 30
    suggestions = [entry for line in lines for entry in json.loads(line)["folders"]]
    return [entry["folder"] for entry in suggestions], [
        entry["probability"] for entry in suggestions
    ]


@pytest.mark.parametrize(("writer", "reader"), list(itertools.permutations(RUNNABLE_TARGETS, 2)))
def test_store_from_another_platform_opens_without_loss(writer, reader, bundle, mailbox, tmp_path):
    def learn_mailbox(system, store):
        return system.run_swiftfile(
            "learn", "--store", system.convert_path(store), system.convert_path(mailbox / "filed")
        )

    writer, reader = bundle(writer), bundle(reader)
    assert "Newly learned: 300." in learn_mailbox(writer, tmp_path / "written")
    folders, probabilities = read_suggestions(writer, tmp_path / "written", mailbox)
    copy = shutil.copytree(tmp_path / "written", tmp_path / "copy")
    assert read_suggestions(reader, copy, mailbox) == (
        folders,
        pytest.approx(probabilities, abs=1e-3),
    )
    assert "Newly learned: 0. Messages in the store: 300." in learn_mailbox(reader, copy)


@pytest.mark.parametrize("name", RUNNABLE_TARGETS)
@pytest.mark.parametrize("shutdown", ["closed", "killed"])
def test_store_from_the_first_release_opens_without_loss(name, shutdown, bundle, tmp_path):
    shutil.unpack_archive(CHECKOUT / "tests/unit/released/0.1.0.tar.xz", tmp_path)
    expected = json.loads((tmp_path / "facts.json").read_bytes())
    system = bundle(name)
    files = map(system.convert_path, [tmp_path / shutdown, tmp_path / "facts.json"])
    counts, answers = json.loads(system.run_python("-c", _DESCRIBE_STORE, *files))
    assert counts == dict(expected["counts"])
    assert answers == [[entry["folder"], sorted(entry["tags"])] for entry in expected["new"]]


@pytest.mark.parametrize("name", RUNNABLE_TARGETS)
def test_bundle_evaluates_a_mailbox_and_renders_the_report(name, bundle, mailbox, tmp_path):
    system, report = bundle(name), tmp_path / "report.html"
    system.run_swiftfile(
        "evaluate",
        "folders",
        system.convert_path(mailbox / "filed"),
        "--report",
        system.convert_path(report),
    )
    assert "<svg" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["linux-x86_64", "windows-x86_64"])
def test_the_unit_tests_pass(name, bundle, tmp_path):
    system = bundle(name)
    tools.run_program(
        *("python", "-m", "pip", "install", "--no-deps", "--target", tmp_path / "libraries"),
        *fetch.get_wheel_options(system.target),
        *resolve_versions(system.target, TEST_LIBRARIES),
    )
    # A bundle ignores PYTHONPATH, so the libraries are added to a copy of it.
    copy = shutil.copytree(system.root, tmp_path / "bundle")
    shutil.copytree(tmp_path / "libraries", copy / system.target.site_packages, dirs_exist_ok=True)
    options = [
        "-q",
        "-p",
        "no:cacheprovider",
        f"--basetemp={system.convert_path(tmp_path / 'tests')}",
    ]
    if system.target.system == "windows":
        shutil.copy(Path(__file__).with_name("wine_plugin.py"), copy / system.target.site_packages)
        options += ["-p", "wine_plugin"]
        source = Path(__file__).with_name("bcryptprimitives.c")
        output = copy / source.with_suffix(".dll").name
        tools.run_zig(
            "cc", "-target", system.target.zig_target, "-shared", "-O2", "-s", source, "-o", output
        )
    print(system.run_python("-m", "pytest", *options, "tests/unit", root=copy, cwd=CHECKOUT))


def test_learner_is_about_as_fast_as_in_the_wheel(bundle, tmp_path):
    run_command(sys.executable, "-m", "venv", tmp_path / "wheel")
    wheel = tmp_path / "wheel/bin/python"
    run_command(wheel, "-m", "pip", "install", *DIST_DIRECTORY.glob("*.whl"))
    (tmp_path / "mail.pickle").write_bytes(pickle.dumps(generate_mail(2000)))
    timing_arguments = "-c", _TIME_LEARNER, tmp_path / "mail.pickle"
    # Alternating measurements of CPU time make other load on the machine affect both equally.
    rates = [
        (
            float(bundle("linux-x86_64").run_python(*timing_arguments)),
            float(run_command(wheel, "-I", *timing_arguments)),
        )
        for _ in range(7)
    ]
    ratio = median(bundle_rate / wheel_rate for bundle_rate, wheel_rate in rates)
    print(f"The bundle has {ratio:.0%} of the wheel's rate. Messages per second: {rates}")
    assert ratio >= 0.9
