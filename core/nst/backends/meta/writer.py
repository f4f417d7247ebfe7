"""The meta network. It reads a painting's statistics, and writes a transform network's weights.

Each filter is a shared one, scaled for each output, plus a few shared patterns in amounts that the
painting decides. Biases and norms move freely.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.graph import PALETTE, SWATCH_SIDES, weight_shapes
from nst.networks.transform import transform_graph
from nst.perceptual.losses import points
from nst.perceptual.vgg import Vgg

GRAPH = transform_graph(swatched=True)
WRITTEN = {n: s for n, s in weight_shapes(GRAPH).items() if n != PALETTE and n not in SWATCH_SIDES}
LAYERS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
# Its twelve numbers would be lost among two thousand.
PALETTE_COPIES = 24
HIDDEN, RANK = 192, 12
# Adam moves every number at one pace, so these set how fast each layer learns.
READ_GAIN, THINK_GAIN, WRITE_GAIN = 1 / 60, 1 / 6, 1 / 12
# For each tensor: a number for each output and, for a kernel, one for each pattern.
_COUNTS = {name: shape[0] + RANK * (len(shape) > 1) for name, shape in WRITTEN.items()}


def statistics(crops: Tensor, palette: Tensor, vgg: Vgg) -> Tensor:
    """Each channel's mean and deviation over N×3×H×W, and then the palette."""
    maps = vgg(crops.to(vgg.device), LAYERS).values()
    moments = (torch.cat(torch.std_mean(points(each).flatten(0, 1).float(), 0)) for each in maps)
    colours = palette.flatten().repeat(PALETTE_COPIES).to(vgg.device)
    return torch.cat([*(each.sqrt() for each in moments), colours])


def write(meta: Mapping[str, Tensor], described: Tensor) -> dict[str, Tensor]:
    """The transform network for a painting with those statistics, but for palette and swatches."""
    x = ((described - meta["usual.mean"]) / meta["usual.spread"]).clamp(-4, 4)
    x = functional.gelu(READ_GAIN * (meta["read.weight"] @ x) + meta["read.bias"])
    x = x + functional.gelu(THINK_GAIN * (meta["think.weight"] @ x))
    numbers = torch.split(WRITE_GAIN * (meta["write.weight"] @ x), list(_COUNTS.values()))
    weights = {}
    for (name, shape), own in zip(WRITTEN.items(), numbers, strict=True):
        if len(shape) == 1:
            weights[name] = meta[name] + own * (0.2 if name == "out.bias" else 1)
        else:
            patterns = (meta[f"{name}.left"] * own[shape[0] :]) @ meta[f"{name}.right"]
            weights[name] = (meta[name] + patterns.view(shape)) * (
                1 + own[: shape[0], None, None, None]
            )
    return weights


def untrained(start: Mapping[str, Tensor], usual: Tensor) -> dict[str, Tensor]:
    """A meta network that writes `start` for any painting. `usual` has rows of statistics."""
    spread, mean = torch.std_mean(usual.cpu(), 0)
    meta = {name: start[name].clone() for name in WRITTEN} | {
        "usual.mean": mean,
        "usual.spread": spread + 0.01,
        "read.weight": torch.randn(HIDDEN, len(mean)) / math.sqrt(len(mean)) / READ_GAIN / 2,
        "read.bias": torch.zeros(HIDDEN),
        "think.weight": torch.randn(HIDDEN, HIDDEN) / math.sqrt(HIDDEN) / THINK_GAIN / 2,
        "write.weight": torch.zeros(sum(_COUNTS.values()), HIDDEN),
    }
    for name, (outputs, *window) in WRITTEN.items():
        if window:
            meta[f"{name}.left"] = torch.randn(outputs, RANK) * start[name].std().sqrt()
            meta[f"{name}.right"] = torch.randn(RANK, math.prod(window)) * start[name].std().sqrt()
    return meta
