"""The base of the stores that execute SQL statements on one database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swiftfile.store.database import open_database, translate_errors
from swiftfile.store.schema import Schema


class StatementStore:
    """Outside of `transaction`, each statement commits. Failures raise a `StoreError`."""

    def __init__(self, file: Path, schema: Schema) -> None:
        self._database = open_database(file, schema)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._execute("BEGIN IMMEDIATE")
        try:
            yield
            self._execute("COMMIT")
        finally:
            self._database.rollback()

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        with translate_errors():
            return self._database.execute(statement, parameters).fetchall()
