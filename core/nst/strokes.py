"""Stroke size: the size a picture is painted at, and the way back to its own."""

import math
from functools import cached_property

from nst import places, stylefile
from nst.imaging.pixels import Pixels, Size, size_of
from nst.imaging.resample import resize, scaled
from nst.networks.detail import detail_graph
from nst.networks.network import Network
from nst.progress import Monitor
from nst.settings import Settings

# At stroke size 1 the long side is painted at this length, and a panorama at this area.
LONG_SIDE, MIN_AREA = 1000, 500_000
# Strokes finer than half a pixel would vanish when the painting is shrunk again.
MAX_ENLARGEMENT = 2
# Enlarging by less than this needs no new detail.
SLACK = 1.15


def relative_scale(size: Size) -> float:
    """The factor that takes a picture to the size at which strokes have their usual look."""
    return max(LONG_SIDE / max(size), math.sqrt(MIN_AREA / math.prod(size)))


def working_size(size: Size, stroke_size: float | str, scale: float = 1) -> Size:
    """`scale` is the style's own stroke size."""
    if isinstance(stroke_size, str):
        return size
    factor = min(
        min(relative_scale(size), MAX_ENLARGEMENT) / (stroke_size * scale), MAX_ENLARGEMENT
    )
    return size if abs(factor - 1) < 0.03 else scaled(size, factor)


class Enlarger:
    """Takes a painting to the photo's size, smoothing along its strokes at each doubling."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _network(self) -> Network:
        graph = detail_graph()
        weights = stylefile.read_weights(places.WEIGHTS / "detail.safetensors", graph)
        return Network(graph, weights, self._settings.device, self._settings.threads)

    def __call__(self, painting: Pixels, size: Size, monitor: Monitor) -> Pixels:
        factor = max(size) / max(size_of(painting))
        doublings = max(math.ceil(math.log2(factor / SLACK)), 0)
        for level in range(doublings):
            part = monitor.part(
                (4**level - 1) / (4**doublings - 1), (4 ** (level + 1) - 1) / (4**doublings - 1)
            )
            # The odd part of the factor goes before the last doubling, which then sets each pixel.
            exact = level == doublings - 1 and factor >= 2
            if exact:
                painting = resize(painting, (-(-size[0] // 2), -(-size[1] // 2)))
            painting = self._network.paint(painting, None, self._settings.seed + level, part)
            if exact:
                painting = painting[: size[0], : size[1]]
        return resize(painting, size)
