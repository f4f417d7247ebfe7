"""Painting in one pass of a trained network (Johnson et al., with instance norm)."""

from nst.backends.network_brush import NetworkBrush, averaged_brush
from nst.catalogue import Style
from nst.progress import Monitor
from nst.settings import Settings


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> NetworkBrush:
    if styles[0].kind == "checkpoint":
        from nst.backends.feedforward.checkpoint import read_checkpoint

        return NetworkBrush(*read_checkpoint(styles[0].source), settings)
    return averaged_brush(styles, shares, settings)
