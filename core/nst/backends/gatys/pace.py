"""Progress and time left over the levels of a run."""

import math
import time
from collections.abc import Callable

from nst.imaging.pixels import Pixels
from nst.progress import Monitor

PREVIEW_SECONDS = 0.5
# Work is counted in pixels. An iteration also has a cost that does not shrink with the picture.
OVERHEAD = 3000


def work_of(size: tuple[int, int], blocks: int) -> float:
    """One iteration. In several blocks it takes a second pass, and margins."""
    return math.prod(size) * (1 if blocks == 1 else 2.1) + OVERHEAD


class Pace:
    """`rate` is a first guess at seconds for each unit of work; the run itself corrects it."""

    def __init__(self, total: float, rate: float, monitor: Monitor) -> None:
        self._total, self._rate, self._monitor = max(total, 1), rate, monitor
        self._done, self._began, self._shown = 0.0, time.monotonic(), -math.inf
        monitor.report(0, total * rate)

    def advance(self, work: float, picture: Callable[[], Pixels]) -> None:
        self._done, now, preview = self._done + work, time.monotonic(), None
        trust = self._total / 10
        rate = (self._rate * trust + now - self._began) / (trust + self._done)
        if self._monitor.callback and now - self._shown > PREVIEW_SECONDS:
            preview, self._shown = picture(), now
        self._monitor.report(self._done / self._total, (self._total - self._done) * rate, preview)
