"""Comparing distributions along lines, as the sliced Wasserstein distance does."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def ordered(slices: Tensor) -> Tensor:
    """Each row, sorted."""
    return slices.gather(1, _ranking(slices))


def thinned(rows: Tensor, count: int) -> Tensor:
    """`count` evenly spaced quantiles of each sorted row."""
    places = (torch.arange(count, device=rows.device) + 0.5) * (rows.shape[1] / count)
    return rows[:, places.long()]


def rank_error(slices: Tensor, targets: Tensor) -> Tensor:
    """The mean squared distance of each value from that of its rank in a row of sorted targets."""
    quantiles = thinned(targets, slices.shape[1])
    wanted = torch.empty_like(slices).scatter_(1, _ranking(slices), quantiles)
    return functional.mse_loss(slices, wanted)


def _ranking(values: Tensor) -> Tensor:
    if values.is_cpu:  # NumPy's vector sort is several times faster.
        return torch.from_numpy(np.argsort(values.detach().numpy()))
    return values.argsort()
