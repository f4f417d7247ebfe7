"""Random crops of photos, to train on."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nst.imaging.colour import to_working
from nst.imaging.pixels import Pixels, size_of, with_depth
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


def random_crop(
    picture: Pixels, side: int, zoom: tuple[float, float], random: np.random.Generator
) -> Tensor:
    """3×side×side in 0..1, from an 8-bit picture, mirrored half of the time."""
    height, width, _ = picture.shape
    span = min(side / np.exp(random.uniform(*np.log(zoom))), height, width)
    left, top = random.uniform(0, width - span), random.uniform(0, height - span)
    box = (left, top, min(left + span, width), min(top + span, height))
    crop = Image.fromarray(picture).resize((side, side), Image.Resampling.LANCZOS, box)
    values = torch.from_numpy(np.array(crop)).permute(2, 0, 1) / 255
    return values.flip(2) if random.random() < 0.5 else values


def photo_pair(source: Source, side: int, random: np.random.Generator) -> Tensor:
    """Two crops that stand for one picture: half of the time they are from the same photo."""
    first = source(random)
    second = first if random.random() < 0.5 else source(random)
    crops = torch.stack([random_crop(photo, side, ZOOM, random) for photo in (first, second)])
    exposed: Tensor = crops ** float(np.exp(random.normal(0, 0.2)))
    return exposed.contiguous(memory_format=torch.channels_last)
