"""Reads mailboxes on disk (mbox, Maildir, MH, Apple Mail, Gmail Takeout). Nothing is modified.

`mailbox.Mailbox` is the entry point. It works in three steps:

1. `layout` walks the directories and builds a tree of `sources.MessageSource`s.
2. `classification` detects the accounts in that tree, and gives each `folders.Folder` a role.
3. On demand, a source indexes its messages, and `entries` reads their bytes.

`roles` infers a folder's role from its name. The add-on's host uses it too.
"""
