"""A small mosaic of patches that gives a large picture's normalisation statistics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nst.imaging.pixels import Pixels, Samples, size_of, to_unit
from nst.imaging.tiles import Box, crop
from nst.networks.graph import Floats, Graph, Statistics

COLUMNS = 4
# The patches are chosen among at most this many cells, evenly spread.
CANDIDATES = 12_000
RIDGE = 0.3


@dataclass(frozen=True)
class Mosaic:
    pixels: Pixels
    noise: list[Floats]
    importance: Floats


def sample(
    graph: Graph,
    pixels: Pixels,
    visible: Samples | None,
    noise_in: Callable[[Box], list[Floats]],
    area: int,
    pick: float,
) -> Mosaic:
    """Patches of about `area` pixels in all, weighted to stand for the whole picture.

    Every cell is described cheaply. One patch is taken from each group of like cells, and the
    weights are then calibrated so that the patches' mean description is the picture's.
    `pick`, from 0 up to 1, says which of each group.
    """
    side, margin = graph.patch
    cells, shares = _cells(pixels, visible, side)
    described = np.stack([_describe(crop(pixels, cell)) for cell in cells])
    described -= np.average(described, 0, shares)
    described /= described.std(0) + 1e-6
    count = max(area // (side + 2 * margin) ** 2 // COLUMNS, 1) * COLUMNS
    chosen, weights = _representatives(described, shares, count, pick)

    boxes = [cells[index].grown(margin) for index in chosen]
    core = np.pad(np.ones((side // graph.grid,) * 2, np.float32), margin // graph.grid)
    noise = zip(*(noise_in(box) for box in boxes), strict=True)
    return Mosaic(
        _laid_out([crop(pixels, box) for box in boxes], 0),
        [_laid_out(list(maps), 1) for maps in noise],
        _laid_out([core * np.float32(weight) for weight in weights], 0),
    )


def pooled(measured: list[Statistics]) -> Statistics:
    """The mean of several mosaics' statistics."""
    means = (np.mean(norm, 0) for norm in zip(*measured, strict=True))
    return [(mean, variance) for mean, variance in means]


def _cells(
    pixels: Pixels, visible: Samples | None, side: int
) -> tuple[list[Box], NDArray[np.float64]]:
    """Boxes over the picture, and how much of each is there to be seen."""
    whole = Box(0, 0, *size_of(pixels))
    cells = [
        Box(top, left, top + side, left + side)
        for top in range(0, whole.bottom, side)
        for left in range(0, whole.right, side)
    ]
    shares = np.array([cell.within(whole).area for cell in cells], float)
    if visible is not None:
        shares = np.array([np.count_nonzero(visible[cell.slices()]) for cell in cells], float)
    seen = np.flatnonzero(shares)
    if len(seen) > CANDIDATES:
        seen = np.random.default_rng(0).choice(seen, CANDIDATES, replace=False)
    return [cells[index] for index in seen], shares[seen] / shares[seen].sum()


def _describe(patch: Pixels) -> Floats:
    """Colour, and contrast across and down at three scales."""
    light = to_unit(patch[..., 1])
    colour = to_unit(patch[::8, ::8]).reshape(-1, 3)
    contrasts = []
    for step in (1, 4, 12):
        lines = light[::4, ::step], light[::step, ::4].T
        contrasts += [np.square(each[:, 1:] - each[:, :-1]).mean() for each in lines]
    mean = colour.mean(0)
    tints = mean - mean[[1, 2, 0]]
    energy = np.array(contrasts)
    return np.concatenate([mean, mean**2, tints, tints**2, energy, energy**0.5, energy**0.25])


def _representatives(
    described: Floats, shares: NDArray[np.float64], count: int, pick: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    groups = [np.arange(len(described))]

    def spread(group: NDArray[np.intp]) -> float:
        return float(shares[group].sum() * (described[group].var(0).sum() ** 0.5 + 0.5)) * (
            len(group) > 1
        )

    spreads = [spread(groups[0])]
    while len(groups) < count and max(spreads) > 0:
        widest = int(np.argmax(spreads))
        group, _ = groups.pop(widest), spreads.pop(widest)
        axis = np.linalg.eigh(np.cov(described[group].T))[1][:, -1]
        halves = np.array_split(group[np.argsort(described[group] @ axis)], 2)
        groups += halves
        spreads += map(spread, halves)

    chosen = np.array([group[int(pick * len(group))] for group in groups])
    weights = np.array([shares[group].sum() for group in groups])
    # A regression estimator: the least change of weights that cancels the mean description.
    known = np.column_stack([described[chosen], np.full(len(chosen), 10)])
    gap = np.append(-weights @ described[chosen], 0)
    system = known.T * weights @ known + RIDGE**2 * np.eye(known.shape[1])
    weights *= (1 + known @ np.linalg.solve(system, gap)).clip(0.1)
    return np.resize(chosen, count), np.pad(weights, (0, count - len(weights)))


def _laid_out(patches: list[Samples], axis: int) -> Samples:
    """Patches in rows of COLUMNS; `axis` is the one that runs down a patch."""
    rows = [patches[start : start + COLUMNS] for start in range(0, len(patches), COLUMNS)]
    return np.concatenate([np.concatenate(row, axis + 1) for row in rows], axis)
