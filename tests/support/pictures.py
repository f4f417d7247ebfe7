import io

import numpy as np
from PIL import Image, ImageDraw

from nst import places


def photo(width=96, height=64, name="coffee"):
    image = Image.open(places.PHOTOS / f"{name}.jpg").convert("RGB")
    return np.array(image.resize((width, height), Image.Resampling.LANCZOS))


def variant(number, width=96, height=64):
    """A photo that differs from every other number's."""
    pixels = photo(width, height)
    pixels[:16, :16] = np.random.default_rng(number).integers(256, size=(16, 16, 3))[
        :height, :width
    ]
    return pixels


def strokes(colours=("#1b3a8c", "#f2d44b", "#7fb2e5"), side=160):
    """A made-up painting."""
    random, image = np.random.default_rng(1), Image.new("RGB", (side, side), colours[0])
    for _ in range(side * side // 30):
        x, y = random.uniform(-8, side, 2)
        line = (x, y, x + random.uniform(6, 16), y + random.uniform(-5, 5))
        ImageDraw.Draw(image).line(line, str(random.choice(colours)), 3)
    return np.array(image)


def encoded(pixels, kind="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def save(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photo() if pixels is None else pixels).save(path, **options)
    return path


def load(path):
    with Image.open(path) as image:
        return np.array(image)


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float))


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.square(distance(a, b)).mean(), 1e-12))
