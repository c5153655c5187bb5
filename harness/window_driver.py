"""The methods of `Thunderbird` that use its windows: selection, keys, theme and screenshots."""

import base64
import re
from pathlib import Path
from typing import Literal

from harness.application import Application
from harness.page import Page, build_modifier_flags


class WindowDriver(Application):
    @property
    def message(self) -> Page:
        """The message in the reading pane, or in the current message tab."""
        return Page(self.run_in_chrome, "getMessagePane()")

    @property
    def bar(self) -> Page:
        """The bar above that message."""
        return Page(self.run_in_chrome, "getMessagePane()", shadow_only=True)

    @property
    def window_bar(self) -> Page:
        """The bar in the newest message window."""
        return Page(self.run_in_chrome, "getMessagePane(true)", shadow_only=True)

    def show_folder(self, folder: str) -> None:
        """Switch to the first tab, and show `folder` in it."""
        self.run_in_chrome(
            """
            tabmail.switchToTab(0);
            const pane = getAbout3Pane();
            if (pane.gFolder !== getFolder(path)) pane.displayFolder(getFolder(path));
            await waitUntil(() => pane.gFolder === getFolder(path));
            await waitUntil(() => pane.dbViewWrapperListener.allMessagesLoaded);
            """,
            path=folder,
        )

    def select_messages(self, folder: str, *subjects: str) -> None:
        """Select messages in the list. For a single message, wait until it is displayed."""
        self.show_folder(folder)
        self.run_in_chrome(
            "await selectHeaders(subjects.map((subject) => getHeader(path, subject)))",
            path=folder,
            subjects=subjects,
        )

    def open_message(self, folder: str, subject: str, where: Literal["tab", "window"]) -> Page:
        """Open a message in a new tab or window, and return its bar."""
        self.run_in_chrome(
            """
            const header = getHeader(path, subject);
            const messageURI = header.folder.getUriForMsg(header);
            if (inWindow) MailUtils.openMessageInNewWindow(header);
            else tabmail.openTab("mailMessageTab", { messageURI });
            await waitUntil(() => isDisplayed(header, inWindow), `${subject} to be displayed`);
            if (inWindow) getAboutMessage(true).top.focus();
            """,
            path=folder,
            subject=subject,
            inWindow=where == "window",
        )
        return self.window_bar if where == "window" else self.bar

    def get_displayed_subject(self) -> str | None:
        """Return the subject of the message in the current tab, if it displays one."""
        body = "const header = getAboutMessage()?.gMessage; return header && getSubject(header)"
        subject: str | None = self.run_in_chrome(body)
        return subject

    def close_other_views(self) -> None:
        """Close every tab except the first, and every window except the main window."""
        self.run_in_chrome(
            """
            for (const otherWindow of Services.wm.getEnumerator(null)) {
              if (otherWindow !== window) otherWindow.close();
            }
            tabmail.closeOtherTabs(0);
            window.focus();
            await waitUntil(() => Services.focus.activeWindow === window);
            """
        )

    def press_keys(self, *keys: str) -> None:
        """Press keys such as "Alt+Shift+1", "Ctrl+z" or "ArrowDown" in the active window."""
        for key in keys:
            *modifiers, name = re.split(r"\+(?=.)", key)
            self.run_in_chrome(
                """
                const eventUtils = loadEventUtils();
                eventUtils.synthesizeKey(key, flags, eventUtils.window);
                """,
                key=name if len(name) == 1 else f"KEY_{name}",
                flags=build_modifier_flags(modifiers),
            )

    def type_text(self, text: str) -> None:
        """Type `text` into the focused element."""
        self.press_keys(*text)

    def set_dark_theme(self, dark: bool) -> None:
        """Enable Thunderbird's built-in dark or light theme."""
        self.run_in_chrome(
            """
            const theme = await AddonManager.getAddonByID(themeId);
            await theme.enable();
            const isDark = () => window.matchMedia("(prefers-color-scheme: dark)").matches;
            await waitUntil(() => isDark() === dark);
            """,
            themeId=f"thunderbird-compact-{'dark' if dark else 'light'}@mozilla.org",
            dark=dark,
        )

    def resize_window(self, width: int, height: int) -> None:
        self.marionette.set_window_rect(x=0, y=0, width=width, height=height)

    def save_screenshot(self, output_file: Path | str, page: Page | None = None) -> Path:
        """Save a PNG of `page`, or else of the active window, which does not include popups."""
        encoded = self.run_in_chrome(f"return captureScreenshot({page.browser if page else ''})")
        path = Path(output_file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(encoded))
        return path
