"""Cutting a picture into tiles."""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from nst.imaging.pixels import Samples, Size, size_of


class Box(NamedTuple):
    """Rows top..bottom and columns left..right, ends excluded. It may overhang the picture."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def size(self) -> Size:
        return self.bottom - self.top, self.right - self.left

    @property
    def area(self) -> int:
        return math.prod(self.size)

    def grown(self, margin: int) -> "Box":
        return Box(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def within(self, limit: "Box") -> "Box":
        return Box(*map(max, self[:2], limit[:2]), *map(min, self[2:], limit[2:]))

    def slices(self, origin: "Box | None" = None, zoom: float = 1) -> tuple[slice, slice]:
        """Its place in an array that covers `origin` with `zoom` cells to a pixel."""
        down, across = origin[:2] if origin else (0, 0)
        top, bottom = (math.ceil((row - down) * zoom) for row in (self.top, self.bottom))
        left, right = (math.ceil((column - across) * zoom) for column in (self.left, self.right))
        return slice(top, bottom), slice(left, right)


def round_up(length: int, grid: int) -> int:
    return length + -length % grid


def cut(size: Size, side: int, grid: int) -> list[Box]:
    """Even tiles of at most about side² pixels that cover a picture, starting on the grid."""

    def edges(length: int, most: int) -> list[int]:
        count = math.ceil(length / most)
        return [min(round_up(length * index // count, grid), length) for index in range(count + 1)]

    # The tiles of a narrow picture are longer, to keep their area.
    rows, columns = (
        edges(length, side * side // min(other, side)) for length, other in (size, size[::-1])
    )
    return [
        Box(top, left, bottom, right)
        for (top, bottom), (left, right) in product(pairwise(rows), pairwise(columns))
    ]


def cover(size: Size, side: int, grid: int) -> list[Box]:
    """Those tiles, grown to one size on the grid. They may overlap."""
    tiles = cut(size, side, grid)
    height, width = (round_up(max(tile.size[axis] for tile in tiles), grid) for axis in (0, 1))
    bottom, right = (round_up(length, grid) for length in size)
    corners = ((min(tile.top, bottom - height), min(tile.left, right - width)) for tile in tiles)
    return [Box(top, left, top + height, left + width) for top, left in corners]


def crop(samples: Samples, box: Box) -> Samples:
    """The samples under a box, mirrored where it overhangs."""
    inside = box.within(Box(0, 0, *size_of(samples)))
    if inside == box:
        return np.ascontiguousarray(samples[box.slices()])
    rows = (inside.top - box.top, box.bottom - inside.bottom)
    columns = (inside.left - box.left, box.right - inside.right)
    return np.pad(samples[inside.slices()], (rows, columns, (0, 0)), "symmetric")
