"""Pictures as callers hand them over: a path, a PIL image or an array."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from nst.errors import PictureError
from nst.imaging import readers
from nst.imaging.finish import greyed
from nst.imaging.picture import Frame, check_pixels
from nst.imaging.pixels import Samples, Size, size_of, white, with_depth
from nst.imaging.resample import resize

ASPECT_TOLERANCE = 0.02


def load_frame(source: Any) -> Frame:
    """The first frame of a file, the current one of a PIL image, or an array's samples."""
    if isinstance(source, Frame):
        return source
    if isinstance(source, str | os.PathLike):
        return readers.read(Path(source).expanduser()).frames[0]
    if isinstance(source, np.ndarray):
        return _array_frame(source)
    from PIL import Image

    from nst.imaging.readers.pillow import frame_of

    if not isinstance(source, Image.Image):
        raise PictureError(
            f"A picture is a path, a PIL image or an array, not {type(source).__name__}."
        )
    check_pixels(source.width * source.height)
    return frame_of(source)


def _array_frame(array: Samples) -> Frame:
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise PictureError(
            f"An array must be H×W or H×W×C with 1 to 4 channels, not {array.shape}."
        )
    check_pixels(array.shape[0] * array.shape[1])
    if array.dtype.kind in "fb":
        array = array.astype(np.float32, copy=False)
        if np.nanmean(array) > 2:
            raise PictureError("A floating-point array must have white at 1; divide it by 255.")
    elif array.dtype.kind == "u" and array.itemsize <= 2:
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
    else:
        raise PictureError(f"An array must hold uint8, uint16 or floats, not {array.dtype}.")
    return Frame.split(np.atleast_3d(array))


def load_mask(source: Any) -> Samples:
    """H×W×1 of uint8: a picture's alpha if it has transparency, else its brightness."""
    frame = load_frame(source)
    if frame.alpha is not None and frame.alpha.min() < white(frame.alpha.dtype):
        return with_depth(frame.alpha, np.uint8)
    return greyed(with_depth(frame.colour, np.uint8))


def fit_mask(mask: Samples, size: Size) -> Samples:
    """Stretch a mask over a picture of the same shape."""
    (height, width), (wanted_height, wanted_width) = size_of(mask), size
    slack = ASPECT_TOLERANCE + 1 / min(height, width, *size)
    if abs(np.log(width / height * wanted_height / wanted_width)) > slack:
        raise PictureError(
            f"the mask is {width}×{height}, not the shape of {wanted_width}×{wanted_height}"
        )
    return resize(mask, size, "linear")
