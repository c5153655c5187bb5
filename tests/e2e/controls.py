"""Helpers that operate the controls of the add-on's pages, and read the stored settings."""


def select_option(page, select_id, value):
    """Set the value of a <select>. Its list opens outside the page, so it cannot be clicked."""
    page.wait_for_selector(f"#{select_id}")
    page.run_script(
        """
        const select = document.getElementById(selectId);
        select.value = value;
        select.dispatchEvent(new Event("change", { bubbles: true }));
        """,
        selectId=select_id,
        value=value,
    )


def get_stored_value(tb, name):
    return tb.background.run_script(
        "return (await messenger.storage.local.get(name))[name]", name=name
    )
