"""Keeping invisible pixels from steering the painting."""

import numpy as np

from nst.imaging.pixels import Pixels, Samples, from_unit, size_of, to_array, to_vips, white
from nst.imaging.resample import resize, scaled

FILL_SIDE = 128


def visibility(alpha: Samples | None) -> Samples | None:
    """255 where anything shows and 0 elsewhere; None if no pixel is hidden."""
    return None if alpha is None or alpha.all() else (alpha > 0) * np.uint8(255)


def fill_hidden(pixels: Pixels, visible: Samples | None) -> Pixels:
    """Replace pixels where `visible` (H×W×1, 0 or 255) is 0 by a smooth spread of the others.

    A hard edge to black would be painted as an outline.
    """
    if visible is None:
        return pixels
    size, image, shown = size_of(pixels), to_vips(pixels), to_vips(visible)
    small = scaled(size, min(FILL_SIDE / max(size), 1))
    masked = to_array(shown.ifthenelse(image, 0))
    sums = np.dstack(
        [
            resize(each, small, "linear") / np.float32(white(each.dtype))
            for each in (masked, visible)
        ]
    )
    # Near pixels count most; wider blurs reach in where there are none.
    near, far = (to_array(to_vips(sums).gaussblur(sigma, precision="float")) for sigma in (2, 12))
    spread = near + far / 20 + sums.mean((0, 1)) / 200
    fill = from_unit(spread[..., :3] / (spread[..., 3:] + 1e-9), pixels.dtype)
    return to_array(shown.ifthenelse(image, to_vips(resize(fill, size, "linear"))))
