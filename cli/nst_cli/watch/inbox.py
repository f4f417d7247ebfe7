"""One watched folder: which of its files need what, and when."""

import math
import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from nst import NstError, Painter
from nst.imaging.formats import RAW_ADVICE
from nst_cli.pipeline.job import Outcome
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import recipe_of
from nst_cli.pipeline.scan import Kind, kind_of
from nst_cli.watch import notes, writing
from nst_cli.watch.agenda import Agenda, Entry
from nst_cli.watch.config import Watch
from nst_cli.watch.errands import Errand, Report
from nst_cli.watch.events import Bell, Hints
from nst_cli.watch.folders import Folders
from nst_cli.watch.log import Log
from nst_cli.watch.records import Record, Records

# Seconds that a file must have been unchanged: for its result to appear, on a disk with a coarse
# clock, to be called bad, to be tried though still open, and to be moved though it ends in zeros.
SETTLE, COARSE_SETTLE, GRACE, PATIENCE, HOLE_PATIENCE = 0.15, 2.5, 3, 60, 86_400
# Scans are at least this many seconds apart, and take at most this share of a core.
SCAN_SECONDS, SCAN_SHARE = 2, 0.004
MAX_CRASHES = 2
LONGEST_WAIT = {"unsettled": 2, "hindered": 60, "full": 15, "killed": 3600, "crashed": 1}


