"""Painting in one pass of a trained network (Johnson et al., with instance norm)."""

import numpy as np

from nst import stylefile
from nst.backends.network_brush import NetworkBrush, mean_scale
from nst.catalogue import Style
from nst.networks.transform import transform_graph
from nst.progress import Monitor
from nst.settings import Settings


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
    return NetworkBrush(graph, weights, settings, mean_scale(styles, shares))
