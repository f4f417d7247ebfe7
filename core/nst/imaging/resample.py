"""Changing the size of pictures."""

from dataclasses import replace

import numpy as np
import pyvips

from nst.imaging.picture import Frame
from nst.imaging.pixels import Samples, Size, from_unit, size_of, to_array, to_vips, white


def scaled(size: Size, factor: float) -> Size:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def resize(samples: Samples, size: Size, kernel: str = "lanczos3") -> Samples:
    """Resample to exactly `size`, with the picture's edges staying where they are."""
    if size_of(samples) == size:
        return samples
    image = to_vips(samples)
    height, width = size
    if height < image.height:
        image = image.reducev(image.height / height, kernel=kernel, gap=2)
    if width < image.width:
        image = image.reduceh(image.width / width, kernel=kernel, gap=2)
    if (image.height, image.width) != size:
        # `Image.resize` shifts what it enlarges by part of a pixel.
        across, down = width / image.width, height / image.height
        image = image.affine(
            [across, 0, 0, down],
            interpolate=pyvips.Interpolate.new("bilinear" if kernel == "linear" else "bicubic"),
            oarea=[0, 0, width, height],
            odx=(across - 1) / 2,
            ody=(down - 1) / 2,
            extend="copy",
            premultiplied=True,
        )
    return to_array(image)


def shrink_to(frame: Frame, long_side: int | None) -> Frame:
    """The frame with its long side at most `long_side`. Hidden pixels do not bleed in."""
    if long_side is None or max(frame.size) <= long_side:
        return frame
    size = scaled(frame.size, long_side / max(frame.size))
    if frame.alpha is None:
        return frame.with_colour(resize(frame.colour, size))
    peak = white(frame.alpha.dtype)
    alpha = to_vips(frame.alpha) / peak
    weighted = (to_vips(frame.colour) * alpha / peak).bandjoin(alpha)
    small = to_array(
        weighted.resize(size[1] / alpha.width, vscale=size[0] / alpha.height, kernel="linear")
    )
    colour = small[..., :-1] / np.maximum(small[..., -1:], 1e-6)
    dtype = frame.colour.dtype
    return replace(frame, colour=from_unit(colour, dtype), alpha=from_unit(small[..., -1:], dtype))
