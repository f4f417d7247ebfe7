"""A painting, made ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nst.imaging.palette import Palette
from nst.imaging.pixels import Pixels
from nst.imaging.resample import resize, scaled
from nst.training.crops import CROP

# The least deviation of light that results get. A photo has about 0.22.
MIN_CONTRAST, MAX_STRETCH, FLAT_CONTRAST = 0.19, 2, 0.09
# Reproductions often show a strip of frame.
TRIM = 0.015


@dataclass(frozen=True)
class Manner:
    """How to learn a painting.

    Attributes:
        size: the painting's long side, which sets the size of its strokes.
        shapes, edges: the weights of the two content losses.
        crisp: take `edges` at full size, for a painting of clean lines and no brushwork.
        calm: the weight that keeps bold marks out of flat areas.
        hues: the weight that lays the painting's colours over the photo's.
        grain: the share of the painting's finest detail that is allowed. Less gives bolder strokes.
        rarity: colours further than this many deviations from the painting's usual ones are
            toned down. The network would otherwise scatter them as blobs.
        part: the left, top, right and bottom of what is learned, as shares of the painting.
    """

    size: int = 640
    shapes: float = 0.25
    edges: float = 0.04
    crisp: bool = False
    calm: float = 0.2
    hues: float = 0.3
    grain: float = 0.8
    rarity: float = 3.5
    part: Sequence[float] = (TRIM, TRIM, 1 - TRIM, 1 - TRIM)


def prepared(painting: Pixels, manner: Manner) -> Tensor:
    """3×H×W in 0..1, from 8 bits. A narrow painting is mirrored out to a crop's size."""
    height, width = painting.shape[:2]
    left, top, right, bottom = np.multiply(manner.part, (width, height) * 2).round().astype(int)
    trimmed = painting[top:bottom, left:right]
    small = resize(trimmed, scaled(trimmed.shape[:2], manner.size / max(height, width)))
    missing = [(0, max(CROP - side, 0)) for side in small.shape[:2]]
    colours = torch.from_numpy(np.pad(small, [*missing, (0, 0)], "symmetric")) / 255

    mean = colours.mean((0, 1))
    variances, axes = torch.linalg.eigh(colours.flatten(0, 1).T.cov())
    tints = (colours - mean) @ axes[:, :2]  # The third axis is light and shade.
    distance = (tints / (variances[:2] + 3e-4).sqrt()).norm(dim=2, keepdim=True)
    excess: Tensor = tints * (1 - manner.rarity / distance.clamp(manner.rarity)) @ axes[:, :2].T
    return (colours - excess).clamp(0, 1).permute(2, 0, 1)


def crops_of(whole: Tensor, step: int = 96) -> Tensor:
    """N×3×CROP×CROP, which cover a prepared painting evenly, about `step` apart."""
    tops, lefts = (
        np.linspace(0, side - CROP, side // step + 1, dtype=int) for side in whole.shape[1:]
    )
    return torch.stack([whole[:, y : y + CROP, x : x + CROP] for y in tops for x in lefts])


def with_contrast(crops: Tensor) -> Tensor:
    """A photo squeezed into a pale painting's range of tones would look washed out."""
    light = crops.mean(1, keepdim=True)
    gain = (MIN_CONTRAST / (light.std() + 1e-3)).clamp(1, MAX_STRETCH)
    return (crops + (gain - 1) * (light - light.mean())).clamp(0, 1)


def palette_of(crops: Tensor) -> Palette:
    """Even that of a flat picture has some light and shade, or the photo would vanish in it."""
    palette = Palette.of(with_contrast(crops).permute(0, 2, 3, 1).flatten(0, 1).numpy())
    missing = max(FLAT_CONTRAST - float(np.linalg.norm(palette.spread.mean(0))), 0)
    return Palette(palette.mean, palette.spread + missing / np.sqrt(3))
