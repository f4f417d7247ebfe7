"""Laying a painting over its photo: strength, masks and the photo's own colours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nst.imaging.pixels import Samples, from_unit, size_of, strips, to_unit

LUMINANCE = np.array([[0.299], [0.587], [0.114]], np.float32)


def luminance(unit: NDArray[Any]) -> NDArray[Any]:
    return (
        unit
        if unit.shape[2] == 1
        else (unit.reshape(-1, 3) @ LUMINANCE).reshape(*unit.shape[:2], 1)
    )


def mix(under: Samples, over: Samples, amount: float, mask: Samples | None = None) -> Samples:
    """`amount` of `over`, scaled by an H×W×1 mask. Where that is 0, `under` comes back exactly."""
    if amount == 1 and mask is None:
        return over
    result = np.empty_like(over)
    for rows in strips(size_of(over)):
        share = np.float32(amount) if mask is None else to_unit(mask[rows]) * np.float32(amount)
        base = to_unit(under[rows])
        result[rows] = from_unit(base + share * (to_unit(over[rows]) - base), over.dtype)
    return result


def recoloured(painted: Samples, photo: Samples) -> Samples:
    """The painting's luminance in the photo's colours (Gatys et al., 2017), shaped as the photo."""
    result = np.empty_like(photo)
    for rows in strips(size_of(photo)):
        light, colours = luminance(to_unit(painted[rows])), to_unit(photo[rows])
        chroma = colours - luminance(colours)
        # Clipping would turn the hue, so colour fades where it does not fit at the new light.
        planes = np.moveaxis(chroma, 2, 0)[..., None]
        headroom = np.maximum(1 - light, 0) / np.maximum(np.maximum.reduce(list(planes)), 1e-6)
        legroom = np.maximum(light, 0) / np.maximum(-np.minimum.reduce(list(planes)), 1e-6)
        fit = np.minimum(np.minimum(headroom, legroom), 1)
        result[rows] = from_unit(light + chroma * fit, photo.dtype)
    return result
