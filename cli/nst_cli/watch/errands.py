"""The work on one file, done in a painter's process."""

import os
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from nst import Monitor, NstError
from nst.api import painter_for
from nst.imaging.picture import Frame
from nst_cli.pipeline import storage
from nst_cli.pipeline.easel import LocalEasel
from nst_cli.pipeline.job import Outcome, Pipeline, Task
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import digest
from nst_cli.pipeline.sharing import for_crowd, limit_codecs
from nst_cli.watch import writing
from nst_cli.watch.config import Watch
from nst_cli.watch.moving import move_original
from nst_cli.watch.records import UNFINISHED, store
from nst_cli.watch.writing import Stamp, stamp_of


@dataclass(frozen=True)
class Errand:
    """Paint a file, or move one that has been painted.

    Attributes:
        earlier: the details of the file's record.
        patient: leave it for now if another program has it open for writing.
        crowd: how many files are ready to be painted.
        settling: seconds for which the file must stay as it is before its result may appear.
    """

    watch: Watch
    name: str
    stamp: Stamp
    earlier: dict[str, Any]
    moving: bool
    patient: bool
    crowd: int
    settling: float

    @property
    def task(self) -> Task:
        return Task(self.watch.inbox / self.name, (self.watch.output / self.name).parent)


@dataclass(frozen=True)
class Report:
    """How an errand ended.

    An original `stays` if it must not be moved, and is `stale` if it is not what was painted.
    `unsettled` means that it is being written, `full` that a disk is, and `hindered` that
    something else is in the way for now.
    """

    kind: Literal[
        "ended", "moved", "stays", "stale", "unsettled", "hindered", "full", "crashed", "killed"
    ]
    outcome: Outcome | None = None
    details: dict[str, Any] = field(default_factory=dict)
    message: str = ""


class _UnsettledError(Exception):
    pass


def run(errand: Errand, ledger: Ledger) -> Report:
    try:
        return _move(errand, ledger) if errand.moving else _paint(errand, ledger)
    except _UnsettledError:
        return Report("unsettled")
    except (OSError, sqlite3.Error) as error:
        full = isinstance(error, sqlite3.Error) or error.errno in storage.DISK_FULL
        return Report("full" if full else "hindered", message=str(error))
    except NstError as error:  # The style, the device or a download; never the file's fault.
        return Report("hindered", message=str(error))
    except Exception as error:
        message = f"it could not be painted ({error!r})"
        return Report("ended", Outcome(errand.task.source, "failed", message=message))


def _check(errand: Errand) -> os.stat_result:
    """The file's status, if it is still the file that the errand is about."""
    try:
        status = errand.task.source.stat()
    except FileNotFoundError:
        raise _UnsettledError from None
    if stamp_of(status) != errand.stamp:
        raise _UnsettledError
    return status


def _paint(errand: Errand, ledger: Ledger) -> Report:
    source, status = errand.task.source, _check(errand)
    settled = time.monotonic() + errand.settling
    try:
        if (is_open := writing.is_open_for_writing(source)) and errand.patient:
            raise _UnsettledError
        data = source.read_bytes()
    except PermissionError as error:
        message = f"it cannot be read ({error.strerror})"
        return Report("ended", Outcome(source, "failed", message=message))

    painted = writing.outline_of(data, status) | {"open": is_open}

    def before_writing(_: Task, job: str) -> None:
        _check(errand)
        errand.watch.output.stat()  # A folder that has vanished is not made anew.
        details = errand.earlier | {"painted": painted | {"job": job}}
        store(ledger, errand.watch.key, errand.name, details | UNFINISHED._asdict())

    earlier = errand.earlier.get("painted")
    painter = painter_for(errand.watch.settings(errand.watch.subfolder(errand.name)))
    painter = painter_for(for_crowd(painter, errand.crowd))
    limit_codecs(painter.settings)
    pipeline = Pipeline(
        painter,
        LocalEasel(painter),
        ledger,
        repaint_missing=False,
        before_writing=before_writing,
        not_before=settled,
    )
    _check(errand)
    if earlier and earlier["digest"] != painted["digest"]:
        same_writing = earlier["open"] and earlier["inode"] == status.st_ino
        if same_writing or writing.completes(data, status, earlier):
            _withdraw(earlier["job"], ledger)

    outcome = pipeline.run(errand.task, Monitor(), data)
    if outcome.status == "failed":
        return Report("ended", outcome)
    return Report("ended", outcome, {"painted": painted | {"job": outcome.job}})


def _withdraw(job: str, ledger: Ledger) -> None:
    """Remove the painting of a half-written file, unless the user has changed it since."""
    result = ledger.result(job)
    output = result and result.output
    if result and output and output.is_file() and digest(output.read_bytes()) == result.fingerprint:
        output.unlink()
    ledger.forget(job)


def _move(errand: Errand, ledger: Ledger) -> Report:
    source, watch = errand.task.source, errand.watch
    assert watch.move_done

    def check() -> None:
        _check(errand)
        if writing.is_open_for_writing(source):
            raise _UnsettledError

    check()
    result = ledger.result(errand.earlier["painted"]["job"])
    # Behind a link, it is another folder's file.
    if source.resolve() != source or not (result and result.output and result.output.is_file()):
        return Report("stays")
    if digest(data := source.read_bytes()) != errand.earlier["painted"]["digest"]:
        return Report("stale")
    moved = move_original(source, data, watch.move_done / errand.name, ledger, check)
    return Report("moved", message=str(moved))


def warm_up(watch: Watch) -> None:
    """Load a quick style before its first file comes."""
    with suppress(NstError):  # Its first file says why.
        if not (painter := painter_for(watch.settings(""))).slow:
            painter.paint(Frame(np.zeros((16, 16, 3), np.uint8)), Monitor())
