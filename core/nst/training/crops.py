"""Painting small crops with a transform network, as it would paint them in a whole picture."""

import numpy as np
import torch
from torch import Tensor

from nst.networks.graph import NORM_EPSILON, Graph, Layer
from nst.networks.torch_graph import TorchGraph
from nst.networks.transform import transform_graph
from nst.training.initial import random_noise
from nst.training.loop import Tensors

# The loss sees a crop, and the network sees about this much more of the photo on each side.
CROP, CONTEXT = 128, 24
GRID = transform_graph().grid
SIDE = CROP + 2 * CONTEXT + GRID
_EDGE = (SIDE - CROP) // 2


def middle(photos: Tensor) -> Tensor:
    """The part of N×3×SIDE×SIDE that is painted."""
    return photos[..., _EDGE:-_EDGE, _EDGE:-_EDGE]


def paint_middle(
    graph: Graph, weights: Tensors, photos: Tensor, dtype: torch.dtype, random: np.random.Generator
) -> Tensor:
    """A random offset keeps the network's grid off VGG's. Lined up, they breed lattices."""
    top, left = random.integers(GRID, size=2)
    shown = photos[..., top : top - GRID, left : left - GRID]
    whole = TorchGraph(graph, weights, dtype)(
        shown, random_noise(graph, weights, shown), normalise_together
    )
    return whole[..., _EDGE - top :, _EDGE - left :][..., :CROP, :CROP].float()


def normalise_together(layer: Layer, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    """Instance norm over all the crops, as parts of one picture.

    Borders are left out: given the chance, the network steers its statistics through them.
    """
    border = CONTEXT // int(layer.scale)
    inner = x[:, :, border:-border, border:-border].permute(0, 2, 3, 1).flatten(0, 2).float()
    mean = inner.mean(0)
    scale = gain * ((inner - mean).square().mean(0) + NORM_EPSILON).rsqrt()
    scale, shift = (each.to(x.dtype)[:, None, None] for each in (scale, bias - mean * scale))
    return torch.addcmul(shift, x, scale)
