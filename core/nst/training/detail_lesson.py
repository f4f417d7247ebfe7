"""Teaching the detail network to do what `wet_paint` does, many times faster."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.detail import detail_graph
from nst.networks.graph import Weights
from nst.networks.torch_graph import TorchGraph
from nst.perceptual.artefacts import lattice
from nst.perceptual.blur import gaussian
from nst.training import wet_paint
from nst.training.initial import random_noise, random_weights
from nst.training.loop import Tensors
from nst.training.photos import Source, as_tensor, random_crop

GRAPH = detail_graph()
BATCH, SIDE, CONTEXT = 3, 48, 8
# The network also meets its own results, as they are or resampled on the way to the photo's size.
AGAIN_SHARE, AGAIN_ZOOM = 0.45, (0.6, 1)
# A pixel loss alone would blur, so the finest detail must also be as strong as it is there.
COLOUR_WEIGHT, FINE_WEIGHT, STRENGTH_WEIGHT, LATTICE_WEIGHT = 2, 1, 2, 1


class DetailLesson:
    """`paintings` are results of the styles, at their own pixels."""

    rate = 3e-3

    def __init__(self, paintings: Source, device: torch.device, start: Weights | None) -> None:
        self._paintings, self._device = paintings, device
        first = {name: torch.tensor(w) for name, w in start.items()} if start else _untrained()
        self.state = {name: each.to(device).requires_grad_() for name, each in first.items()}

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        crops = [random_crop(self._paintings(random), SIDE, (1, 1), random) for _ in range(BATCH)]
        small, network = (
            as_tensor(np.stack(crops)).to(self._device),
            TorchGraph(GRAPH, state, torch.float32),
        )
        if random.random() < AGAIN_SHARE:
            with torch.no_grad():
                once = network(small, random_noise(GRAPH, state, small)).clamp(0, 1)
            side = round(SIDE * random.uniform(*AGAIN_ZOOM)) * 2
            once = functional.interpolate(once, side, mode="bicubic", antialias=True)
            small = once[..., 4 : 4 + SIDE, 4 : 4 + SIDE]
        noise = random_noise(GRAPH, state, small)
        wanted = wet_paint.doubled(small, functional.pixel_shuffle(noise[-1], 2))
        ours, theirs = (
            x[..., CONTEXT:-CONTEXT, CONTEXT:-CONTEXT] for x in (network(small, noise), wanted)
        )
        fine = [x - gaussian(x, 1) for x in (ours, theirs)]
        return (
            functional.l1_loss(ours, theirs)
            + COLOUR_WEIGHT * functional.avg_pool2d(ours - theirs, 16).abs().mean()
            + FINE_WEIGHT * functional.l1_loss(fine[0], fine[1])
            + STRENGTH_WEIGHT * functional.avg_pool2d(fine[0].abs() - fine[1].abs(), 8).abs().mean()
            + LATTICE_WEIGHT * lattice(ours - theirs, 4)
        )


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
