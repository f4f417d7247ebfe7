"""What has become of each file of a watched folder, kept in the ledger."""

import json
import os
import sqlite3
from contextlib import suppress
from typing import Any, NamedTuple

from nst_cli.pipeline.ledger import Ledger
from nst_cli.watch.writing import Stamp

# The row that counts the originals moved away. No file has this name.
MOVED = ""


class Record(NamedTuple):
    """`state` is done, failed, skipped or crashed; a crashed file is still to be tried again."""

    stamp: Stamp
    recipe: str
    state: str


# What a painter leaves before a result appears, in case the daemon stops before it hears of that.
UNFINISHED = Record("", "", "crashed")


def store(ledger: Ledger, watch: str, name: str, details: dict[str, Any] | None) -> None:
    row = watch.encode(), os.fsencode(name)
    if details is None:
        ledger.query("DELETE FROM watched WHERE watch = ? AND name = ?", *row)
    else:
        ledger.query("REPLACE INTO watched VALUES (?, ?, ?)", *row, json.dumps(details))


class Records:
    """Only the Record of a file is held in memory; its details are read when they are needed."""

    def __init__(self, ledger: Ledger, watch: str) -> None:
        self._ledger, self._watch = ledger, watch.encode()
        self._unsaved: dict[str, dict[str, Any] | None] = {}
        columns = ", ".join(f"json_extract(record, '$.{field}')" for field in Record._fields)
        query = f"SELECT name, {columns} FROM watched WHERE watch = ? AND name != x''"
        rows = ledger.query(query, self._watch)
        self.known = {os.fsdecode(name): Record(*values) for name, *values in rows}

    def details(self, name: str) -> dict[str, Any]:
        if name in self._unsaved:
            return dict(self._unsaved[name] or {})
        query = "SELECT record FROM watched WHERE watch = ? AND name = ?"
        rows = self._ledger.query(query, self._watch, os.fsencode(name))
        return dict(json.loads(rows[0][0])) if rows else {}

    def put(self, name: str, record: Record, details: dict[str, Any]) -> None:
        self.known[name], self._unsaved[name] = record, details | record._asdict()
        self.save()

    def drop(self, *names: str) -> None:
        for name in names:
            self.known.pop(name, None)
            self._unsaved[name] = None
        self.save()

    @property
    def moved(self) -> int:
        return int(self.details(MOVED).get("count", 0))

    def count_moved(self, name: str) -> None:
        self._unsaved[MOVED] = {"count": self.moved + 1}
        self.drop(name)

    def save(self) -> None:
        """What a full disk refuses is kept for the next call."""
        if not self._unsaved:
            return
        with suppress(sqlite3.OperationalError):
            with self._ledger.transaction():
                for name, details in self._unsaved.items():
                    store(self._ledger, self._watch.decode(), name, details)
            self._unsaved.clear()
