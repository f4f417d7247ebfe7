"""Painting in one pass of a trained network (Johnson et al., with instance norm)."""

import math

from nst import stylefile
from nst.backends.contract import Scene
from nst.catalogue import Style
from nst.imaging.pixels import Pixels
from nst.networks.graph import Graph, Weights
from nst.networks.network import Network
from nst.networks.transform import transform_graph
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


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> NetworkBrush:
    (style,) = styles  # Each has a network of its own, so the painter mixes their results.
    if style.kind == "checkpoint":
        from nst.backends.feedforward.checkpoint import read_checkpoint

        return NetworkBrush(*read_checkpoint(style.source), settings)
    graph = transform_graph()
    return NetworkBrush(graph, stylefile.read_weights(style.source, graph), settings, style.scale)
