"""The brush of every backend that paints in one pass of a network."""

import math

import numpy as np

from nst import stylefile
from nst.backends.contract import Scene
from nst.catalogue import Style
from nst.imaging.pixels import Pixels
from nst.networks.graph import SWATCH_SIDES, Graph, Weights
from nst.networks.network import Network
from nst.progress import Monitor
from nst.settings import Settings
from nst.strokes import Enlarger, working_size


class NetworkBrush:
    def __init__(
        self, graph: Graph, weights: Weights, settings: Settings, scale: float = 1
    ) -> None:
        self._network = Network(graph, weights, settings.device, settings.threads)
        self._enlarge, self._settings = Enlarger(settings), settings
        self._scale = scale

    def paint(self, scene: Scene, monitor: Monitor) -> Pixels:
        small = scene.resized(working_size(scene.size, self._settings.stroke_size, self._scale))
        split = min(math.prod(small.size) / math.prod(scene.size), 1)
        painted = self._network.paint(
            small.pixels, small.visible, self._settings.seed, monitor.part(0, split)
        )
        return self._enlarge(painted, scene.size, monitor.part(split, 1))


def averaged_brush(styles: list[Style], shares: list[float], settings: Settings) -> NetworkBrush:
    """Transform networks of one family differ little enough for their weights to be averaged."""
    graph, first = stylefile.read_transform(styles[0].source)
    members = [first, *(stylefile.read_weights(style.source, graph) for style in styles[1:])]
    parts = np.array(shares, np.float32)
    weights = {name: np.tensordot(parts, [each[name] for each in members], 1) for name in first}
    for name in SWATCH_SIDES.keys() & weights:  # Unrelated textures partly cancel.
        weights[name] /= np.linalg.norm(parts)
    return NetworkBrush(graph, weights, settings, mean_scale(styles, shares))


def mean_scale(styles: list[Style], shares: list[float]) -> float:
    return sum(share * style.scale for share, style in zip(shares, styles, strict=True))
