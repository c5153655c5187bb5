"""A database's schema, as the migrations that lead from an empty file to the current version."""

import sqlite3
from collections.abc import Callable
from contextlib import closing

Migration = str | Callable[[sqlite3.Connection], None]
"""SQL statements with semicolons between them and nowhere else, or a function.

A function runs inside a transaction, which it must not end: `executescript` and `commit` would.
"""

# Names are read as blobs, because a damaged name may not be valid UTF-8.
_COLUMNS_QUERY = """
SELECT CAST(m.name AS BLOB), c.cid, CAST(c.name AS BLOB), CAST(c.type AS BLOB), c."notnull", c.pk
FROM sqlite_master AS m LEFT JOIN pragma_table_info(m.name) AS c
"""


class Schema:
    """The first migration creates version 1, the second upgrades that to version 2, and so on.

    A new database runs the same migrations as an old one. A released migration never changes.
    """

    def __init__(self, *migrations: Migration) -> None:
        self.migrations = migrations
        self.version = len(migrations)

    def upgrade(self, database: sqlite3.Connection) -> None:
        """Run all missing migrations in one transaction, so a killed process changes nothing."""
        database.execute("BEGIN IMMEDIATE")
        with database:
            # Another process may have upgraded it while this one waited for the lock.
            for migration in self.migrations[get_version(database) :]:
                _apply_migration(migration, database)
                database.execute(f"PRAGMA user_version = {get_version(database) + 1}")

    def matches_tables(self, database: sqlite3.Connection, version: int) -> bool:
        """Return whether `database` has the tables and columns of `version`.

        A changed byte can leave a table definition that is valid, but misinterprets the rows.
        """
        actual_columns = set(database.execute(_COLUMNS_QUERY))
        if version <= 0:
            return version == 0 and not actual_columns
        with closing(sqlite3.connect(":memory:")) as reference:
            for migration in self.migrations[:version]:
                _apply_migration(migration, reference)
            return set(reference.execute(_COLUMNS_QUERY)) <= actual_columns


def get_version(database: sqlite3.Connection) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    return version


def _apply_migration(migration: Migration, database: sqlite3.Connection) -> None:
    if isinstance(migration, str):
        for statement in migration.split(";"):
            database.execute(statement)
    else:
        migration(database)
