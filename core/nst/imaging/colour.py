"""From a frame's own colour space to the sRGB that networks paint in, and back."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from nst.imaging.picture import Frame
from nst.imaging.pixels import (
    Pixels,
    Samples,
    as_rgb,
    from_unit,
    strips,
    to_array,
    to_unit,
    to_vips,
    with_depth,
)
from nst.imaging.signals import linear_to_srgb, srgb_to_linear


def to_working(frame: Frame) -> Pixels:
    """8 bits for an 8-bit frame, else 16."""
    colour = frame.colour
    if frame.linear:
        exposure, colour = _exposure(frame), np.empty(colour.shape, np.uint16)
        for rows in strips(frame.size):
            colour[rows] = from_unit(linear_to_srgb(frame.colour[rows] / exposure), np.uint16)
    colour = as_rgb(with_depth(colour, np.uint8 if colour.itemsize == 1 else np.uint16))
    if frame.profile and not frame.linear and not _is_srgb(frame.profile):
        return _convert(colour, frame.profile, None)
    return colour


def from_working(pixels: Pixels, frame: Frame) -> Samples:
    """Working pixels as RGB of the frame's own space and type."""
    if frame.linear:
        levels = to_unit(np.arange(1 << 16, dtype=np.uint16))
        return np.asarray((srgb_to_linear(levels) * _exposure(frame))[pixels])
    if frame.profile and not _is_srgb(frame.profile):
        pixels = _convert(pixels, None, frame.profile)
    return with_depth(pixels, frame.colour.dtype)


def in_srgb(frame: Frame) -> Frame:
    """The same look as RGB with no profile, for formats that can state nothing else."""
    alpha = frame.alpha
    colour = to_working(frame)
    return Frame(colour, None if alpha is None else with_depth(alpha, colour.dtype))


def device_to_srgb(image: Any) -> Any:
    """Convert by the embedded profile; CMYK without one gets libvips's press profile."""
    depth = 8 if image.format == "uchar" else 16
    assumed = "cmyk" if image.interpretation == "cmyk" else "srgb"
    return image.icc_transform(
        "srgb", embedded=True, input_profile=assumed, depth=depth, black_point_compensation=True
    )


@lru_cache(maxsize=32)
def is_reversible(profile: bytes) -> bool:
    """Whether colours can be converted into this profile; a scanner's only converts out."""
    try:
        _convert(np.zeros((1, 1, 3), np.uint8), None, profile)
    except pyvips.Error:
        return False
    return True


@lru_cache(maxsize=32)
def _is_srgb(profile: bytes) -> bool:
    """There are many files of sRGB. A picture tagged with any is painted like an untagged one."""
    probe = (
        np.moveaxis(np.mgrid[:256:51, :256:51, :256:51], 0, -1).reshape(1, -1, 3).astype(np.uint8)
    )
    difference = np.abs(_convert(probe, profile, None).astype(int) - probe)
    return bool(difference.mean() < 0.5)


def _convert(pixels: Pixels, source: bytes | None, target: bytes | None) -> Pixels:
    with tempfile.TemporaryDirectory() as folder:  # libvips takes profiles by file name.

        def named(profile: bytes | None) -> str:
            if profile is None:
                return "srgb"
            (path := Path(folder, "profile.icc")).write_bytes(profile)
            return str(path)

        image = to_vips(pixels)
        depth = 8 * pixels.itemsize
        return to_array(
            image.icc_transform(named(target), input_profile=named(source), depth=depth)
        )


def _exposure(frame: Frame) -> np.float32:
    """The light to treat as white: 1, or more in a picture that is mostly brighter than that."""
    step = max(frame.size) // 256 + 1
    sample = np.nan_to_num(frame.colour[::step, ::step], posinf=0)
    if frame.alpha is not None:
        sample = sample * (frame.alpha[::step, ::step] > 0)
    return np.float32(max(np.percentile(sample, 99), 1))
