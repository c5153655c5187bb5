"""The methods of `Thunderbird` that read and change folders and messages without the UI."""

from collections.abc import Sequence

from harness.application import Application

_REFRESH_FOLDERS_SCRIPT = """
for (const folder of paths.length ? paths.map(getFolder) : MailServices.accounts.allFolders) {
  if (folder.server.type !== "ews") {
    await refreshFolder(folder);
  } else if (!folder.isServer) {
    await waitForUrl((listener) => folder.getNewMessages(null, listener));
  }
}
"""
_DISCOVER_FOLDERS_SCRIPT = """
for (const server of MailServices.accounts.allServers) {
  if (server.type === "imap") {
    await discoverFolders(server);
  } else if (server.type === "ews") {
    // `performExpand` reports no completion. `getNewMessages` does, and also syncs the folder
    // hierarchy, but it needs a folder that has been discovered.
    server.performExpand(null);
    const findInbox = () => server.rootFolder.getFolderWithFlags(Ci.nsMsgFolderFlags.Inbox);
    const inbox = await waitUntil(findInbox);
    await waitForUrl((listener) => inbox.getNewMessages(null, listener));
  }
}
"""


class MailDriver(Application):
    def refresh_folders(self, *folders: str, open_folders: bool = True) -> None:
        """Update the message lists of `folders` without changing the view.

        Without `folders`, discover new folders, and then update all if `open_folders` is set.
        """
        if not folders:
            self.run_in_chrome(_DISCOVER_FOLDERS_SCRIPT)
        if folders or open_folders:
            self.run_in_chrome(_REFRESH_FOLDERS_SCRIPT, paths=folders)

    def download_for_offline(self, *folders: str) -> None:
        """Download `folders` for offline use, after any download that Thunderbird has started."""
        for folder in folders:
            self.run_in_chrome(
                """
                const folder = getFolder(path);
                folder.setFlag(Ci.nsMsgFolderFlags.Offline);
                await waitUntil(() => !folder.locked);
                await waitForUrl((listener) => folder.downloadAllForOffline(listener, null));
                """,
                path=folder,
            )

    def list_folders(self) -> list[str]:
        """Return the paths of all folders, sorted."""
        body = """
            const { allFolders } = MailServices.accounts;
            return allFolders.filter((folder) => !folder.isServer).map(getFolderPath);
        """
        return sorted(self.run_in_chrome(body))

    def get_folder_id(self, folder: str) -> str:
        """Return the folder's id in the add-on API."""
        body = "return getExtension().folderManager.convert(getFolder(path)).id"
        return str(self.run_in_chrome(body, path=folder))

    def get_message_id(self, folder: str, subject: str) -> int:
        """Return the message's id in the add-on API, which is valid until the message moves."""
        body = "return getExtension().messageManager.convert(getHeader(path, subject)).id"
        return int(self.run_in_chrome(body, path=folder, subject=subject))

    def list_subjects(self, folder: str) -> list[str]:
        """Return the subjects of the folder's messages, sorted."""
        return sorted(self.run_in_chrome("return listHeaders(path).map(getSubject)", path=folder))

    def get_tags(self, folder: str, subject: str) -> list[str]:
        """Return the message's tag keys, sorted."""
        body = "return getTagKeys(getHeader(path, subject))"
        return sorted(self.run_in_chrome(body, path=folder, subject=subject))

    def create_folder(self, folder: str) -> None:
        """Create one folder below an existing folder, or at the top level of an account."""
        self.run_in_chrome(
            """
            const [, parentPath, name] = path.match(/^(.*[/:])?([^]+)$/);
            getFolder(parentPath ?? "").createSubfolder(name, null);
            await waitUntil(() => findFolder(path));
            """,
            path=folder,
        )

    def deliver_messages(self, folder: str, *messages: bytes) -> None:
        """Add new, unread messages to a local folder, as a POP download does."""
        self.run_in_chrome(
            "getFolder(path).QueryInterface(Ci.nsIMsgLocalMailFolder).addMessageBatch(messages)",
            path=folder,
            messages=[raw.decode("latin-1") for raw in messages],
        )

    def move_messages(
        self, subjects: str | Sequence[str], source: str, target: str, *, copy: bool = False
    ) -> None:
        """Move or copy messages through Thunderbird's copy service, so that Ctrl+Z can undo it."""
        self.run_in_chrome(
            """
            const headers = subjects.map((subject) => getHeader(source, subject));
            const status = await new Promise((resolve) => {
              const listener = {
                QueryInterface: ChromeUtils.generateQI(["nsIMsgCopyServiceListener"]),
                onStartCopy() {}, onProgress() {}, setMessageKey() {}, getMessageId() {},
                onStopCopy: resolve,
              };
              const allowUndo = true;
              MailServices.copy.copyMessages(getFolder(source), headers, getFolder(target), !copy,
                listener, window.msgWindow, allowUndo);
            });
            if (status) throw new Error(`the move from ${source} to ${target} failed: ${status}`);
            """,
            subjects=[subjects] if isinstance(subjects, str) else list(subjects),
            source=source,
            target=target,
            copy=copy,
        )

    def set_offline(self, offline: bool) -> None:
        self.run_in_chrome("Services.io.offline = offline", offline=offline)
