"""Noise as a function of the seed and the position, so that tiles and previews agree."""

from functools import lru_cache

import numpy as np

from nst.imaging.tiles import Box
from nst.networks.graph import NOISE_CHANNELS, Floats, Graph, Weights

# Each map repeats with its own prime period, so together they never visibly repeat.
PERIODS = (251, 241)


@lru_cache(maxsize=8)
def _table(seed: int, index: int) -> Floats:
    shape = (NOISE_CHANNELS, PERIODS[index], PERIODS[index])
    return np.random.default_rng((seed, index)).standard_normal(shape, dtype=np.float32)


def noise_maps(graph: Graph, weights: Weights, seed: int, box: Box) -> list[Floats]:
    """A C×H×W map for each noise layer, covering a box of input pixels.

    A layer that has a swatch among the weights takes that, and the seed moves it.
    """
    maps = []
    for index, layer in enumerate(graph.find("noise")):
        cell = int(layer.scale)
        rows = np.arange(box.top // cell, box.bottom // cell)
        columns = np.arange(box.left // cell, box.right // cell)
        if (table := weights.get(layer.name)) is None:
            table = _table(seed, index)
        else:
            down, across = np.random.default_rng((seed, index)).integers(table.shape[1:])
            rows, columns = rows + down, columns + across
        maps.append(table.take(rows % table.shape[1], 1).take(columns % table.shape[2], 2))
    return maps
