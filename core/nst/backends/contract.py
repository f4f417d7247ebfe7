"""What passes between the painter and a backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

from nst.catalogue import Style
from nst.imaging.pixels import Pixels, Samples, Size, size_of
from nst.imaging.resample import resize
from nst.progress import Monitor
from nst.settings import Settings


@dataclass(frozen=True)
class Scene:
    """A picture to paint.

    Attributes:
        visible: H×W×1 of uint8, 0 where the picture is transparent.
        regions: H×W×1 of uint8 for each style, if the backend takes regions.
    """

    pixels: Pixels
    visible: Samples | None = None
    regions: Sequence[Samples] = ()

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def resized(self, size: Size) -> "Scene":
        return Scene(
            resize(self.pixels, size),
            None if self.visible is None else resize(self.visible, size, "linear"),
            [resize(region, size, "linear") for region in self.regions],
        )


class Brush(Protocol):
    """Styles made ready to paint with. It may be used from several threads."""

    def paint(self, scene: Scene, monitor: Monitor) -> Pixels:
        """Pixels of the scene's size and type."""


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> Brush:
    """A brush for a blend of styles of one backend and family; `shares` sum to 1."""
    module = import_module(f"nst.backends.{styles[0].backend.replace('-', '_')}.brush")
    brush: Brush = module.prepare(styles, shares, settings, monitor)
    return brush
