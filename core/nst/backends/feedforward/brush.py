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
    def __init__(self, graph: Graph, weights: Weights, settings: Settings) -> None:
        self._network = Network(graph, weights, settings.device, settings.threads)
        self._enlarge, self._settings = Enlarger(settings), settings

    def paint(self, scene: Scene, monitor: Monitor) -> Pixels:
        small = scene.resized(working_size(scene.size, self._settings.stroke_size))
        split = min(math.prod(small.size) / math.prod(scene.size), 1)
        painted = self._network.paint(
            small.pixels, small.visible, self._settings.seed, monitor.part(0, split)
        )
        return self._enlarge(painted, scene.size, monitor.part(split, 1))


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> NetworkBrush:
    if styles[0].kind == "checkpoint":
        from nst.backends.feedforward.checkpoint import read_checkpoint

        return NetworkBrush(*read_checkpoint(styles[0].source), settings)
    # The styles of a family grew from one parent, so their weights can be averaged.
    graph = transform_graph()
    each = [stylefile.read_weights(style.source, graph) for style in styles]
    mix = np.array(shares, np.float32)
    blend = {name: np.stack([weights[name] for weights in each], -1) @ mix for name in each[0]}
    return NetworkBrush(graph, blend, settings)
