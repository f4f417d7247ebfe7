"""Arrays of pixels, and their passage to and from libvips."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyvips
from numpy.typing import DTypeLike, NDArray

Samples = NDArray[Any]  # H×W×C of uint8, uint16 or float32 (0..1).
Pixels = NDArray[Any]  # What backends paint: H×W×3 sRGB of uint8 or uint16.
Planes = NDArray[np.float32]  # C×H×W, in the levels of the samples that they come from.
Size = tuple[int, int]  # Height, width.

BAND_FORMATS = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}
STRIP_PIXELS = 1 << 16
STRIP_THREADS = 4  # More would only wait for the interpreter.

pyvips.cache_set_max(0)  # Its cache would keep finished pictures alive.
logging.getLogger("pyvips").setLevel(logging.ERROR)


def to_vips(samples: Samples) -> Any:
    """A view that libvips knows the colour space of."""
    height, width, bands = samples.shape
    memory = np.ascontiguousarray(samples).reshape(-1).data
    image = pyvips.Image.new_from_memory(
        memory, width, height, bands, BAND_FORMATS[samples.dtype.name]
    )
    spaces = ("grey16", "rgb16") if samples.dtype == np.uint16 else ("b-w", "srgb")
    return image.copy(interpretation=spaces[bands > 2])


def to_array(image: Any) -> Samples:
    dtype = next(name for name, each in BAND_FORMATS.items() if each == image.format)
    return np.frombuffer(image.write_to_memory(), dtype).reshape(image.height, image.width, -1)


def size_of(samples: Samples) -> Size:
    return samples.shape[0], samples.shape[1]


def white(dtype: DTypeLike) -> int:
    return 1 if np.dtype(dtype).kind == "f" else (1 << 8 * np.dtype(dtype).itemsize) - 1


def to_unit(samples: Samples) -> NDArray[np.float32]:
    """A new array, with white at 1."""
    unit: NDArray[np.float32] = np.divide(samples, white(samples.dtype), dtype=np.float32)
    return unit


def from_unit(unit: Samples, dtype: DTypeLike) -> Samples:
    """Integers are rounded and clipped; floats keep their range."""
    if np.dtype(dtype).kind == "f":
        return unit.astype(dtype, copy=False)
    return _rounded(unit * np.float32(white(dtype)), dtype).astype(dtype)


def _rounded(levels: Samples, dtype: DTypeLike) -> Samples:
    """In place. What is not a number becomes 0."""
    np.fmin(np.fmax(levels, 0, out=levels), white(dtype), out=levels)
    return np.rint(levels, out=levels)


def strips(size: Size) -> Iterator[slice]:
    """Runs of rows small enough to be worked on in floating point within the cache."""
    rows = max(STRIP_PIXELS // size[1], 1)
    return (slice(top, top + rows) for top in range(0, size[0], rows))


def in_strips(work: Callable[[slice], None], size: Size) -> None:
    """Do some work on each strip, on as many threads as libvips has."""
    parts, threads = list(strips(size)), min(pyvips.concurrency_get(), STRIP_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda start: list(map(work, parts[start::threads])), range(threads)))


def planewise(work: Callable[..., Planes], first: Samples, *others: Samples) -> Samples:
    """Samples like `first`, which `work` makes of each argument's planes, strip by strip."""
    result, whole = np.empty(first.shape, first.dtype), first.dtype.kind != "f"

    def run(rows: slice) -> None:
        parts = (np.moveaxis(each[rows], 2, 0) for each in (first, *others))
        planes = work(*(each.astype(np.float32, order="C") for each in parts))
        for index, plane in enumerate(_rounded(planes, first.dtype) if whole else planes):
            result[rows, :, index] = plane

    in_strips(run, size_of(first))
    return result


def with_depth(samples: Samples, dtype: DTypeLike) -> Samples:
    if samples.dtype == dtype:
        return samples
    result = np.empty(samples.shape, dtype)

    def convert(rows: slice) -> None:
        result[rows] = from_unit(to_unit(samples[rows]), dtype)

    in_strips(convert, size_of(samples))
    return result


def as_rgb(colour: Samples) -> Samples:
    return colour if colour.shape[2] == 3 else colour.repeat(3, 2)
