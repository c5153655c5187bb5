"""Tests that special folders are recognized by name, and that ordinary folders are not."""

from unicodedata import normalize

import pytest

from swiftfile.mailboxes.roles import Role, infer_role

# Each value is a "|"-separated list of folder paths.
PATHS_BY_ROLE = {
    Role.INBOX: "INBOX|Posteingang|受信トレイ|Входящие",
    Role.ARCHIVE: "Archive|Archiv/2020|Archives/2020/2020-01|INBOX/Archive/2020/07|Archives/Inbox",
    Role.TRASH: "Deleted Messages|deleted_items|Kosz/Stare|INBOX/Trash/Taxes|[Gmail]/Bin|ゴミ箱"
    "|[Imap]/Trash|Éléments supprimés",
    Role.JUNK: "Spam|Junk-E-Mail|INBOX/spam|[Google Mail]/Spam|Courrier indésirable",
    Role.SENT: "Sent Messages|sent-mail|Sent/2019|[Gmail]/Messages envoyés|Archives/2020/Sent",
    Role.UNSENT: "Drafts|Templates|Unsent Messages|ENTWÜRFE|[Gmail]/Brouillons",
    Role.ALL_MAIL: "[Gmail]/All Mail|[Gmail]/Todos|All Mail",
    Role.VIEW: "[Gmail]|[Gmail]/Starred|[Gmail]/Wichtig",
    Role.FILED: "Invoices/Sent|Book/Drafts|House/Trash|Lists/Spam|Sent/Offers|Inbox/Bills|2020"
    "|Inbox/2020|Archives/Taxes|Archives/Taxes/2023|Archives/2020/Taxes|Archives/12|Todos|Kos"
    "|Important|Trash collection|Maler|Modelos|Work/Archive",
}


@pytest.mark.parametrize(
    ("path", "expected_role"),
    [
        (path, expected_role)
        for expected_role, paths in PATHS_BY_ROLE.items()
        for path in paths.split("|")
    ],
)
def test_role_is_inferred_from_folder_path(path, expected_role):
    assert infer_role(path.split("/")) is expected_role
    assert infer_role(normalize("NFD", path).split("/")) is expected_role
