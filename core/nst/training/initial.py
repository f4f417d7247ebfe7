"""Where a network's weights start, and the noise it trains with."""

import math

import torch
from torch import Tensor

from nst.networks.graph import Graph, weight_shapes

# Small branches leave a residual network near the identity; a small skip makes the deep
# layers learn to paint before the photo can simply pass through.
SCALES = {"out": 0.2, "skip": 0.2, "noise": 0.6}


def random_weights(graph: Graph) -> dict[str, Tensor]:
    weights = {}
    for name, shape in weight_shapes(graph).items():
        if len(shape) == 1:
            weights[name] = torch.full(shape, float(name.endswith(".weight")))
        else:
            scale = next((scale for part, scale in SCALES.items() if part in name), 1.0)
            weights[name] = torch.randn(shape) * scale / math.sqrt(math.prod(shape[1:]))
    return weights


def random_noise(graph: Graph, pictures: Tensor) -> list[Tensor]:
    batch, _, height, width = pictures.shape
    return [
        pictures.new_empty(
            batch, n.channels, height // int(n.scale), width // int(n.scale)
        ).normal_()
        for n in graph.find("noise")
    ]
