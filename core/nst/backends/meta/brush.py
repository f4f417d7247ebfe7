"""Painting with the networks that the meta network writes for pictures."""

from nst import catalogue
from nst.backends.meta.generated import generated
from nst.backends.network_brush import NetworkBrush, averaged_brush
from nst.catalogue import Style
from nst.progress import Monitor
from nst.settings import Settings


def prepare(
    styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
) -> NetworkBrush:
    written = [
        catalogue.from_file(generated(style, monitor, threads=settings.threads)) for style in styles
    ]
    return averaged_brush(written, shares, settings)
