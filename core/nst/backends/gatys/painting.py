"""A picture used as a style."""

import math

import torch

from nst.backends.gatys.blocks import Blocks
from nst.backends.gatys.canvas import to_canvas
from nst.backends.gatys.objective import Grams, measure_style
from nst.backends.gatys.recipe import span
from nst.backends.style_picture import read_picture
from nst.catalogue import Style
from nst.imaging.palette import Palette
from nst.imaging.resample import scaled

# Enlarged beyond this, a painting would teach blur. Finer levels then get finer strokes.
MAX_ENLARGEMENT = 1.3
SMALLEST = 64
# Sizes are rounded to this many an octave, so that a batch shares its statistics.
SIZES_AN_OCTAVE = 5


class Painting:
    """Its statistics are measured once for each size. Alpha selects the part that counts."""

    def __init__(self, style: Style, device: torch.device) -> None:
        self._scene, self._device = read_picture(style), device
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
