"""Mail cannot hide, restyle or click the bar, and the bar is never copied into mail."""

import json

import pytest
from onscreen import make_filed_mail, show_message, wait_for_buttons, wait_for_messages

from harness.messages import build_message
from harness.page import Page
from harness.waiting import wait_for_value, wait_until

COVER_STYLE = "position: fixed; inset: 0; width: auto; height: auto; margin: 0; background: red"
TOPMOST_COVER_STYLE = f"{COVER_STYLE}; z-index: 2147483647"


def build_universal_style(declarations):
    important = "".join(f"{declaration} !important;" for declaration in declarations.split(";"))
    return f"<style>*, :root, swiftfile-bar {{ {important} }}</style>"


HOSTILE_HTML = {
    "harmless": "",
    "hidden": build_universal_style(
        "display: none; visibility: hidden; content-visibility: hidden"
    ),
    "faded": build_universal_style(
        "opacity: 0; filter: blur(9px); clip-path: inset(50%); mask: url(none)"
    ),
    "moved": build_universal_style(
        "transform: scale(0); zoom: 0.1; contain: strict; translate: -999px"
    ),
    "restyled": build_universal_style(
        "color: red; font: 40px serif; direction: rtl; letter-spacing: 9px; pointer-events: none;"
        "writing-mode: vertical-rl; color-scheme: only dark; text-transform: uppercase"
    ),
    "covered": f'<div style="{TOPMOST_COVER_STYLE}"></div>'
    f'<style>*::before, *::after, ::backdrop {{ content: ""; {TOPMOST_COVER_STYLE} }}</style>',
    "animated": "<style>@keyframes away { from, to { opacity: 0; visibility: hidden; scale: 0 } }"
    "* { animation: away 1s infinite }</style>",
    "inert": '<html inert hidden aria-hidden="true" style="display: none !important"><body inert>',
    "fonts": "<style>@font-face { font-family: system-ui; src: local('DejaVu Serif') }</style>",
    "impostor": '<swiftfile-bar id="bar"><form name="body"></form><img name="documentElement">'
    '<label for="other">flight</label></swiftfile-bar>',
}
TOP_LAYER_HTML = {
    "popover": f'<button popovertarget="it">flight</button>'
    f'<div id="it" popover="manual" style="{COVER_STYLE}">',
    "dialog": f'<button commandfor="it" command="show-modal">flight</button>'
    f'<dialog id="it" style="{COVER_STYLE}">',
}
CAPTURE_FIRST_BUTTON_SCRIPT = """
    const area = new DOMRect(0, 0, 80, 38);
    const { currentWindowGlobal } = getMessagePane().browsingContext;
    const image = await currentWindowGlobal.drawSnapshot(area, 1, "white");
    const canvas = window.document.createElementNS("http://www.w3.org/1999/xhtml", "canvas");
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
"""


@pytest.fixture(scope="module")
def tb(launch_shared):
    inbox = [
        build_message(
            f"flight {name}", "flight", sender="flight@flight.example", html=f"{html}<p>Ahoy"
        )
        for name, html in (HOSTILE_HTML | TOP_LAYER_HTML).items()
    ]
    prefs = {"print.prefer_system_dialog": False}
    return launch_shared(local={**make_filed_mail(), "Inbox": inbox}, prefs=prefs)


@pytest.fixture(scope="module")
def reference_image(tb):
    show_message(tb, "flight harmless")
    return tb.run_in_chrome(CAPTURE_FIRST_BUTTON_SCRIPT)


def assert_bar_is_intact(tb, reference_image, subject):
    # Move the pointer off the button, to end its hover style.
    tb.bar.click("#progress")
    wait_for_value(lambda: tb.run_in_chrome(CAPTURE_FIRST_BUTTON_SCRIPT) == reference_image, True)
    tb.bar.click(".folder", text="Travel")
    wait_for_messages(tb, "Travel", subject)


@pytest.mark.parametrize("name", list(HOSTILE_HTML)[1:])
def test_message_css_and_markup_do_not_affect_the_bar(tb, reference_image, name):
    assert show_message(tb, f"flight {name}")[0] == "Travel"
    assert_bar_is_intact(tb, reference_image, f"flight {name}")


@pytest.mark.parametrize("name", TOP_LAYER_HTML)
def test_popover_or_dialog_in_a_message_does_not_cover_the_bar(tb, reference_image, name):
    show_message(tb, f"flight {name}")
    tb.message.click("body button")
    assert_bar_is_intact(tb, reference_image, f"flight {name}")


def test_synthetic_click_is_ignored(tb):
    show_message(tb, "flight harmless")
    tb.bar.run_privileged_script(
        """
        const click = new window.wrappedJSObject.MouseEvent("click");
        const [button] = queryAll(".folder");
        window.wrappedJSObject.EventTarget.prototype.dispatchEvent.call(button, click);
        """
    )
    tb.bar.click("#why")
    tb.bar.wait_for_selector("#reasons li")
    assert "flight harmless" in tb.list_subjects("Inbox")


def assert_has_no_bar_content(text):
    assert "Ahoy" in text
    assert not [word for word in ("swiftfile", "travel", "other…") if word in text.lower()]


