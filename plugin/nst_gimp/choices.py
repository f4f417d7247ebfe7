"""From the procedure's arguments to the core's settings."""

import os
from dataclasses import dataclass
from typing import Any

from gi.repository import Gimp

from nst_gimp.client import FilterError
from nst_gimp.layers import read_pixels
from nst_gimp.wire import Raster

LAYER_PREFIX = "layer:"
SMALLEST_STROKE = 0.1


@dataclass(frozen=True)
class Choice:
    """A style in `settings` that is a layer names its pixels in `rasters`."""

    settings: dict[str, Any]
    rasters: dict[str, Raster]


def layer_style(layer: Any) -> str:
    """Numbers start anew in each run of GIMP, so the name tells whether one still holds."""
    return f"{LAYER_PREFIX}{layer.get_id()}:{layer.get_name()}"


def style_layer(style: str) -> Any:
    number, _, name = style.removeprefix(LAYER_PREFIX).partition(":")
    if number.isdecimal() and len(number) < 10 and Gimp.Item.id_is_layer(int(number)):
        layer = Gimp.Layer.get_by_id(int(number))
        if name in ("", layer.get_name()):
            return layer
    raise FilterError("The layer that was the style is no longer open. Choose a style again.")


def read(config: Any, known: dict[str, Raster] | None = None) -> Choice:
    """`known` holds style layers that have been read before, and gains those read now."""
    value, known = config.get_property, {} if known is None else known
    shares = {value("style") or "": 1.0}
    if (second := value("second-style")) and second not in shares:
        shares = {value("style") or "": 1 - value("blend"), second: value("blend")}
    shares = {style: share for style, share in shares.items() if share}
    layers = [style for style in shares if style.startswith(LAYER_PREFIX)]
    known.update({each: read_pixels(style_layer(each)) for each in layers if each not in known})
    stroke = value("stroke-size")
    settings = {
        "style": [located(style) for style in shares],
        "weight": list(shares.values()),
        "strength": value("strength"),
        "stroke_size": max(stroke, SMALLEST_STROKE) if stroke else "native",
        "preserve_color": value("preserve-color"),
        "quality": None if value("quality") == "instant" else value("quality"),
        "seed": value("seed"),
    }
    return Choice(settings, {style: known[style] for style in layers})


def located(style: str) -> str:
    """The worker has another working folder than the script that names a file."""
    return os.path.abspath(style) if os.path.splitext(style)[1] and os.path.isfile(style) else style
