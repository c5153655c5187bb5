"""The sets of shortcuts: against Thunderbird's own keys, and as X11 key events."""

import json
import re
import subprocess

import pytest
from controls import select_option
from onscreen import deliver_message, make_filed_mail, show_message, wait_for_messages

from harness.locations import EXTENSION
from harness.waiting import wait_for_value, wait_until

COMMANDS = json.loads((EXTENSION / "manifest.json").read_text())["commands"]
# X11 key codes identify physical keys, independently of the layout.
KEY_CODES = {
    "Alt": 64,
    "Shift": 50,
    "Ctrl": 37,
    **{digit: 10 + index for index, digit in enumerate("1234567890")},
    **{f"F{number}": 66 + number for number in range(1, 11)},
    "F11": 95,
    "F12": 96,
}
# Returns each of Thunderbird's shortcuts on `os`, as its sorted modifiers and its key.
LIST_THUNDERBIRD_SHORTCUTS_SCRIPT = """
    const { ShortcutsManager } =
      ChromeUtils.importESModule("resource:///modules/ShortcutsManager.sys.mjs");
    const shortcuts = [];
    const addShortcut = (modifiers, key) => shortcuts.push([modifiers.sort(), key.toUpperCase()]);
    for (const { key, modifiers } of ShortcutsManager.shortcuts.filter(({ key }) => key)) {
      const flags = modifiers[os === "mac" ? "macosx" : os];
      addShortcut(["alt", "ctrl", "meta", "shift"].filter((name) => flags[`${name}Key`]), key);
    }
    const accel = os === "mac" ? "meta" : "ctrl";
    for (const { document } of Services.wm.getEnumerator(null)) {
      for (const element of document.querySelectorAll("keyset:not([id^=ext-]) key")) {
        const key = element.getAttribute("key") || element.getAttribute("keycode")?.slice(3);
        // This build is for Linux. Those for the other systems select tabs with accel, not Alt.
        const selectsTab = /^key_(mail|select.*Tab.?)$/.test(element.id);
        const names = selectsTab && os !== "linux"
          ? ["accel"] : element.getAttribute("modifiers")?.match(/\\w+/g) ?? [];
        const modifiers = names.map((name) => ({ accel, control: "ctrl" })[name] ?? name);
        // The modifiers before "any" are optional.
        const anyIndex = modifiers.indexOf("any");
        if (key) addShortcut(modifiers.slice(anyIndex + 1), key);
        if (key && anyIndex >= 0) addShortcut(modifiers.toSpliced(anyIndex, 1), key);
      }
    }
    return shortcuts;
"""


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared):
    prefs = {"mailnews.mark_message_read.auto": False}
    thunderbird = launch_shared(local=make_filed_mail(), screen="xvfb", prefs=prefs)
    run_x_client(thunderbird, "xdotool", "mousemove", "600", "300")
    return thunderbird


@pytest.fixture
def tb(shared_thunderbird):
    yield shared_thunderbird
    shared_thunderbird.background.run_script(
        "for (const name of names) await messenger.commands.reset(name)", names=list(COMMANDS)
    )


def run_x_client(tb, *command):
    subprocess.run(command, env=tb.environment, check=True)


def set_layout(tb, layout, option=""):
    run_x_client(tb, "setxkbmap", "-layout", layout, "-option", "", "-option", option)


def press_physical_keys(tb, *shortcuts):
    """Press shortcuts such as "Alt+Shift+1", each key in the order in which it is named."""
    arguments = []
    for shortcut in shortcuts:
        codes = [str(KEY_CODES[key]) for key in shortcut.split("+")]
        arguments += [argument for code in codes for argument in ("keydown", "--delay=0", code)]
        arguments += [argument for code in codes[::-1] for argument in ("keyup", "--delay=0", code)]
    run_x_client(tb, "xdotool", *arguments)


def call_shortcut_sets(tb, function_name, *arguments):
    return tb.background.run_script(
        "return (await import('/shared/shortcut-sets.js'))[name](...values)",
        name=function_name,
        values=arguments,
    )


def parse_shortcut(shortcut, os):
    """Convert a manifest's shortcut to the form of LIST_THUNDERBIRD_SHORTCUTS_SCRIPT."""
    *modifiers, key = shortcut.split("+")
    names = {"MacCtrl": "ctrl", "Command": "meta", "Ctrl": "meta" if os == "mac" else "ctrl"}
    return [sorted(names.get(modifier, modifier.lower()) for modifier in modifiers), key]


