"""An open dialog's layer, and the painting of it that is under way."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from threading import Event, Lock, Thread

import numpy as np

from nst import Cancelled, Monitor, Painter, Progress, Settings
from nst.api import painter_for
from nst.imaging.colour import to_working
from nst.imaging.picture import Frame
from nst.imaging.pixels import Pixels, Samples, with_depth
from nst.imaging.resample import resize, shrink_to
from nst.strokes import LONG_SIDE, MAX_ENLARGEMENT, working_size
from nst_cli.pipeline.sharing import is_heavy

KEPT_AHEAD = 32


def unfinished(settings: Settings) -> Settings:
    """Without what is applied afterwards, so that changing that needs no new painting."""
    return replace(settings, strength=1.0, preserve_color=False)


@dataclass
class Job:
    """A painting on its own thread, which outlives the requests that watch it."""

    key: object
    cancel: Event = field(default_factory=Event)
    finish: Event = field(default_factory=Event)
    ended: Event = field(default_factory=Event)
    progress: Progress = field(default_factory=lambda: Progress(0))
    _result: Pixels | Exception | None = None

    def run(self, paint: Callable[[Monitor], Pixels], turn: Lock) -> None:
        monitor = Monitor(self._note, self.cancel, self.finish)
        try:
            with turn:
                monitor.check()
                self._result = paint(monitor)
        except Exception as error:
            self._result = error
        self.ended.set()

    @property
    def failed(self) -> bool:
        return self.cancel.is_set() or isinstance(self._result, Exception)

    def result(self) -> Pixels:
        if isinstance(self._result, Exception) or self._result is None:
            raise self._result or Cancelled("Cancelled.")
        return self._result

    def _note(self, progress: Progress) -> None:
        preview = self.progress.preview if progress.preview is None else progress.preview
        self.progress = replace(progress, preview=preview)


class Session:
    """`selection` is H×W×1 of uint8, or None for the whole layer."""

    def __init__(self, frame: Frame, selection: Samples | None) -> None:
        self.frame, self._selection = frame, selection
        self.job: Job | None = None
        self._ahead: dict[object, Job] = {}
        self.shrunk = lru_cache(maxsize=6)(self._shrunk)
        self._turn, self._choosing = Lock(), Lock()

    def painting(self, settings: Settings, key: object, side: int | None) -> Job:
        """The job that paints for a view `side` pixels long. Any other job is dropped."""
        painter = painter_for(unfinished(settings))
        frame = self.frame if painter.slow else self._copy_for(painter, side)
        with self._choosing:
            if not self.job or self.job.key != (key, frame.size) or self.job.failed:
                self.stop()
                self.job = self._ahead.get((key, frame.size)) or Job((key, frame.size))
                if not self.job.ended.is_set():
                    work = partial(_paint, painter, frame), self._turn
                    Thread(target=self.job.run, args=work, daemon=True).start()
            return self.job

    def paint_ahead(self, settings: Settings, key: object, side: int) -> None:
        """Have a painting ready in case it is asked for. It leaves all cores but one free."""
        painter = Painter(replace(unfinished(settings), threads=1))
        frame = self._copy_for(painter, side)
        job = Job((key, frame.size))
        if job.key in self._ahead or is_heavy(painter) or max(frame.size) > 2 * LONG_SIDE:
            return
        job.run(partial(_paint, painter, frame), Lock())
        with self._choosing:
            self._ahead = dict([*self._ahead.items(), (job.key, job)][-KEPT_AHEAD:])

    def view(self, painter: Painter, painting: Pixels, side: int | None) -> Frame:
        """What the layer would look like."""
        frame = self.shrunk(side)
        where = None if self._selection is None else resize(self._selection, frame.size, "linear")
        return painter.finish(frame, resize(painting, frame.size), where)

    def stop(self) -> None:
        if self.job and not self.job.ended.is_set():
            self.job.cancel.set()

    def _copy_for(self, painter: Painter, side: int | None) -> Frame:
        """A copy this large is painted at the same size as the layer itself would be."""
        scale = min(style.scale for style in painter.styles)
        working = working_size(self.frame.size, painter.settings.stroke_size, scale)
        return self.shrunk(side and max(side, *working, LONG_SIDE // MAX_ENLARGEMENT))

    def _shrunk(self, side: int | None) -> Frame:
        if side is not None and side < LONG_SIDE:
            return shrink_to(self.shrunk(LONG_SIDE), side)
        return shrink_to(self.frame, side)


def _paint(painter: Painter, frame: Frame, monitor: Monitor) -> Pixels:
    if painter.slow:  # Its painting is kept for the result, which may be deep.
        alpha = None if frame.alpha is None else with_depth(frame.alpha, np.uint16)
        frame = Frame(with_depth(to_working(frame), np.uint16), alpha)
    return to_working(painter.paint(frame, monitor))
