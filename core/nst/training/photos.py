"""Random crops of photos, to train on."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nst.imaging.colour import to_working
from nst.imaging.pixels import Pixels, from_unit, size_of, to_unit, with_depth
from nst.imaging.resample import resize, scaled
from nst.imaging.sources import load_frame
from nst.imaging.transparency import fill_hidden, visibility

# Photos are kept at about this short side, and cropped at these magnifications of it.
SHORT_SIDE = 256
ZOOM = (0.7, 1.8)

Source = Callable[[np.random.Generator], Pixels]


def read_pixels(path: Path) -> Pixels:
    """8-bit sRGB, with nothing showing of what is transparent."""
    frame = load_frame(path)
    pixels = with_depth(to_working(frame), np.uint8)
    return fill_hidden(pixels, visibility(frame.alpha))


def read_small(path: Path) -> Pixels:
    size = size_of(pixels := read_pixels(path))
    return resize(pixels, scaled(size, min(SHORT_SIDE / min(size), 1)))


def any_of(pictures: Sequence[Pixels]) -> Source:
    return lambda random: pictures[int(random.integers(len(pictures)))]


def as_tensor(pictures: Pixels) -> Tensor:
    """N×H×W×3 to N×3×H×W in 0..1."""
    return torch.from_numpy(to_unit(pictures)).permute(0, 3, 1, 2)


def random_crop(
    picture: Pixels, side: int, zoom: tuple[float, float], random: np.random.Generator
) -> Pixels:
    """A square from an 8-bit picture, mirrored half of the time."""
    height, width, _ = picture.shape
    span = min(side / np.exp(random.uniform(*np.log(zoom))), height, width)
    left, top = random.uniform(0, width - span), random.uniform(0, height - span)
    if span == side:  # Whole pixels then need no resampling.
        left, top = int(left), int(top)
    box = (left, top, min(left + span, width), min(top + span, height))
    crop = np.array(Image.fromarray(picture).resize((side, side), Image.Resampling.LANCZOS, box))
    return crop[:, ::-1] if random.random() < 0.5 else crop


def photo_pair(source: Source, side: int, random: np.random.Generator) -> Pixels:
    """Two crops that stand for one picture: half of the time they are from the same photo."""
    first = source(random)
    second = first if random.random() < 0.5 else source(random)
    crops = np.stack([random_crop(photo, side, ZOOM, random) for photo in (first, second)])
    return from_unit(to_unit(crops) ** float(np.exp(random.normal(0, 0.2))), np.uint8)
