"""Rasters as GTK draws them."""

from typing import Any

from gi.repository import GdkPixbuf, GLib

from nst_gimp.wire import Raster

# The size and the two greys of the chequers behind transparent pixels.
CHEQUERS = (8, 0x666666, 0x999999)


def from_raster(raster: Raster) -> Any:
    """From 8-bit RGB or RGBA."""
    samples, alpha = GLib.Bytes.new(b"".join(raster.strips)), raster.channels == 4
    size = raster.width, raster.height, raster.row_bytes
    return GdkPixbuf.Pixbuf.new_from_bytes(samples, GdkPixbuf.Colorspace.RGB, alpha, 8, *size)


def window(source: Any, size: tuple[int, int], origin: tuple[float, float], zoom: float) -> Any:
    """An opaque part of `source`, once that is enlarged by `zoom`."""
    target = GdkPixbuf.Pixbuf.new(GdkPixbuf.Colorspace.RGB, False, 8, *size)
    smooth = GdkPixbuf.InterpType.NEAREST if zoom == 1 else GdkPixbuf.InterpType.BILINEAR
    left, top = (-round(each) for each in origin)
    source.composite_color(target, 0, 0, *size, left, top, zoom, zoom, smooth, 255, 0, 0, *CHEQUERS)
    return target
