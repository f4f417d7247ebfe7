"""Painting one file."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from nst import Monitor, Painter, PictureError
from nst.files import open_photo
from nst.imaging.formats import SUFFIXES
from nst.imaging.readers import read_bytes
from nst_cli.pipeline import storage
from nst_cli.pipeline.easel import Easel
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import digest, label_of, recipe_of

MAX_BASE_BYTES = 230  # Most disks allow 255 in a name; a tag and an extension follow.


@dataclass(frozen=True)
class Task:
    """A source, and the real path of the folder for its result.

    Attributes:
        second: another source has first call on the plain name.
    """

    source: Path
    folder: Path
    second: bool = False


@dataclass(frozen=True)
class Outcome:
    """`done` means painted in an earlier run; `skipped` means not a picture that we paint."""

    source: Path
    status: Literal["painted", "done", "planned", "skipped", "failed"]
    output: Path | None = None
    message: str | None = None
    seconds: float = 0
    job: str | None = None

    def record(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "input": self.source,
            "output": self.output,
            "status": self.status,
            "message": self.message,
            "seconds": round(self.seconds, 3),
        }


@dataclass
class Pipeline:
    """Turns tasks into outcomes, on any number of threads.

    Attributes:
        painter: says what is to be painted, and `easel` does it.
        replaceable: whether an existing file may be replaced; None replaces nothing.
        repaint_missing: paint again what was painted and is no longer there.
        before_writing: takes a task and its job, before the painting and again before the result
            appears. It raises to withhold that.
        not_before: the monotonic time before which no result appears.
    """

    painter: Painter
    easel: Easel
    ledger: Ledger
    replaceable: Callable[[Path], bool] | None = None
    repaint_missing: bool = True
    dry_run: bool = False
    before_writing: Callable[[Task, str], None] = lambda task, job: None
    not_before: float = 0
    _named: set[Path] = field(default_factory=set)
    _naming: Lock = field(default_factory=Lock)

    def __post_init__(self) -> None:
        self.recipe, self.label = recipe_of(self.painter), label_of(self.painter)

    def run(self, task: Task, monitor: Monitor, data: bytes | None = None) -> Outcome:
        """A bad picture is an outcome. Trouble with the disk or the ledger is raised."""
        started = time.monotonic()
        try:
            outcome = self._run(task, read_bytes(task.source) if data is None else data, monitor)
        except PictureError as error:
            outcome = Outcome(task.source, "failed", message=str(error))
        except MemoryError:
            outcome = Outcome(
                task.source, "failed", message="there is not enough memory; try --max-size"
            )
        return replace(outcome, seconds=time.monotonic() - started)

    def base(self, task: Task) -> Path:
        """The result's path without a tag or an extension."""
        room = MAX_BASE_BYTES - len(self.label.encode())
        stem = task.source.stem
        while len(os.fsencode(stem)) > room:
            stem = stem[:-1]
        return task.folder / f"{stem}-{self.label}"

    def _run(self, task: Task, data: bytes, monitor: Monitor) -> Outcome:
        content = digest(data)
        job = digest(os.fsencode(f"{self.base(task)}\0{content}\0{self.recipe}"))
        outcome = Outcome(task.source, "done", job=job)
        partial = storage.partial_name(task.folder, job)
        with nullcontext() if self.dry_run else self.ledger.claim(job, partial, monitor):
            finished, earlier = self._earlier(job)
            if finished and not self.replaceable and (earlier or not self.repaint_missing):
                return replace(outcome, output=earlier)
            tag = digest(f"{content}{self.recipe}".encode())
            if self.dry_run:
                kind = open_photo(data, self.painter.settings).format
                free = next(
                    name
                    for name in self._names(task, kind, tag, earlier)
                    if not os.path.lexists(name) or self._may_replace(name)
                )
                return replace(outcome, status="planned", output=free)

            def ready() -> None:
                self.before_writing(task, job)
                task.folder.mkdir(parents=True, exist_ok=True)

            def try_the_disk() -> None:
                ready()
                storage.probe(partial)

            painting = self.easel.paint(task.source, data, monitor, try_the_disk)
            time.sleep(max(self.not_before - time.monotonic(), 0))
            ready()
            storage.write_durably(partial, painting.data)
            names = self._names(task, painting.format, tag, earlier)
            output = self._publish(job, partial, painting.data, names)
            return replace(outcome, status="painted", output=output)

    def _earlier(self, job: str) -> tuple[bool, Path | None]:
        """Whether the job was finished, and its result if that is still there."""
        result = self.ledger.result(job)
        if result is None:
            return False, None
        output = result.output if result.output and result.output.is_file() else None
        if result.finished:
            return True, output
        if (
            output and digest(output.read_bytes()) == result.fingerprint
        ):  # Killed at the last moment.
            if not self.dry_run:
                self.ledger.finish(job, output, result.fingerprint)
            return True, output
        return False, None

    def _names(self, task: Task, kind: str, tag: str, earlier: Path | None) -> Iterator[Path]:
        """The names to try. The tag is stable: it depends on the content and the recipe alone."""
        known, own = SUFFIXES[kind], task.source.suffix.lower()
        base, suffix = self.base(task), own if own in known and own != ".mpo" else known[0]
        if earlier:
            yield earlier
        if not task.second:
            yield Path(f"{base}{suffix}")
        yield Path(f"{base}-{tag[:6]}{suffix}")
        yield from (Path(f"{base}-{tag[:6]}-{number}{suffix}") for number in count(2))

    def _publish(self, job: str, partial: Path, painting: bytes, names: Iterator[Path]) -> Path:
        fingerprint = digest(painting)
        with self._naming:
            for name in names:
                self.ledger.expect(job, name, fingerprint)
                if storage.add_name(partial, name) or storage.holds(name, painting):
                    break
                if self._may_replace(name):
                    partial.replace(name)
                    break
            if self.replaceable:
                self._named.add(name)
        storage.sync_folder(name.parent)
        self.ledger.finish(job, name, fingerprint)
        return name

    def _may_replace(self, name: Path) -> bool:
        return bool(self.replaceable and name not in self._named and self.replaceable(name))
