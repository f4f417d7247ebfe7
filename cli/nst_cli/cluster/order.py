"""What a cluster's worker is asked to do, and how it does it."""

import os
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Event, Lock

import distributed

import nst
from nst import Monitor, NstError, Painter, PictureError, Progress, Settings
from nst.imaging.readers import read_bytes
from nst_cli.pipeline.easel import LocalEasel, Painting
from nst_cli.pipeline.recipe import digest, recipe_of
from nst_cli.pipeline.sharing import is_heavy

REPORT_SECONDS = 0.5

_preparing = Lock()


@dataclass(frozen=True)
class Commission:
    """What the files of one run share.

    Attributes:
        name: of the topic that progress goes to, and of the event that stops the work.
        settings: with absolute paths.
    """

    name: str
    settings: Settings
    recipe: str
    version: str

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def of(cls, painter: Painter, name: str) -> "Commission":
        def located(path: object) -> str:
            return str(Path(str(path)).expanduser().absolute())

        given = painter.settings
        settings = replace(
            given,
            style=[s.name if s.kind == "built-in" else located(s.source) for s in painter.styles],
            mask=[located(each) for each in given.masks],
            vgg=located(given.vgg) if given.vgg and os.path.isfile(given.vgg) else given.vgg,
        )
        return cls(name, settings, recipe_of(Painter(settings)), nst.__version__)


def fulfil(commission: Commission, source: Path, content: str, ticket: int) -> Painting:
    """Runs on a worker. `content` is the digest of the file as the coordinator read it."""
    worker, cancel, reported = distributed.get_worker(), Event(), time.monotonic()
    try:
        with _preparing:
            easel = _easel(commission, worker.state.nthreads)
    except (NstError, OSError) as error:  # It would be the same for every file.
        raise NstError(f"On the worker {worker.address}: {error}") from error
    if not os.path.isfile(source) or digest(data := read_bytes(source)) != content:
        raise PictureError(f"it has changed, or the worker {worker.address} does not share it")

    def report(progress: Progress) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            worker.log_event(commission.name, [ticket, progress.fraction, progress.seconds_left])
            if distributed.Event(commission.name).is_set():
                cancel.set()

    return easel.paint(source, data, Monitor(report, cancel), lambda: None)


@lru_cache(maxsize=2)
def _easel(commission: Commission, cores: int) -> LocalEasel:
    """A worker's threads are its cores: each paints a light file, and all paint a heavy one."""
    if commission.version != nst.__version__:
        raise NstError(f"nst is {nst.__version__} there, and {commission.version} here.")
    painter = Painter(settings := commission.settings)
    if recipe_of(painter) != commission.recipe:
        raise NstError("A style or a mask is another file there than here.")
    threads = settings.threads or (cores if is_heavy(painter) else 1)
    (painter := Painter(replace(settings, threads=threads))).prepare()
    return LocalEasel(painter)
