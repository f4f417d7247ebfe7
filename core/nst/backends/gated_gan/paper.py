"""Chen et al.'s losses, discriminator and schedule, as their code has them. It needs a GPU."""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from nst.backends.gated_gan.generator import AUTO_ENCODER, GATED, TRUNK
from nst.imaging.pixels import Pixels
from nst.imaging.resample import resize
from nst.networks.graph import Graph, weight_shapes
from nst.perceptual.losses import total_variation
from nst.training.crops import CROP, SIDE, paint_middle
from nst.training.loop import Tensors
from nst.training.photos import Source, any_of, as_tensor, random_crop

RATE, BETAS, FALLING_SHARE, INITIAL_SPREAD = 2e-4, (0.5, 0.999), 0.5, 0.02
LOADED_SIDE, POOL, REAL = 143, 50, 0.9
CLASS_WEIGHT, RECONSTRUCTION_WEIGHT, VARIATION_WEIGHT = 1, 10, 1e-6


class Adam:
    """An Optimiser whose rate is level for half of the run, and then falls to nothing."""

    def __init__(self, parameters: Mapping[str, Tensor], rate: float, dtype: torch.dtype) -> None:
        self._rate, self._adam = rate, torch.optim.Adam(list(parameters.values()), rate, BETAS)

    def step(self, step: int, used: float) -> None:
        self._adam.param_groups[0]["lr"] = self._rate * min(1, (1 - used) / FALLING_SHARE)
        self._adam.step()
        self._adam.zero_grad()

    def state(self) -> dict[str, Any]:
        return self._adam.state_dict()

    def restore(self, state: Mapping[str, Any]) -> None:
        self._adam.load_state_dict(dict(state))


def patch_discriminator(collections: int) -> nn.Sequential:
    """For each 70-pixel patch, a real-or-fake score and then a logit for each collection."""
    net, inputs = nn.Sequential(), 3
    for outputs, stride in ((64, 2), (128, 2), (256, 2), (512, 1)):
        net.append(nn.Conv2d(inputs, outputs, 4, stride, 2, bias=False))
        if inputs > 3:
            net.append(nn.InstanceNorm2d(outputs, affine=True))
        net.append(nn.LeakyReLU(0.2))
        inputs = outputs
    net.append(nn.Conv2d(inputs, 1 + collections, 4, 1, 2, bias=False))
    for name, each in net.named_parameters():
        each.detach().copy_(_initial(name, each.shape))
    return net


class PaperLesson:
    """All collections at once. Its discriminator's weights are among those that are optimised."""

    rate = RATE

    def __init__(
        self, collections: Mapping[str, Sequence[Pixels]], photos: Source, device: torch.device
    ) -> None:
        self._collections, self._photos, self._device = collections, photos, device
        self._discriminator = patch_discriminator(len(collections))
        self._pool: list[Tensor] = []
        self._lock = Lock()
        generator = {
            self._key(collection, name): _initial(name, shape)
            for collection in collections
            for name, shape in weight_shapes(GATED).items()
        }
        tensors = generator | self._discriminator.state_dict()
        self.state = {name: each.to(device).requires_grad_() for name, each in tensors.items()}

    def weights(self, collection: str, state: Tensors) -> dict[str, Tensor]:
        return {name: state[self._key(collection, name)] for name in weight_shapes(GATED)}

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        """The sum of both players' losses, each with the other's part held still."""
        index = int(random.integers(len(self._collections)))
        name, paintings = list(self._collections.items())[index]
        photo, painting = (self._crop(each, random) for each in (self._photos, any_of(paintings)))
        painted, rebuilt = (
            _generated(graph, self.weights(name, state), photo, random)
            for graph in (GATED, AUTO_ENCODER)
        )
        learning = {key: state[key] for key in self._discriminator.state_dict()}
        held = {key: each.detach() for key, each in learning.items()}
        variation = (total_variation(painted) + total_variation(rebuilt)) * painted.numel() / 2
        return (
            self._error(held, painted, REAL, index)
            + RECONSTRUCTION_WEIGHT * functional.l1_loss(rebuilt, 2 * photo - 1)
            + VARIATION_WEIGHT * variation
            + self._error(learning, 2 * painting - 1, REAL, index)
            + self._error(learning, self._pooled(painted.detach(), random), 0, None)
        )

    def _error(self, weights: Tensors, picture: Tensor, score: float, index: int | None) -> Tensor:
        with self._lock:  # The call swaps the module's own weights out.
            verdict: Tensor = functional_call(self._discriminator, dict(weights), picture)
        error = (verdict[:, 0] - score).square().mean()
        if index is None:
            return error
        return error - CLASS_WEIGHT * verdict[:, 1:].log_softmax(1)[:, index].mean()

    def _pooled(self, fake: Tensor, random: np.random.Generator) -> Tensor:
        if len(self._pool) < POOL:
            self._pool.append(fake)
        elif random.random() < 0.5:
            place = random.integers(POOL)
            fake, self._pool[place] = self._pool[place], fake
        return fake

    def _crop(self, source: Source, random: np.random.Generator) -> Tensor:
        crop = random_crop(resize(source(random), (LOADED_SIDE,) * 2), CROP, (1, 1), random)
        return as_tensor(np.stack([crop])).to(self._device)

    def _key(self, collection: str, name: str) -> str:
        return name if name in TRUNK else f"{collection}/{name}"


def _generated(
    graph: Graph, weights: Tensors, photo: Tensor, random: np.random.Generator
) -> Tensor:
    """In −1..1, the range that the paper's loss weights are for."""
    shown = functional.pad(photo, ((SIDE - CROP) // 2,) * 4, "reflect")
    return 2 * paint_middle(graph, weights, shown, torch.float32, random) - 1


def _initial(name: str, shape: Sequence[int]) -> Tensor:
    if name.endswith("bias"):
        return torch.zeros(shape)
    return torch.randn(shape) * INITIAL_SPREAD + (len(shape) == 1)
