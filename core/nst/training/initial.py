"""Where a network's weights start, and the noise it trains with."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from nst.networks.graph import Graph, Weights, weight_shapes

# Small branches leave a residual network near the identity; a small skip makes the deep
# layers learn to paint before the photo can simply pass through.
SCALES = {"out": 0.2, "skip": 0.2, "noise": 0.6}
YOUNG_KERNEL = 0.06  # Root mean square.


def random_weights(graph: Graph) -> dict[str, Tensor]:
    weights = {}
    for name, shape in weight_shapes(replace(graph, recoloured=False)).items():
        if len(shape) == 1:
            weights[name] = torch.full(shape, float(name.endswith(".weight")))
        else:
            scale = next((scale for part, scale in SCALES.items() if part in name), 1.0)
            weights[name] = torch.randn(shape) * scale / math.sqrt(math.prod(shape[1:]))
    return weights


def untrained(graph: Graph) -> Weights:
    """Random weights for a transform network, which take mid grey to mid grey."""
    weights = {name: each.numpy() for name, each in random_weights(graph).items()}
    weights["down2.weight"] *= 3
    weights["down2.bias"] -= 0.45 * weights["down2.weight"].sum((1, 2, 3))
    weights["out.bias"] += 0.45
    return weights


def rejuvenated(graph: Graph, weights: Weights) -> Weights:
    """The same function, with the kernels before each norm at the size where they learn best.

    Training inflates them, and a step of the same length then turns them less and less.
    """
    fresh = dict(weights)
    for norm in graph.find("norm"):
        kernel, bias = (f"{norm.sources[0].name}.{part}" for part in ("weight", "bias"))
        factor = np.float32(YOUNG_KERNEL / np.sqrt(np.square(weights[kernel]).mean()))
        fresh |= {kernel: factor * weights[kernel], bias: factor * weights[bias]}
    return fresh


def random_noise(graph: Graph, weights: Mapping[str, Tensor], pictures: Tensor) -> list[Tensor]:
    """For each noise layer and picture, new noise or any part of its swatch."""
    batch, _, height, width = pictures.shape
    maps = []
    for layer in graph.find("noise"):
        rows, columns = height // int(layer.scale), width // int(layer.scale)
        if (swatch := weights.get(layer.name)) is None:
            maps.append(pictures.new_empty(batch, layer.channels, rows, columns).normal_())
        else:
            shifts = torch.randint(swatch.shape[1], (batch, 2)).tolist()
            maps.append(torch.stack([swatch.roll(s, (1, 2))[:, :rows, :columns] for s in shifts]))
    return maps
