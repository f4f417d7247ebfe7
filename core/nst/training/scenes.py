"""Made-up scenes to train on when there are no photos: skies, ground and overlapping things.

Discs with sizes that follow a power law (the "dead leaves" model) have the edge statistics of
photographs. They are filled with gradients and with pieces of the sample photos.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from nst.imaging.pixels import Pixels
from nst.training.samples import sample_photos

SIDE, PHOTO_SHARE = 256, 0.55
SMALLEST, LARGEST = 3, 110


def samples_and_scenes(random: np.random.Generator) -> Pixels:
    """A sample photo, often turned and recoloured, or a made-up scene."""
    if random.random() > PHOTO_SHARE:
        return scene(random)
    photo = sample_photos()[random.integers(len(sample_photos()))]
    if random.random() < 0.6:
        photo = np.rot90(photo, int(random.integers(4)))[..., random.permutation(3)]
    return np.ascontiguousarray(photo)


def scene(random: np.random.Generator) -> Pixels:
    """SIDE×SIDE×3 of uint8."""
    colours = _palette(random)
    canvas, horizon = _gradient(colours, (SIDE, SIDE), random), random.uniform(-0.4, 0.7) * SIDE
    for _ in range(random.integers(5, 150)):
        radius = SMALLEST * (LARGEST / SMALLEST) ** random.beta(1, 1.6)
        width, height = (int(2 * radius * each) + 1 for each in np.exp(random.normal(0, 0.5, 2)))
        fill = _piece if random.random() < 0.4 else _gradient
        left, top = int(random.uniform(0, SIDE)), int(random.uniform(horizon, SIDE))
        corner = left - width // 2, top - height // 2
        size = min(width, SIDE), min(height, SIDE)
        canvas.paste(fill(colours, size, random), corner, _shape(size, random))
    pixels = np.asarray(canvas.filter(ImageFilter.GaussianBlur(random.uniform(0.2, 0.8))))
    grain = random.normal(0, random.uniform(0, 3), (SIDE, SIDE, 1))
    return np.asarray((pixels + grain).clip(0, 255), np.uint8)


def _palette(random: np.random.Generator) -> Pixels:
    """A few hues, each in many shades."""
    tints = random.normal(0, random.uniform(0.05, 0.5), (4, 1, 3))
    shades = random.uniform(0.05, 0.95, (4, 8, 1))
    return (255 * shades ** np.exp(tints)).astype(np.uint8).reshape(-1, 3)


def _gradient(colours: Pixels, size: tuple[int, int], random: np.random.Generator) -> Image.Image:
    cells = random.integers(1, 4, 2)
    corners = 0.6 * random.choice(colours) + 0.4 * random.choice(colours, tuple(cells))
    return Image.fromarray(corners.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def _piece(colours: Pixels, size: tuple[int, int], random: np.random.Generator) -> Image.Image:
    photo = sample_photos()[random.integers(len(sample_photos()))]
    top, left = (random.integers(side - 64) for side in photo.shape[:2])
    part = photo[top : top + 2 * size[1], left : left + 2 * size[0], random.permutation(3)]
    piece = Image.fromarray(np.ascontiguousarray(part)).resize(size, Image.Resampling.LANCZOS)
    return Image.blend(piece, _gradient(colours, size, random), random.uniform(0, 0.7))


def _shape(size: tuple[int, int], random: np.random.Generator) -> Image.Image:
    mask = Image.new("L", size, 255 * int(random.random() < 0.15))
    if random.random() < 0.5:
        ImageDraw.Draw(mask).ellipse((0, 0, *size), 255)
    else:
        corners = random.uniform(0, size, (random.integers(3, 6), 2))
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 255)
    return mask
