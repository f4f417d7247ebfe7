"""Where a file's bytes become its painting's. An easel writes neither files nor the ledger."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import NamedTuple, Protocol

from nst import Monitor, Painter
from nst.files import Photo, open_photo, paint_photo
from nst_cli.pipeline.sharing import is_heavy, side_by_side

LARGE_PIXELS = 50_000_000


class Painting(NamedTuple):
    data: bytes
    format: str


class Easel(Protocol):
    """May be used from any number of threads."""

    def places(self) -> int:
        """How many files to have under way now."""

    def paint(
        self, source: Path, data: bytes, monitor: Monitor, on_start: Callable[[], None]
    ) -> Painting:
        """`data` is what `source` held, and `on_start` is called before any long work.

        Raises PictureError or MemoryError for that file alone.
        """


class LocalEasel:
    """One device of this machine."""

    def __init__(self, painter: Painter, places: int | None = None) -> None:
        self._painter, self._heavy = painter, Lock()
        self._places = places or side_by_side(painter.settings)

    def places(self) -> int:
        return self._places

    def paint(
        self, source: Path, data: bytes, monitor: Monitor, on_start: Callable[[], None]
    ) -> Painting:
        photo = open_photo(data, self._painter.settings)
        on_start()
        with self._turn(photo):
            return Painting(paint_photo(photo, self._painter, monitor), photo.format)

    def _turn(self, photo: Photo) -> AbstractContextManager[object]:
        """Light jobs run side by side. Those that need much memory take turns."""
        pixels = sum(frame.colour[..., 0].size for frame in photo.picture.frames)
        return self._heavy if is_heavy(self._painter) or pixels > LARGE_PIXELS else nullcontext()


class Easels:
    """Several devices. Each takes a file when it has a free place, so a faster one does more."""

    def __init__(self, easels: Sequence[Easel]) -> None:
        self._free: SimpleQueue[Easel] = SimpleQueue()
        for place in range(max(each.places() for each in easels)):
            for easel in easels:
                if place < easel.places():
                    self._free.put(easel)
        self._places = self._free.qsize()

    def places(self) -> int:
        return self._places

    def paint(
        self, source: Path, data: bytes, monitor: Monitor, on_start: Callable[[], None]
    ) -> Painting:
        easel = self._free.get()
        try:
            return easel.paint(source, data, monitor, on_start)
        finally:
            self._free.put(easel)
