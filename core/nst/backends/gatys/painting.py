"""A picture used as a style."""

import math

import numpy as np
import torch

from nst.backends.contract import Scene
from nst.backends.gatys.blocks import Blocks
from nst.backends.gatys.canvas import to_canvas
from nst.backends.gatys.objective import Grams, measure_style
from nst.backends.gatys.recipe import span
from nst.catalogue import Style
from nst.errors import PictureError, StyleError
from nst.imaging.colour import to_working
from nst.imaging.palette import Palette
from nst.imaging.pixels import with_depth
from nst.imaging.resample import scaled
from nst.imaging.sources import load_frame
from nst.imaging.transparency import fill_hidden, visibility

# Enlarged beyond this, a painting would teach blur. Finer levels then get finer strokes.
MAX_ENLARGEMENT = 1.3
SMALLEST = 64
# Sizes are rounded to this many an octave, so that a batch shares its statistics.
SIZES_AN_OCTAVE = 5


class Painting:
    """Its statistics are measured once for each size. Alpha selects the part that counts."""

    def __init__(self, style: Style, device: torch.device) -> None:
        try:
            frame = load_frame(style.source)
        except PictureError as error:
            raise StyleError(f"The style cannot be used: {error}") from error
        self._scene, self._device = Scene(to_working(frame)), device
        if frame.alpha is not None:
            alpha = with_depth(frame.alpha, np.uint8)
            if not alpha.any():
                raise StyleError(f"The style {style.name} is wholly transparent.")
            self._scene = Scene(fill_hidden(self._scene.pixels, visibility(alpha)), alpha)
        self._grams: dict[float, Grams] = {}
        small = self._scene.resized(scaled(self._scene.size, min(256 / span(self._scene.size), 1)))
        self.palette = Palette.of(small.pixels, small.visible)

    def grams(self, blocks: Blocks, layers: list[str], wanted_span: float) -> Grams:
        rounded = 2 ** (round(math.log2(wanted_span) * SIZES_AN_OCTAVE) / SIZES_AN_OCTAVE)
        own = span(self._scene.size)
        factor = max(min(rounded / own, MAX_ENLARGEMENT), SMALLEST / own)
        if factor not in self._grams:
            self._grams[factor] = (
                measure_style(blocks, *self._canvases(factor), layers) if layers else {}
            )
        return self._grams[factor]

    def _canvases(self, factor: float) -> tuple[torch.Tensor, torch.Tensor | None]:
        scene = self._scene.resized(scaled(self._scene.size, factor))
        weights = None if scene.visible is None else to_canvas(scene.visible, self._device)
        return to_canvas(scene.pixels, self._device), weights
