"""Painting with one gate or a mix of them."""

from nst import stylefile
from nst.backends.gated_gan.generator import GATED, gated_graph, mixed
from nst.backends.network_brush import NetworkBrush, mean_scale
from nst.catalogue import Style
from nst.progress import Monitor
from nst.settings import Settings


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> NetworkBrush:
    members = [stylefile.read_weights(style.source, GATED) for style in styles]
    graph, weights = gated_graph(len(members)), mixed(members, shares)
    return NetworkBrush(graph, weights, settings, mean_scale(styles, shares))
