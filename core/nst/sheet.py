"""Contact sheets."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nst.imaging.pixels import Pixels, with_depth

GAP, CAPTION = 6, 28


def contact_sheet(pictures: Sequence[Pixels], captions: Sequence[str], columns: int) -> Pixels:
    """Pictures in a grid, each above its caption."""
    height, width = (max(each.shape[axis] for each in pictures) for axis in (0, 1))
    across, down = width + GAP, height + CAPTION + GAP
    size = columns * across + GAP, math.ceil(len(pictures) / columns) * down + GAP
    sheet, font = Image.new("RGB", size, "white"), ImageFont.load_default(16)
    for index, (pixels, caption) in enumerate(zip(pictures, captions, strict=True)):
        cell = Image.new("RGB", (width, height + CAPTION), "white")
        cell.paste(Image.fromarray(with_depth(pixels, np.uint8)))
        ImageDraw.Draw(cell).text((2, height + 4), caption, "black", font)
        sheet.paste(cell, (GAP + index % columns * across, GAP + index // columns * down))
    return np.asarray(sheet)
