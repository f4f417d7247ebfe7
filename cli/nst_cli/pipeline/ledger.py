"""The record of what has been painted: one SQLite file."""

import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any

from filelock import FileLock, Timeout

from nst import Monitor, NstError, places
from nst_cli.pipeline.recipe import digest

VERSION = 1
# Paths are stored as bytes, since a file's name need not be valid text.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS results (
    job TEXT PRIMARY KEY,  -- the result's place, the source's content and the recipe, hashed
    output BLOB,           -- null once another result has taken its name
    fingerprint TEXT NOT NULL,
    finished INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS results_by_output ON results (output);
CREATE TABLE IF NOT EXISTS claims (
    job TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    partial BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS watched (
    watch BLOB NOT NULL,   -- the watched folder and its output folder
    name BLOB NOT NULL,
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (watch, name)
);
PRAGMA user_version = {VERSION};
"""
CLAIM_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    """`finished` is false from just before a result gets its name until just after."""

    output: Path | None
    fingerprint: str
    finished: bool


def ledger_path() -> Path:
    return places.state() / "ledger.sqlite"


class Ledger:
    """Safe between threads and processes. Use it in a `with` block."""

    def __init__(self, *, create: bool = True) -> None:
        path, self._lock = ledger_path(), RLock()
        self._owner = f"{os.getpid()}-{secrets.token_hex(4)}"
        self._presence: Any = None
        self._unreleased: dict[str, Path] = {}
        if create:
            (path.parent / "running").mkdir(parents=True, exist_ok=True)
            self._presence = _presence(self._owner)
            self._presence.acquire()
        location = path if create or path.exists() else ":memory:"
        try:
            self._database = sqlite3.connect(
                location, 60, isolation_level=None, check_same_thread=False
            )
            [(version,)] = self.query("PRAGMA user_version")
            if version > VERSION:
                raise NstError(f"The ledger {path} was written by a newer nst; upgrade to use it.")
            # A write-ahead log is faster, but is not safe where machines share a home folder.
            with suppress(sqlite3.OperationalError):
                self.query("PRAGMA journal_mode = TRUNCATE")
            if not version:
                self._database.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
        except sqlite3.OperationalError as error:
            raise NstError(f"The ledger {path} cannot be opened ({error}).") from error
        except sqlite3.DatabaseError as error:
            raise NstError(
                f"The ledger {path} is damaged ({error}). Delete it; no picture is lost."
            ) from error

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
        if self._presence:
            self._presence.release()
            Path(self._presence.lock_file).unlink(missing_ok=True)

    def query(self, statement: str, *values: object) -> list[Any]:
        bound = [os.fsencode(each) if isinstance(each, Path) else each for each in values]
        with self._lock:
            return self._database.execute(statement, bound).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Several changes for one wait on the disk."""
        with self._lock, self._database:
            self.query("BEGIN IMMEDIATE")
            yield

    def result(self, job: str) -> Result | None:
        rows = self.query("SELECT output, fingerprint, finished FROM results WHERE job = ?", job)
        return next((Result(_path(path), mark, bool(done)) for path, mark, done in rows), None)

    def is_output(self, path: Path) -> bool:
        return bool(self.query("SELECT 1 FROM results WHERE output = ?", path))

    def is_unchanged_output(self, path: Path) -> bool:
        rows = self.query("SELECT fingerprint FROM results WHERE output = ?", path)
        return os.access(path, os.R_OK) and (digest(path.read_bytes()),) in rows

    def expect(self, job: str, output: Path, fingerprint: str) -> None:
        self.query("REPLACE INTO results VALUES (?, ?, ?, 0)", job, output, fingerprint)

    def finish(self, job: str, output: Path, fingerprint: str) -> None:
        displace = "UPDATE results SET output = NULL WHERE output = ? AND fingerprint != ?"
        with self.transaction():
            self.query(displace, output, fingerprint)
            self.query("UPDATE results SET finished = 1 WHERE job = ?", job)

    def forget(self, job: str) -> None:
        self.query("DELETE FROM results WHERE job = ?", job)

    @contextmanager
    def claim(self, job: str, partial: Path, monitor: Monitor) -> Iterator[None]:
        """Be the only one working on a job, waiting if need be. `partial` is removed at the end."""
        while not self._try_claim(job, partial):
            monitor.check()
            self.catch_up()
            time.sleep(CLAIM_POLL_SECONDS)
            self.sweep()
        try:
            yield
        finally:
            self._unreleased[job] = partial
            self.catch_up()

    def catch_up(self) -> bool:
        """Release the claims that have ended. False if a full disk does not allow that yet."""
        with self._lock, suppress(sqlite3.OperationalError):
            for job, partial in list(self._unreleased.items()):
                self._release(job, self._owner, partial)
                del self._unreleased[job]
        return not self._unreleased

    def sweep(self) -> None:
        """Clear the claims and partial files of processes that died."""
        folder = ledger_path().parent / "running"
        owners = {owner for (owner,) in self.query("SELECT owner FROM claims")}
        with FileLock(ledger_path().with_suffix(".lock")):
            for owner in owners.union(path.stem for path in folder.iterdir()) - {self._owner}:
                with suppress(Timeout), _presence(owner).acquire(timeout=0):
                    for job, partial in self.query(
                        "SELECT job, partial FROM claims WHERE owner = ?", owner
                    ):
                        self._release(job, owner, Path(os.fsdecode(partial)))
                    with suppress(OSError):
                        (folder / f"{owner}.lock").unlink()

    def _try_claim(self, job: str, partial: Path) -> bool:
        with self._lock:
            self.query("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)", job, self._owner, partial)
            return self.query("SELECT changes()") == [(1,)]

    def _release(self, job: str, owner: str, partial: Path) -> None:
        with suppress(OSError):
            partial.unlink()
        self.query("DELETE FROM claims WHERE job = ? AND owner = ?", job, owner)


def _presence(owner: str) -> Any:
    """A lock that a process holds for as long as it lives."""
    return FileLock(ledger_path().parent / "running" / f"{owner}.lock", thread_local=False)


def _path(stored: bytes | None) -> Path | None:
    return None if stored is None else Path(os.fsdecode(stored))
