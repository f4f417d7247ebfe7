"""Progress reports and cancellation."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event
from typing import TYPE_CHECKING

from nst.errors import Cancelled

if TYPE_CHECKING:
    from nst.imaging.pixels import Pixels


@dataclass(frozen=True)
class Progress:
    """How far one picture has come.

    Attributes:
        fraction: 0 to 1, never falling.
        seconds_left: an estimate, once there is one.
        preview: the painting so far, from slow backends: H×W×3 sRGB, 8 bits, often small.
    """

    fraction: float
    seconds_left: float | None = None
    preview: "Pixels | None" = None


@dataclass(frozen=True)
class Monitor:
    """The link between running work and its caller.

    Attributes:
        callback: called on the working thread.
        cancel: once set, the work raises `Cancelled`.
        finish: once set, slow work stops improving the picture and returns what it has.
    """

    callback: Callable[[Progress], None] | None = None
    cancel: Event | None = None
    finish: Event | None = None
    _start: float = 0
    _length: float = 1
    _began: float = field(default_factory=time.monotonic)

    def part(self, start: float, end: float) -> "Monitor":
        """A monitor for the work between two fractions of this one's."""
        first = self._start + start * self._length
        return replace(self, _start=first, _length=(end - start) * self._length)

    def share(self, index: int, count: int) -> "Monitor":
        return self.part(index / count, (index + 1) / count)

    @property
    def finishing(self) -> bool:
        return self.finish is not None and self.finish.is_set()

    def check(self) -> None:
        """Raise `Cancelled` if the caller has asked for that."""
        if self.cancel and self.cancel.is_set():
            raise Cancelled("Cancelled.")

    def report(
        self, fraction: float, seconds_left: float | None = None, preview: "Pixels | None" = None
    ) -> None:
        """Tell the caller how far this part is, after a `check`."""
        self.check()
        if not self.callback:
            return
        done = min(self._start + fraction * self._length, 1)
        if seconds_left is not None and fraction < 1:
            # The parts to come are taken to go at this part's pace.
            seconds_left *= (1 - done) / ((1 - fraction) * self._length)
        elif done > 0:
            seconds_left = (time.monotonic() - self._began) * (1 - done) / done
        self.callback(Progress(done, seconds_left, preview))
