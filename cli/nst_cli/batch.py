"""Painting many files at once, with a progress bar and a summary."""

import os
import sqlite3
import time
from collections import Counter, deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from threading import Event

from nst import Monitor, NstError, Painter, Progress, Settings, SettingsError
from nst.imaging.formats import format_of_suffix
from nst_cli.commands.app import FAILED, INTERRUPTED
from nst_cli.pipeline.easel import Easel, Easels, LocalEasel
from nst_cli.pipeline.job import Outcome, Pipeline, Task
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.plan import A_PAINTING, NOT_A_PICTURE, plan
from nst_cli.pipeline.sharing import for_crowd, limit_codecs, side_by_side
from nst_cli.pipeline.storage import DISK_FULL, check_writable
from nst_cli.terminal import ShowProgress, counted, progress_bar, say, say_json, warn

SMALL_BYTES = 15_000_000
MAX_PLACES = 1024


def paint_all(
    inputs: list[Path],
    output: Path,
    settings: list[Settings],
    scheduler: str | None,
    *,
    overwrite: bool,
    dry_run: bool,
    as_json: bool,
) -> int:
    """Run a batch and return its exit status. `settings` has an item for each device."""
    started, painter, tally = time.monotonic(), Painter(settings[0]), Counter[str]()
    painter.refuse_idle_options()
    if format_of_suffix(output.suffix) and not output.is_dir():
        raise SettingsError(f"--output takes a folder, and {output} looks like a picture's name.")
    if not dry_run:
        check_writable(output)
    limit_codecs(painter.settings)
    with Ledger(create=not dry_run) as ledger:
        tasks, others = plan(inputs, output, painter.settings.format, ledger)
        replaceable = _spares_inputs(tasks, painter) if overwrite else None
        try:
            with ExitStack() as stack:
                easel: Easel = LocalEasel(painter)
                if not dry_run:
                    ledger.sweep()
                    easel = (
                        _cluster(scheduler, painter, stack)
                        if scheduler
                        else _devices(painter, settings, tasks)
                    )
                pipeline = Pipeline(painter, easel, ledger, replaceable, dry_run=dry_run)
                show = stack.enter_context(progress_bar("Painting"))
                outcomes = stack.enter_context(closing(_outcomes(tasks, pipeline, show)))
                for outcome in chain(others, outcomes):
                    tally[outcome.status] += 1
                    report(outcome, as_json=as_json)
        except KeyboardInterrupt:
            warn(f"Stopped. {_summary(tally, started)} Run it again to go on.")
            return INTERRUPTED
        except sqlite3.Error as error:
            raise NstError(
                f"The ledger cannot be written ({error}). Run it again to go on."
            ) from error
    (warn if as_json else say)(_summary(tally, started))
    return FAILED if tally["failed"] else 0


def report(outcome: Outcome, *, as_json: bool) -> None:
    if as_json:
        say_json(outcome.record())
    elif outcome.status in ("painted", "planned") and outcome.output:
        shown = (
            outcome.output.relative_to(Path.cwd())
            if outcome.output.is_relative_to(Path.cwd())
            else outcome.output
        )
        say(f"{outcome.source} -> {shown}")
    elif outcome.message not in (None, NOT_A_PICTURE, A_PAINTING):
        warn(f"{outcome.source}: {outcome.status}: {outcome.message}")


def _devices(painter: Painter, settings: list[Settings], tasks: list[Task]) -> Easel:
    crowd = len(tasks) if all(_is_small(task.source) for task in tasks) else 0
    easels, threads = [], for_crowd(painter, crowd).threads
    with progress_bar("Loading the style") as show:
        for each in settings:
            shared = replace(each, threads=threads)
            painter = painter if shared == painter.settings else Painter(shared)
            painter.prepare(Monitor(lambda now: show(now.fraction, now.seconds_left)))
            easels.append(LocalEasel(painter, side_by_side(each)))
    return Easels(easels)


def _cluster(scheduler: str, painter: Painter, stack: ExitStack) -> Easel:
    try:
        from nst_cli.cluster.easel import ClusterEasel
    except ModuleNotFoundError as error:
        raise SettingsError(
            "--scheduler needs Dask: run NST_EXTRAS=cluster ./install.sh."
        ) from error
    return stack.enter_context(ClusterEasel(scheduler, painter))


def _outcomes(
    tasks: list[Task], pipeline: Pipeline, show: ShowProgress
) -> Generator[Outcome, None, None]:
    cancel, meter = Event(), _Meter(len(tasks), show)

    def work(task: Task) -> Outcome:
        try:
            return pipeline.run(
                task, Monitor(lambda progress: meter.advance(task, progress), cancel)
            )
        except OSError as error:
            if error.errno in DISK_FULL:
                raise NstError(
                    f"The disk of {task.folder} is full. Make room and run it again."
                ) from error
            return Outcome(task.source, "failed", message=f"its result cannot be written ({error})")

    waiting, running = deque(tasks), dict[Future[Outcome], Task]()
    with ThreadPoolExecutor(MAX_PLACES) as pool:
        try:
            while waiting or running:
                for _ in range(min(pipeline.easel.places() - len(running), len(waiting))):
                    task = waiting.popleft()
                    running[pool.submit(work, task)] = task
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    meter.complete(running.pop(future), future.result())
                    yield future.result()
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)


class _Meter:
    """The share done and the time left. Files done in an earlier run do not set the pace."""

    def __init__(self, total: int, show: ShowProgress) -> None:
        self._total, self._show, self._began = total, show, time.monotonic()
        self._running: dict[Task, float] = {}
        self._complete = self._painted = 0

    def advance(self, task: Task, progress: Progress) -> None:
        self._running[task] = progress.fraction
        partial = sum(list(self._running.values()))
        done, seconds = self._complete + partial, None
        if self._painted:
            seconds = (
                (time.monotonic() - self._began) / (self._painted + partial) * (self._total - done)
            )
        elif progress.seconds_left and progress.fraction < 1:
            seconds = progress.seconds_left / (1 - progress.fraction) * (self._total - done)
        self._show(done / self._total, seconds, f"{self._complete} of {self._total}")

    def complete(self, task: Task, outcome: Outcome) -> None:
        self._complete += 1
        self._painted += outcome.status == "painted"
        self.advance(task, Progress(0))
        del self._running[task]


def _is_small(path: Path) -> bool:
    """Very large pictures take turns, and each then needs all the cores."""
    return not os.path.isfile(path) or os.path.getsize(path) < SMALL_BYTES


def _spares_inputs(tasks: list[Task], painter: Painter) -> Callable[[Path], bool]:
    """Even --overwrite never replaces a file that the batch reads."""
    sources = [task.source for task in tasks] + [style.source for style in painter.styles]
    inputs = [os.stat(path) for path in sources + painter.settings.masks if os.path.exists(path)]
    identities = {(each.st_dev, each.st_ino) for each in inputs}
    return lambda path: (
        path.is_file() and (path.stat().st_dev, path.stat().st_ino) not in identities
    )


def _summary(tally: Counter[str], started: float) -> str:
    wording = {
        "planned": "to paint",
        "done": "already done",
        "skipped": "skipped",
        "failed": "failed",
    }
    parts = [f"{tally[status]} {words}" for status, words in wording.items() if tally[status]]
    if not tally["planned"]:
        parts.insert(
            0,
            f"{counted(tally['painted'], 'picture')} painted in {time.monotonic() - started:.1f} s",
        )
    return ", ".join(parts) + "."
