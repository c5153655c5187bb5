"""Runs the demo in a subprocess, as `./build.sh demo` does."""

import os
import subprocess
import sys

from harness.demo.sample_mail import build_sample_mailbox
from harness.locations import CHECKOUT
from harness.messages import write_mbox_tree


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_demo_files_a_message_in_a_copy_and_changes_no_user_file(tmp_path):
    mailbox = build_sample_mailbox()
    newest_message = mailbox.pop("Inbox")[-1]
    mailbox["Home/Taxes"].append(newest_message)
    home = tmp_path / "user"
    write_mbox_tree(home / "mail", mailbox)
    (home / "tmp").mkdir()
    original_files = read_files(home)
    screenshot_file = tmp_path / "demo.png"

    options = ["--headless", "--mailbox", home / "mail", "--screenshot", screenshot_file]
    result = subprocess.run(
        [sys.executable, "-m", "harness.demo", *options],
        cwd=CHECKOUT,
        env=os.environ | {"HOME": str(home), "TMPDIR": str(home / "tmp")},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    message_count = sum(map(len, mailbox.values()))
    assert f"learned {message_count - message_count // 10} messages" in result.stdout
    assert "filed it in Home/Taxes" in result.stdout
    assert screenshot_file.read_bytes().startswith(b"\x89PNG")
    assert read_files(home) == original_files
