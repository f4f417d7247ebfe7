"""Painting in one pass of a trained network (Johnson et al., with instance norm)."""

import math

import numpy as np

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
    """Styles of one family differ little enough for their weights to be averaged."""
    if styles[0].kind == "checkpoint":
        from nst.backends.feedforward.checkpoint import read_checkpoint

        return NetworkBrush(*read_checkpoint(styles[0].source), settings)
    graph = transform_graph()
    members = [stylefile.read_weights(style.source, graph) for style in styles]
    weights = {
        name: np.tensordot(np.array(shares, np.float32), [each[name] for each in members], 1)
        for name in members[0]
    }
    scale = sum(share * style.scale for share, style in zip(shares, styles, strict=True))
    return NetworkBrush(graph, weights, settings, scale)
