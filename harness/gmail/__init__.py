"""An imitation of Gmail's IMAP service, with the default account settings."""

from harness.gmail.mailbox import ALL_MAIL, IMPORTANT, SPAM, STARRED, TRASH
from harness.gmail.server import GmailServer, GmailUser

__all__ = ["ALL_MAIL", "IMPORTANT", "SPAM", "STARRED", "TRASH", "GmailServer", "GmailUser"]