@pytest.mark.parametrize("key", ["Ctrl+r", "Ctrl+l"], ids=["reply", "forward"])
def test_bar_is_not_quoted_after_select_all(tb, key):
    show_message(tb, "flight harmless")
    tb.run_in_chrome("getMessagePane().focus()")
    tb.press_keys("Ctrl+a", key)
    get_quoted_html = """
        const compose = Services.wm.getMostRecentWindow("msgcompose");
        const body = compose?.document.getElementById("messageEditor")?.contentDocument?.body;
        return body?.textContent.includes("Ahoy") && body.parentElement.outerHTML;
    """
    assert_has_no_bar_content(wait_until(lambda: tb.run_in_chrome(get_quoted_html)))
    tb.close_other_views()


@pytest.mark.parametrize("name", ["saved.eml", "saved.html", "saved.txt"])
def test_bar_is_not_in_saved_files(tb, tmp_path, name):
    show_message(tb, "flight harmless")
    file = tmp_path / name
    # Save As calls this function after its file picker has closed.
    tb.run_in_chrome(
        """
        const uri = getAboutMessage().gMessageURI;
        window.messenger.saveAs(uri, true, null, path, true);
        """,
        path=str(file),
    )
    wait_until(lambda: file.exists() and "Ahoy" in file.read_text())
    assert_has_no_bar_content(file.read_text())


def test_bar_is_not_printed(tb):
    show_message(tb, "flight harmless")
    tb.press_keys("Ctrl+p")
    preview = Page(tb.run_in_chrome, "window.document.querySelector('.printPreviewBrowser')")
    wait_for_value(lambda: preview.get_texts("body p"), ["Ahoy"])
    assert preview.get_texts("swiftfile-bar, #bar, .folder") == []
    tb.run_in_chrome("window.PrintUtils.getTabDialogBox(getMessagePane()).abortAllDialogs()")
    assert wait_for_buttons(tb.bar)[0] == "Travel"


def test_bar_text_is_skipped_by_find_but_exposed_to_screen_readers(tb):
    tb.deliver_messages(
        "Inbox", build_message("flight find", "We travel at nine.", sender="flight@flight.example")
    )
    show_message(tb, "flight find")
    get_accessible_name = """
        const service = Cc["@mozilla.org/accessibilityService;1"]
          .getService(Ci.nsIAccessibilityService);
        const bar = getMessagePane().contentDocument.querySelector("swiftfile-bar");
        const other = bar.openOrClosedShadowRoot.getElementById("other");
        return (await waitUntil(() => service.getAccessibleFor(other))).name;
    """
    tb.press_keys("Ctrl+f")
    wait_until(
        lambda: tb.run_in_chrome(
            "return !!getAboutMessage().document.activeElement.closest('findbar')"
        )
    )
    tb.type_text("travel")
    is_match_in_body = """
        const selection = window.getSelection();
        return selection.toString() && document.body.contains(selection.anchorNode);
    """
    wait_for_value(lambda: tb.message.run_privileged_script(is_match_in_body), True)
    tb.press_keys("Escape")
    assert tb.run_in_chrome(get_accessible_name) == "Other…"


def test_fixed_header_is_moved_below_the_bar(tb):
    html = '<div id="top" style="position: fixed; top: 0; height: 30px">News</div><p>flight'
    tb.deliver_messages(
        "Inbox", build_message("flight fixed", sender="flight@flight.example", html=html)
    )
    show_message(tb, "flight fixed")
    top = "return document.getElementById('top').getBoundingClientRect().top"
    wait_for_value(lambda: tb.message.run_privileged_script(top), 40)


@pytest.fixture
def dark_mode_addon(tb):
    """Install an add-on that inverts the colours of every message with a CSS filter."""
    addon_directory = tb.root / "night"
    addon_directory.mkdir()
    script = {"css": [{"code": "html { filter: invert(1) }"}]}
    manifest = {
        "manifest_version": 2,
        "name": "night",
        "version": "1",
        "permissions": ["messagesModify"],
        "background": {"scripts": ["night.js"]},
    }
    (addon_directory / "manifest.json").write_text(json.dumps(manifest))
    (addon_directory / "night.js").write_text(
        f"messenger.messageDisplayScripts.register({json.dumps(script)})"
    )
    addon_id = tb.run_in_chrome(
        "return (await AddonManager.installTemporaryAddon(await IOUtils.getDirectory(path))).id",
        path=str(addon_directory),
    )
    yield
    tb.run_in_chrome("await (await AddonManager.getAddonByID(id)).uninstall()", id=addon_id)


def test_filter_of_a_dark_mode_addon_applies_but_that_of_a_message_does_not(tb, dark_mode_addon):
    page_filter = "return window.getComputedStyle(document.documentElement).filter"
    for name in "harmless", "faded":
        html = f"{HOSTILE_HTML[name]}<p>flight"
        tb.deliver_messages(
            "Inbox", build_message(f"night {name}", sender="flight@flight.example", html=html)
        )
        show_message(tb, f"night {name}")
        wait_for_value(lambda: tb.message.run_privileged_script(page_filter), "invert(1)")