def test_no_set_has_a_key_of_thunderbird_and_each_system_has_a_two_key_set(tb):
    tb.open_message("Garden", "rose 1", "window")
    tb.background.run_script("await messenger.compose.beginNew()")
    try:
        used_by_os = {
            os: tb.run_in_chrome(LIST_THUNDERBIRD_SHORTCUTS_SCRIPT, os=os)
            for os in ("linux", "win", "mac")
        }
    finally:
        tb.close_other_views()
    for os, used in used_by_os.items():
        known_conflicts = ["Ctrl+2", "MacCtrl+2" if os == "mac" else "Alt+2", "Shift+F3", "Shift+1"]
        assert all(parse_shortcut(shortcut, os) in used for shortcut in known_conflicts)

        sets = [entry["shortcuts"] for entry in call_shortcut_sets(tb, "getShortcutSets", os)]
        assert sets[0] == {
            name: command["suggested_key"]["mac" if os == "mac" else "default"]
            for name, command in COMMANDS.items()
            if "suggested_key" in command
        }
        assert {shortcut.count("+") for shortcut in sets[-1].values()} == {1}
        for shortcuts in sets:
            assert len(set(shortcuts.values())) == len(shortcuts) == len(sets[0])
            assert [
                value for value in shortcuts.values() if parse_shortcut(value, os) in used
            ] == []


def test_every_key_of_every_set_arrives_in_every_layout(tb):
    show_message(tb, deliver_message(tb, "tax", 60))
    # The commands are recorded instead of run.
    tb.run_in_chrome(
        """
        const { shortcuts } = getExtension();
        window.originalOnCommand = shortcuts.onCommand;
        shortcuts.onCommand = (name) => window.commandNames.push(name);
        """
    )
    try:
        for shortcut_set in call_shortcut_sets(tb, "listShortcutSets"):
            call_shortcut_sets(tb, "applyShortcutSet", shortcut_set)
            shortcuts = shortcut_set["shortcuts"]
            for layout in ("us", "ru", "fr", "de"):
                set_layout(tb, layout)
                tb.run_in_chrome("window.commandNames = []")
                press_physical_keys(tb, *shortcuts.values())
                wait_for_value(
                    lambda layout=layout: (layout, tb.run_in_chrome("return window.commandNames")),
                    (layout, list(shortcuts)),
                )
    finally:
        tb.run_in_chrome("getExtension().shortcuts.onCommand = window.originalOnCommand")
    view_state = "return [tabmail.tabInfo.length, getMessagePane().fullZoom]"
    assert tb.run_in_chrome(view_state) == [1, 1] and tb.get_tags("Inbox", "tax 60") == []


def test_ctrl_digit_set_of_an_earlier_release_becomes_the_two_key_set(tb):
    set_layout(tb, "us")
    old_names = [name for name in COMMANDS if not re.fullmatch("pin-[4-9]|accept-tags", name)]
    tb.background.run_script(
        """
        for (const { name, shortcut } of await messenger.commands.getAll()) {
          if (!names.includes(name)) continue;
          const oldShortcut = shortcut?.replace("Alt+Shift", "Ctrl") ?? "";
          await messenger.commands.update({ name, shortcut: oldShortcut });
        }
        """,
        names=old_names,
    )
    call_shortcut_sets(tb, "migrateShortcutSet")
    subject = deliver_message(tb, "tax", 70)
    show_message(tb, subject)
    assert tb.bar.get_texts(".folder .number") == ["7", "8", "9"]
    press_physical_keys(tb, "Ctrl+7")
    wait_for_messages(tb, "Home/Taxes", subject)
    press_physical_keys(tb, "Shift+F12")
    wait_for_messages(tb, "Inbox", subject)


def test_alt_shift_as_layout_switch_changes_no_mail_and_another_key_set_works(tb):
    set_layout(tb, "us,ru", "grp:alt_shift_toggle")
    subject = deliver_message(tb, "rose", 50)
    show_message(tb, subject)
    read_flags_and_tags = (
        "return listHeaders('Inbox').map((hdr) => [hdr.flags, hdr.getStringProperty('keywords')])"
    )
    initial_flags_and_tags = tb.run_in_chrome(read_flags_and_tags)
    for key in [*"1234567890", "F1", "F2", "F3"]:
        press_physical_keys(tb, f"Shift+Alt+{key}", f"Alt+Shift+{key}")
    page = tb.open_page("pages/settings/settings.html")
    page.wait_for_selector("kbd")
    assert tb.run_in_chrome(read_flags_and_tags) == initial_flags_and_tags

    select_option(page, "key-set", "Ctrl+Shift+")
    wait_until(lambda: "Ctrl+Shift+9" in page.get_texts("kbd"))
    tb.close_other_views()
    show_message(tb, subject)
    press_physical_keys(tb, "Ctrl+Shift+1")
    wait_for_messages(tb, "Garden", subject)
