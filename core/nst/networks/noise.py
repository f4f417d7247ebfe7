"""Noise as a function of the seed and the position, so that tiles and previews agree."""

from functools import lru_cache

import numpy as np

from nst.imaging.tiles import Box
from nst.networks.graph import NOISE_CHANNELS, Floats, Graph

# Each map repeats with its own prime period, so together they never visibly repeat.
PERIODS = (251, 241)


@lru_cache(maxsize=8)
def _table(seed: int, index: int) -> Floats:
    shape = (NOISE_CHANNELS, PERIODS[index], PERIODS[index])
    return np.random.default_rng((seed, index)).standard_normal(shape, dtype=np.float32)


def noise_maps(graph: Graph, seed: int, box: Box) -> list[Floats]:
    """A C×H×W map for each noise layer, covering a box of input pixels."""
    maps = []
    for index, layer in enumerate(graph.find("noise")):
        cell = int(layer.scale)
        rows = np.arange(box.top // cell, box.bottom // cell)
        columns = np.arange(box.left // cell, box.right // cell)
        maps.append(_table(seed, index).take(rows, 1, mode="wrap").take(columns, 2, mode="wrap"))
    return maps
