"""The add-on's UI strings and permissions agree with its code and its documentation."""

import json
import re

import pytest

from harness.locations import CHECKOUT, EXTENSION

MANIFEST = json.loads((EXTENSION / "manifest.json").read_text(encoding="utf-8"))
MESSAGES = json.loads((EXTENSION / "_locales/en/messages.json").read_text(encoding="utf-8"))
SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in EXTENSION.rglob("*")
    if path.suffix in (".js", ".html")
)

USAGE_PATTERN_BY_PERMISSION = {
    "accountsFolders": r"messenger\.folders\.create\(",
    "accountsRead": r"messenger\.accounts\.list\(",
    "compose": r"compose\.onAfterSend",
    "compose.send": r"compose\.sendMessage\(",
    "downloads": r"downloads\.onCreated",
    "menus": r"menus\.create\(",
    "messagesMove": r'messages\[[^]]*"move"\]\(',
    "messagesRead": r"\.getRaw\(",
    "messagesTagsList": r"tags\.list\(",
    "messagesUpdate": r"messages\.update\(",
    "nativeMessaging": r"\.connectNative\(",
    "scripting": r"scripting\s*\.executeScript\(",
    "storage": r"storage\.local",
}


@pytest.mark.parametrize("permission", MANIFEST["permissions"])
def test_each_permission_is_used(permission):
    assert re.search(USAGE_PATTERN_BY_PERMISSION[permission], SOURCE)


def test_privacy_page_documents_exactly_the_requested_permissions():
    privacy_page = (CHECKOUT / "docs/privacy.md").read_text(encoding="utf-8")
    documented_permissions = re.findall(r"(?m)^\| `([\w.]+)` +\| \w", privacy_page)
    assert sorted(documented_permissions) == sorted(MANIFEST["permissions"])
    assert not {"host_permissions", "optional_permissions", "experiment_apis"} & MANIFEST.keys()


def test_every_referenced_string_exists():
    names = {
        *re.findall(r'(?:\bget(?:Shortcut)?Text\(\s*|data-text=|data-label=)"(\w+)"', SOURCE),
        *re.findall(r"__MSG_(\w+)__", json.dumps(MANIFEST)),
    }
    for plural_name in re.findall(r'\bgetPluralText\(\s*"(\w+)"', SOURCE):
        names |= {f"{plural_name}_one", f"{plural_name}_other"}
    assert len(names) > 50
    assert names - MESSAGES.keys() == set()


def test_every_string_is_referenced():
    """Only prefixes are compared, because a name such as status_dead is built from a code."""
    prefixes = {*re.findall(r'(?:"|__MSG_)([A-Za-z]\w*?)(?=["_])', SOURCE + json.dumps(MANIFEST))}
    prefixes |= {*re.findall(r"`(\w+)_\$\{", SOURCE)}
    prefixes |= {
        verb + suffix for verb in ("moved", "moving") for suffix in ("", "Back", "ToFolders")
    }
    assert {name.partition("_")[0] for name in MESSAGES} - prefixes == set()


def test_no_page_contains_untranslated_text():
    for page in EXTENSION.glob("pages/*/*.html"):
        assert re.sub(r"<[^>]*>", "", page.read_text(encoding="utf-8")).strip() == ""


@pytest.mark.parametrize(
    ("path", "code_list_pattern", "prefix"),
    [
        ("background/moves/move.js", r'\{([^}]*)"unconfirmed"\} Failure', "failure"),
        ("background/host/port.js", r"CONNECTION_ERROR_CODES = new Set\(([^)]*)\)", "status"),
    ],
)
def test_every_error_code_has_a_string(path, code_list_pattern, prefix):
    [code_list] = re.findall(code_list_pattern, (EXTENSION / path).read_text(encoding="utf-8"))
    codes = re.findall(r'"([\w-]+)"', code_list)
    assert codes
    assert {f"{prefix}_{code.replace('-', '_')}" for code in codes} - MESSAGES.keys() == set()
