"""Teaching the detail network to restore paintings that were halved."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.detail import detail_graph
from nst.networks.torch_graph import TorchGraph
from nst.perceptual.losses import gram, points
from nst.perceptual.vgg import Vgg
from nst.training.initial import random_noise, random_weights
from nst.training.loop import Tensors
from nst.training.photos import Source, as_tensor, random_crop

GRAPH = detail_graph()
BATCH, CROP, CONTEXT = 4, 80, 16
# Reproductions are soft at their own size; shrunk, they show what crisp paint is.
ZOOM = (0.4, 0.9)
LAYERS = ("relu1_2", "relu2_2")
PIXEL_WEIGHT, COLOUR_WEIGHT, FEATURE_WEIGHT = 4, 20, 1


class DetailLesson:
    """A pixel loss alone would blur, so local Gram matrices ask for the grain as well."""

    rate = 2e-3

    def __init__(self, paintings: Source, vgg: Vgg) -> None:
        self._paintings, self._vgg = paintings, vgg
        self.state = {name: w.to(vgg.device).requires_grad_() for name, w in _untrained().items()}

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        side = CROP + 2 * CONTEXT
        crops = [random_crop(self._paintings(random), side, ZOOM, random) for _ in range(BATCH)]
        sharp = as_tensor(np.stack(crops)).to(self._vgg.device)
        small = _softened(_resized(sharp, side // 2), random.uniform(0, 0.5))
        whole = TorchGraph(GRAPH, state, self._vgg.dtype)(small, random_noise(GRAPH, small))
        ours, theirs = (x[..., CONTEXT:-CONTEXT, CONTEXT:-CONTEXT].float() for x in (whole, sharp))

        loss = PIXEL_WEIGHT * (ours - theirs).abs().mean()
        loss += COLOUR_WEIGHT * functional.avg_pool2d(ours - theirs, 8).abs().mean()
        wanted = self._vgg(theirs, LAYERS)
        for name, features in self._vgg(ours, LAYERS).items():
            target = wanted[name]
            loss += FEATURE_WEIGHT * (features - target).float().norm() / target.float().norm() / 2
            grams, targets = _local_grams(features), _local_grams(target)
            loss += ((grams - targets).norm(dim=1) / (targets.norm(dim=1) + 1e-3)).mean()
        return loss


def _local_grams(features: Tensor) -> Tensor:
    """One flattened Gram matrix for each quarter of each crop."""
    quarters = [part for half in features.chunk(2, 2) for part in half.chunk(2, 3)]
    return gram(points(torch.cat(quarters))).flatten(1).float()


def _resized(pictures: Tensor, side: int) -> Tensor:
    return functional.interpolate(pictures, side, mode="bicubic", antialias=True).clamp(0, 1)


def _softened(pictures: Tensor, amount: float) -> Tensor:
    """Painted and resampled input is softer than a halved picture."""
    return pictures.lerp(functional.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False), amount)


def _untrained() -> dict[str, Tensor]:
    """Random weights, but for three channels that carry the picture straight through."""
    weights = random_weights(GRAPH)
    weights["in.weight"] -= weights["in.weight"].mean((2, 3), keepdim=True)
    weights["in.weight"] *= 4
    weights["noise1.weight"] *= 0.1
    weights["noise2.weight"] *= 0.1
    weights["out.weight"] *= 0.2
    for name in ("in.weight", "out.weight"):
        weights[name][:3] *= name == "out.weight"
        weights[name][:3, :3, 1, 1] = torch.eye(3)
    return weights
