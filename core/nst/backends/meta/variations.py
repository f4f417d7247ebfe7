"""Endless new paintings from a few: parts of them, scaled, turned and recoloured."""

import numpy as np
from PIL import Image

from nst.imaging.pixels import Pixels, from_unit, to_unit
from nst.training.photos import Source, random_crop

SIDE = 256
# How much a painting is magnified. A small one is not shrunk, since it must fill the square.
ZOOM = (0.25, 1.15)
SMALL_ZOOM = (1, 1.4)
TURNED_SHARE, RECOLOURED_SHARE, GREY_SHARE = 0.5, 0.6, 0.05


def variation(paintings: Source, random: np.random.Generator) -> Pixels:
    """SIDE×SIDE×3 of uint8."""
    painting = paintings(random)
    if min(painting.shape[:2]) < 1.5 * SIDE:
        part = random_crop(painting, SIDE, SMALL_ZOOM, random)
    else:
        wide = Image.fromarray(random_crop(painting, SIDE * 3 // 2, ZOOM, random))
        angle = random.uniform(0, 90) * (random.random() < TURNED_SHARE)
        margin = SIDE // 4
        part = np.asarray(wide.rotate(angle, Image.Resampling.BICUBIC))[
            margin:-margin, margin:-margin
        ]
    part = np.rot90(part, int(random.integers(4)) * (random.random() < TURNED_SHARE))
    return _recoloured(part, random) if random.random() < RECOLOURED_SHARE else np.array(part)


def _recoloured(pixels: Pixels, random: np.random.Generator) -> Pixels:
    colours = to_unit(pixels)[..., random.permutation(3)] ** np.exp(random.normal(0, 0.25))
    light, mean = colours.mean(2, keepdims=True), colours.mean()
    saturation, contrast = np.exp(random.normal((0.1, 0.05), (0.35, 0.25)))
    saturation *= random.random() > GREY_SHARE
    changed = mean + contrast * (light - mean) + saturation * (colours - light)
    return np.ascontiguousarray(from_unit(changed.astype(np.float32), np.uint8))
