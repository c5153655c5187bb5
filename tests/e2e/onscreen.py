"""Helpers that read and operate the bar, the toolbar button and the popup."""

from contextlib import contextmanager

from synced import make_messages, wait_until_idle

from harness.waiting import wait_for_value, wait_until

TOPIC_BY_FOLDER = {
    "Home/Taxes": "tax",
    "Travel": "flight",
    "Work/Plans": "sprint",
    "Garden": "rose",
}


def make_filed_mail(count=4):
    return {folder: make_messages(topic, count) for folder, topic in TOPIC_BY_FOLDER.items()}


def deliver_message(thunderbird, topic, number, **options):
    """Deliver a message about `topic` to the local Inbox, and return its subject."""
    thunderbird.deliver_messages("Inbox", *make_messages(topic, 1, first=number, **options))
    return f"{topic} {number}"


def wait_for_buttons(bar):
    """Wait until the folder buttons are painted and their keys work, and return their labels."""
    painted_count = "return Number(queryAll('#bar')[0]?.getRootNode().host.dataset.shown)"
    wait_until(lambda: bar.is_open() and bar.run_privileged_script(painted_count), "the buttons")
    return bar.get_texts(".folder .name")


def get_selection(thunderbird):
    """Return the `headers` that the add-on tracks for the first tab, and its `bar` state."""
    return thunderbird.evaluate_in_addon("getSelection((await messenger.tabs.query({}))[0].id)")


def get_painted_folder_ids(thunderbird):
    """Return the folders on which the first tab's keys act, or None if no bar is painted."""
    return get_selection(thunderbird)["bar"].get("folderIds")


def get_toolbar_label(thunderbird):
    return thunderbird.run_in_chrome(
        "return window.document.querySelector('.unified-toolbar [extension]').textContent.trim()"
    )


def get_subject_with_buttons(thunderbird):
    """Return the selected message's subject if its folder buttons are painted, or else None."""
    selection = get_selection(thunderbird)
    return selection["headers"][0]["subject"] if selection["bar"].get("folderIds") else None


def show_message(thunderbird, subject, folder="Inbox"):
    """Select a message once sync is idle, and return the labels of its folder buttons."""
    wait_until_idle(thunderbird)
    thunderbird.select_messages(folder, subject)
    return wait_for_buttons(thunderbird.bar)


def wait_for_messages(thunderbird, folder, *subjects):
    """Wait until `folder` lists all of `subjects`."""
    wait_for_value(lambda: set(subjects) - set(thunderbird.list_subjects(folder)), set())


def wait_for_popup(thunderbird, selector="li"):
    """Wait until the popup has an element that matches `selector`, focus it, and return it."""
    page = thunderbird.get_page("popup.html")
    page.wait_for_selector(selector)
    # Marionette's focus mode prevents a popup from taking the focus.
    thunderbird.run_in_chrome(f"{page.browser}.focus()")
    return page


def wait_for_popup_suggestions(thunderbird):
    """Wait until the popup's suggestions are painted and their keys work, and return the popup.

    On a slow machine, the popup first lists the folders without suggestions.
    """
    wait_until(lambda: thunderbird.evaluate_in_addon("getPopupFolderIds()"), "popup suggestions")
    return wait_for_popup(thunderbird)


def close_popup(thunderbird):
    """Close the popup if it is open. A problem notice opens it in a tab that has no bar."""
    page = thunderbird.get_page("popup.html")
    if page.is_open():
        page.run_script("setTimeout(close)")
        wait_until_closed(page)


def hold_shortcut(thunderbird, key):
    """Hold Alt+Shift+`key` for a second, with a delay of 600 ms before the first repeat."""
    thunderbird.run_in_chrome(
        """
        const events = loadEventUtils();
        const sendKey = (options) =>
          events.synthesizeKey(key, { altKey: true, shiftKey: true, ...options }, events.window);
        // Like a keyboard's events, those that are due while Thunderbird is busy arrive at once.
        let dueTime = Date.now();
        for (const [repeat, delayMs] of [600, ...Array(12).fill(35)].entries()) {
          sendKey({ type: "keydown", repeat: Math.min(repeat, 1) });
          dueTime += delayMs;
          if (dueTime > Date.now()) {
            await new Promise((resolve) => window.setTimeout(resolve, dueTime - Date.now()));
          }
        }
        sendKey({ type: "keyup" });
        """,
        key=key,
    )
    wait_until_idle(thunderbird)


def rename_folder(thunderbird, folder, name):
    thunderbird.background.run_script(
        "await messenger.folders.rename(id, name)", id=thunderbird.get_folder_id(folder), name=name
    )
    wait_until_idle(thunderbird)


@contextmanager
def suspend_host(thunderbird):
    """Stop the host process for the duration of the block, so that no request is answered."""
    host = thunderbird.find_host_process()
    host.suspend()
    try:
        yield
    finally:
        host.resume()


def wait_until_closed(page):
    wait_for_value(page.is_open, False)


def find_unnamed_controls(page):
    """Return the HTML of the visible controls that have no accessible name."""
    return page.run_privileged_script(
        """
        const hasName = (control) =>
          getText(control) || control.ariaLabel || control.labels?.length ||
          control.hasAttribute("aria-labelledby");
        return queryVisible("button, input, select, progress, [role=progressbar]")
          .filter((control) => !hasName(control))
          .map((control) => control.outerHTML);
        """
    )