class Inbox:
    def __init__(
        self, watch: Watch, ours: Collection[Path], ledger: Ledger, bell: Bell, log: Log
    ) -> None:
        self.watch, self.hints = watch, Hints(watch.inbox, bell)
        self._ledger, self._log, self._folders = ledger, log, Folders(watch, ours)
        self._records, self._agenda = Records(ledger, watch.key), Agenda()
        self._recipes: dict[str, tuple[str, bool] | NstError] = {}
        self._shares_output = any(map(watch.inbox.is_relative_to, ours))
        self._trouble: str | None = None
        self._inode: int | None = None
        self._full_until = self.next_scan = 0.0

    def next_due(self, slow: bool) -> float:
        return math.inf if self._trouble else max(self._agenda.next_due(slow), self._full_until)

    def survey(self) -> None:
        """Follow the hints, and scan if it is time to."""
        for path, closed in self.hints.take():
            for name, status in self._folders.hinted(path):
                self._consider(name, status)
                if closed and not writing.has_coarse_clock(status):
                    self._agenda.hasten(name)
        if time.monotonic() >= self.next_scan:
            started = time.thread_time()
            with suppress(OSError):  # The folder can vanish at any moment.
                if self._available():
                    self._scan()
            pause = (time.thread_time() - started) / SCAN_SHARE
            self.next_scan = time.monotonic() + max(pause, SCAN_SECONDS)

    def take(self, slow: bool) -> Errand | None:
        """The next errand that is due. What needs no painter is settled on the way."""
        while self.next_due(slow) <= time.monotonic() and self._available():
            entry = self._agenda.take(slow)
            assert entry
            earlier = self._records.details(entry.name)
            patient, crowd = entry.quiet < PATIENCE, self._agenda.crowd(slow)
            errand = Errand(
                self.watch,
                entry.name,
                entry.stamp,
                earlier,
                entry.moving,
                patient,
                crowd,
                SETTLE - entry.quiet,
            )
            if entry.moving and entry.quiet < HOLE_PATIENCE and _unfilled(errand):
                self._agenda.put(entry, HOLE_PATIENCE)
            elif outcome := self._refusal(errand):
                self.settle(errand, Report("ended", outcome))
            else:
                return errand
        return None

    def settle(self, errand: Errand, report: Report) -> None:
        """Act on how an errand ended."""
        name, source = errand.name, errand.task.source
        entry = self._agenda.entries.pop(name)
        if report.kind == "crashed" and not errand.moving:
            self._count_crash(errand, report)
        if report.outcome and report.outcome.status == "failed" and entry.quiet < GRACE:
            self._agenda.put(entry, GRACE - entry.quiet)  # It may only be half written.
        elif report.outcome:
            self._conclude(errand, report.outcome, report)
        elif report.kind == "moved":
            self._records.count_moved(name)
            self._log.moved(source, report.message)
        elif report.kind == "stale":
            self._records.put(name, Record("", "", "done"), errand.earlier)
        elif report.kind == "stays":
            self._agenda.put(entry, HOLE_PATIENCE)
        else:
            self._postpone(entry, report, source)
        try:
            self._consider(name, source.stat())
        except OSError:
            self._agenda.entries.pop(name, None)

    def _available(self) -> bool:
        trouble = self._folders.trouble()
        if trouble != self._trouble:
            self._log.notice(f"Paused: {trouble}." if trouble else f"{self.watch.inbox} goes on.")
            self._trouble, self._inode, self.next_scan = trouble, None, 0
        return not trouble

    def _scan(self) -> None:
        if (inode := os.stat(self.watch.inbox).st_ino) != self._inode or self.hints.deaf:
            self._inode = inode
            self.hints.start()
        # A style that was missing may have been added.
        self._recipes = {k: v for k, v in self._recipes.items() if not isinstance(v, NstError)}
        errors: list[OSError] = []
        gone = set(self._records.known)
        for name, status in self._folders.files(errors):
            gone.discard(name)
            self._consider(name, status)
        for error in errors:
            self._log.once(f"{error.filename} cannot be read ({error.strerror}).")
        self._records.drop(*(() if errors else gone - self._agenda.entries.keys()))

    def _consider(self, name: str, status: os.stat_result) -> None:
        stamp, entry = writing.stamp_of(status), self._agenda.entries.get(name)
        if entry and (entry.stamp == stamp or entry.due == math.inf):
            return
        way, record = self._recipe(name), self._records.known.get(name)
        recipe, slow = ("", False) if isinstance(way, NstError) else way
        if not record or record[:2] != (stamp, recipe) or record.state == "crashed":
            seconds = COARSE_SETTLE if writing.has_coarse_clock(status) else SETTLE
            self._agenda.put(Entry(name, stamp, time.monotonic(), slow), seconds)
        elif record.state == "done" and self.watch.move_done:
            entry = Entry(name, stamp, time.monotonic(), slow=False, moving=True)
            self._agenda.put(entry, self.watch.move_after)

    def _recipe(self, name: str) -> tuple[str, bool] | NstError:
        """How a file is to be painted and whether that is slow, or why it cannot be."""
        subfolder = self.watch.subfolder(name)
        if subfolder not in self._recipes:
            try:
                painter = Painter(self.watch.settings(subfolder))
                self._recipes[subfolder] = recipe_of(painter)[:16], painter.slow
            except NstError as error:
                self._recipes[subfolder] = error
        return self._recipes[subfolder]

    def _refusal(self, errand: Errand) -> Outcome | None:
        source = errand.task.source
        if errand.moving:
            return None
        if (kind := kind_of(source)) is not Kind.PICTURE:
            return Outcome(source, "skipped", message=RAW_ADVICE if kind is Kind.RAW else None)
        if self._shares_output and self._ledger.is_output(source):
            return Outcome(source, "skipped")
        if isinstance(error := self._recipe(errand.name), NstError):
            return Outcome(source, "failed", message=str(error))
        if _crashes(errand) >= MAX_CRASHES:
            message = (
                f"it crashed the painter twice ({errand.earlier['cause']}), so it is set aside"
            )
            return Outcome(source, "failed", message=message)
        return None

    def _count_crash(self, errand: Errand, report: Report) -> None:
        crashes = {"crashes": [errand.stamp, _crashes(errand) + 1], "cause": report.message}
        self._record(errand, "crashed", errand.earlier | crashes)

    def _conclude(self, errand: Errand, outcome: Outcome, report: Report) -> None:
        details = errand.earlier | report.details | {"message": outcome.message}
        try:
            notes.update(errand, outcome, self._ledger)
        except (OSError, sqlite3.Error) as error:
            self._log.once(f"No note can be left in {errand.task.folder} ({error}).")
        state = "done" if outcome.status == "painted" else outcome.status
        self._record(errand, state, details)
        painted_before = errand.earlier.get("painted", {}).get("job")
        if outcome.status != "done" or outcome.job != painted_before:
            self._log.outcome(outcome)

    def _record(self, errand: Errand, state: str, details: dict[str, object]) -> None:
        recipe = self._recipe(errand.name)
        record = Record(errand.stamp, "" if isinstance(recipe, NstError) else recipe[0], state)
        self._records.put(errand.name, record, details)

    def _postpone(self, entry: Entry, report: Report, source: Path) -> None:
        seconds = min(SETTLE * 2 ** min(entry.setbacks, 20), LONGEST_WAIT[report.kind])
        entry.setbacks += 1
        self._agenda.put(entry, seconds)
        if report.kind == "full":
            self._full_until = time.monotonic() + max(seconds, 1)
            self._log.once(f"Paused: a disk is full or cannot be written, for {self.watch.output}.")
        elif report.kind == "hindered" and self._available():
            self._log.once(f"{source} waits: {report.message}")


def _crashes(errand: Errand) -> int:
    stamp, count = errand.earlier.get("crashes", ("", 0))
    return int(count) if stamp == errand.stamp else 0


def _unfilled(errand: Errand) -> bool:
    return writing.ends_in_a_hole(errand.earlier["painted"])
