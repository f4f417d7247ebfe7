"""Laying a painting over its photo: strength, masks and the photo's own colours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nst.imaging.pixels import Planes, Samples, planewise, white

LUMINANCE = np.array([[0.299], [0.587], [0.114]], np.float32)


def luminance(unit: NDArray[Any]) -> NDArray[Any]:
    return (
        unit
        if unit.shape[2] == 1
        else (unit.reshape(-1, 3) @ LUMINANCE).reshape(*unit.shape[:2], 1)
    )


def greyed(colour: Samples) -> Samples:
    """H×W×1 of the same type."""
    if colour.shape[2] == 1:
        return colour
    return planewise(lambda _, planes: _light(planes)[None], colour[..., :1], colour)


def mix(under: Samples, over: Samples, amount: float, mask: Samples | None = None) -> Samples:
    """`amount` of `over`, scaled by an H×W×1 mask. Where that is 0, `under` comes back exactly."""
    if amount == 1 and mask is None:
        return over
    gain = amount if mask is None else amount / white(mask.dtype)

    def mixed(top: Planes, base: Planes, share: Planes | None = None) -> Planes:
        top -= base
        top *= gain if share is None else share * gain
        top += base
        return top

    return planewise(mixed, over, under, *([] if mask is None else [mask]))


def recoloured(painted: Samples, photo: Samples) -> Samples:
    """The painting's luminance in the photo's colours (Gatys et al., 2017), shaped as the photo."""
    peak = white(photo.dtype)

    def recolour(chroma: Planes, paint: Planes) -> Planes:
        light = _light(paint)
        chroma -= _light(chroma)
        # Clipping would turn the hue, so colour fades where it does not fit at the new light.
        headroom = np.maximum(peak - light, 0) / np.maximum(chroma.max(0), 1e-6 * peak)
        legroom = np.maximum(light, 0) / np.maximum(-chroma.min(0), 1e-6 * peak)
        chroma *= np.minimum(np.minimum(headroom, legroom), 1)
        chroma += light
        return chroma

    return planewise(recolour, photo, painted)


def _light(planes: Planes) -> Planes:
    shares = LUMINANCE[:, 0] if len(planes) == 3 else np.ones(1, np.float32)
    light: Planes = np.einsum("c,chw->hw", shares, planes)
    return light
