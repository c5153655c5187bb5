"""Reads, clicks and runs scripts in one document: a page of the add-on, or a message's bar."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from harness.waiting import wait_until


class ScriptError(Exception):
    """A script threw an exception inside Thunderbird."""


class PageNotOpenError(ScriptError):
    """The document is not open."""


def build_call_expression(body: str, arguments: dict[str, Any]) -> str:
    """Return JavaScript that runs `body` with `arguments`, and resolves to the result as JSON."""
    names = ", ".join(arguments)
    return (
        f"(async ({{{names}}}) => {{\n{body}\n}})({json.dumps(arguments)})"
        ".then((value) => JSON.stringify(value ?? null))"
    )


def build_modifier_flags(modifiers: Iterable[str]) -> dict[str, bool]:
    """Convert modifiers such as ["Ctrl"] to event properties such as {"ctrlKey": True}."""
    return {f"{modifier.lower()}Key": True for modifier in modifiers}


@dataclass(frozen=True)
class Page:
    """A handle that looks its document up at each call, so it survives reloads and restarts."""

    run_in_chrome: Callable[..., Any]
    browser: str
    """A chrome script expression for the <browser> element that holds the document."""
    shadow_only: bool = False
    """Whether selectors match only inside the bar's shadow root, and not in the message."""

    def is_open(self) -> bool:
        return bool(self.run_in_chrome(f"return Boolean({self.browser})"))

    def wait_until_loaded(self) -> Self:
        """Wait until a page of the add-on is open, and its modules have been evaluated."""
        is_complete = "return document.readyState === 'complete' && document.scripts.length"
        wait_until(lambda: self._run_if_open(is_complete), self.browser)
        # readyState is "complete" while a module is still suspended at a top-level await.
        self.run_script("await Promise.all([...document.scripts].map(({ src }) => import(src)))")
        return self

    def run_script(self, body: str, **arguments: Any) -> Any:
        """Run `body` as an async function of the page, with `messenger` and `import()`."""
        return self._evaluate(build_call_expression(body, arguments), privileged=False)

    def run_privileged_script(self, body: str, **arguments: Any) -> Any:
        """Run `body` as an async function with system privileges, which open closed shadow roots.

        In scope are `arguments`, `window`, `document`, `queryAll(selector)`,
        `queryVisible(selector)`, `getText(element)` and `click(element)`.
        """
        return self._evaluate(build_call_expression(body, arguments), privileged=True)

    def get_texts(self, selector: str) -> list[str]:
        """Return the text of each visible match, or an empty list if the page is not open."""
        body = "return queryVisible(selector).map(getText)"
        return list(self._run_if_open(body, selector=selector) or [])

    def get_attributes(self, selector: str, name: str) -> list[str | None]:
        """Return the attribute `name` of each visible match."""
        body = "return queryVisible(selector).map((element) => element.getAttribute(name))"
        return list(self._run_if_open(body, selector=selector, name=name) or [])

    def wait_for_selector(self, selector: str) -> list[str]:
        """Wait until `selector` has a visible match, and return the text of each."""
        return wait_until(lambda: self.get_texts(selector), selector)

    def click(
        self,
        selector: str,
        *,
        text: str = "",
        index: int = 0,
        modifiers: Iterable[str] = (),
        count: int = 1,
    ) -> None:
        """Click the visible match at `index` among those that contain `text`, once it is enabled.

        `count` is 2 for a double click.
        """
        body = """
            const matches = queryVisible(selector)
              .filter((element) => getText(element).includes(substring));
            const target = matches.at(index);
            if (!target || target.disabled) return "absent";
            click(target, options);
        """
        options = {"count": count, **build_modifier_flags(modifiers)}

        def try_click() -> bool:
            # The click is synthesized inside the page, so it does not focus the <browser>.
            self.run_in_chrome(f"{self.browser}?.focus()")
            try:
                result = self.run_privileged_script(
                    body, selector=selector, substring=text, index=index, options=options
                )
            except PageNotOpenError:
                return False
            # A click that closes the page has no result, so only a failure is reported.
            return bool(result != "absent")

        wait_until(try_click, f"a clickable {selector} with the text {text!r}")

    def _run_if_open(self, body: str, **arguments: Any) -> Any:
        try:
            return self.run_privileged_script(body, **arguments)
        except PageNotOpenError:
            return None

    def _evaluate(self, source: str, privileged: bool) -> Any:
        reply = self.run_in_chrome(
            f"""
            const browser = {self.browser};
            return browser?.messageManager && evaluateInBrowser(browser, request);
            """,
            request={"source": source, "privileged": privileged, "shadowOnly": self.shadow_only},
        )
        if reply is None:
            raise PageNotOpenError(f"{self.browser} is not open")
        if "error" in reply:
            raise ScriptError(reply["error"])
        return json.loads(reply.get("json", "null"))
