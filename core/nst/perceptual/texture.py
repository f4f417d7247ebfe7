"""What a painting's surface looks like to VGG, as a target for training a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.critic import Critic
from nst.perceptual.flatness import detail
from nst.perceptual.grain import Grain
from nst.perceptual.losses import gram, points
from nst.perceptual.slices import ordered, rank_error, thinned
from nst.perceptual.vgg import Features, Vgg

LAYERS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
FAR_LAYERS = ("relu2_2", "relu3_3")
# The side of a patch of pixels, how many times it is shrunk, and how much of its mean is removed.
PATCH, PATCH_SHRINKS, PATCH_FLATTENING = 5, (1, 2, 4), 0.8
GRAM_POINTS, SLICE_POINTS, TARGET_POINTS = 4096, 2048, 16384
DIRECTIONS_A_STEP = 32
EMPHASIS = 0.25
CRITIC_WEIGHT = 0.2


@dataclass(frozen=True)
class Scrutiny:
    """How a texture is compared. The weights are beside 1 for Gram matrices.

    Attributes:
        own: the share of the Gram error that is charged to each crop alone. With none, the network
            paints one and leaves the other.
        far: the share that is seen from twice the distance.
        lines: how many directions the features are sliced along.
        criticised: the layers that get a critic.
    """

    slices: float = 1
    patches: float = 0.12
    grain: float = 0.7
    own: float = 0.3
    far: float = 0.35
    lines: int = 256
    criticised: Sequence[str] = ("relu1_2", "relu2_2", "relu3_3")


def halved(pictures: Tensor) -> Tensor:
    return functional.avg_pool2d(pictures, 2)


def _sample(rows: Tensor, count: int) -> Tensor:
    """At most about `count` of the M in …×M×C."""
    if rows.shape[-2] <= count:
        return rows
    return rows.index_select(-2, torch.randint(rows.shape[-2], (count,), device=rows.device))


class _Cloud:
    """One layer's features over the whole painting."""

    def __init__(self, rows: Tensor, lines: int, *, criticised: bool = False) -> None:
        self.critic = Critic(rows) if criticised else None
        self._gram = gram(rows).float()
        directions = torch.randn(lines, rows.shape[1], device=rows.device)
        self._directions = functional.normalize(directions).to(rows.dtype)
        slices = (self._directions @ rows.T).float()
        self._quantiles = thinned(ordered(slices), SLICE_POINTS)
        self._variance = self._quantiles.var(1).mean() + 1e-3

    def gram_error(self, rows: Tensor, own: float) -> Tensor:
        """‖G − A‖ / ‖A‖ for N×M×C."""
        errors = (gram(rows).float() - self._gram) / self._gram.norm()
        return torch.lerp(errors.mean(0).norm(), errors.norm(dim=(1, 2)).mean(), own)

    def sliced_error(self, rows: Tensor) -> Tensor:
        """Squared sliced Wasserstein distance over the painting's variance, for M×C.

        It compares whole distributions, so washed-out colour does not satisfy it.
        """
        chosen = torch.randint(len(self._directions), (DIRECTIONS_A_STEP,), device=rows.device)
        slices = (self._directions[chosen] @ rows.T).float()
        return rank_error(slices, self._quantiles[chosen]) / self._variance


def _patches(pictures: Tensor, shrink: int) -> Tensor:
    """One row for each patch, four pixels apart."""
    small, step = functional.avg_pool2d(pictures, shrink), 4 // shrink
    planes = small.unfold(2, PATCH, step).unfold(3, PATCH, step).movedim(1, 3).flatten(4)
    return (planes - PATCH_FLATTENING * planes.mean(4, keepdim=True)).flatten(3).flatten(0, 2)


def _clouds(
    vgg: Vgg, crops: Tensor, layers: Sequence[str], lines: int, criticised: Sequence[str] = ()
) -> dict[str, _Cloud]:
    samples: dict[str, list[Tensor]] = {name: [] for name in layers}
    for crop in crops:
        for name, features in vgg(crop[None], layers).items():
            samples[name].append(_sample(points(features)[0], TARGET_POINTS // len(crops)))
    return {
        name: _Cloud(torch.cat(rows), lines, criticised=name in criticised)
        for name, rows in samples.items()
    }


def _error(
    clouds: Mapping[str, _Cloud], features: Features, emphasis: Tensor, scrutiny: Scrutiny
) -> Tensor:
    errors = []
    for name, cloud in clouds.items():
        rows = points(features[name])
        weights = points(functional.interpolate(emphasis, features[name].shape[2:], mode="area"))
        if rows.shape[1] > GRAM_POINTS:
            chosen = torch.randint(rows.shape[1], (GRAM_POINTS,), device=rows.device)
            rows, weights = rows.index_select(1, chosen), weights[:, chosen]
        drawn = torch.multinomial(weights.flatten(), min(SLICE_POINTS, 2 * weights.numel()), True)
        sample = rows.flatten(0, 1).index_select(0, drawn)
        errors.append(scrutiny.slices * cloud.sliced_error(sample))
        if cloud.critic:
            errors.append(CRITIC_WEIGHT * cloud.critic.error(sample))
        errors.append(cloud.gram_error(rows * weights.sqrt().to(rows), scrutiny.own))
    return torch.stack(errors).sum() / len(clouds)


def _emphasis(photos: Tensor) -> Tensor:
    """More where a photo has detail, with a mean of 1 in each."""
    weights: Tensor = (detail(photos) + 0.003) ** EMPHASIS
    return weights / weights.mean((2, 3), keepdim=True)


class Texture:
    """Measured on crops of the training size, so that VGG's edge effects cancel.

    Left to VGG at one size, a network meets the targets with speckle that only VGG takes for
    paint. So it must also match from twice the distance, match in its pixels, and have at most
    `grain` times the painting's finest detail.
    """

    def __init__(self, vgg: Vgg, crops: Tensor, grain: float, scrutiny: Scrutiny) -> None:
        self._scrutiny, lines = scrutiny, scrutiny.lines
        self._grain = Grain(crops, grain)
        self._near = _clouds(vgg, crops, LAYERS, lines, scrutiny.criticised)
        self._far = _clouds(vgg, halved(crops), FAR_LAYERS, lines)
        self._patches = {
            shrink: _Cloud(_sample(_patches(crops, shrink), TARGET_POINTS), lines)
            for shrink in PATCH_SHRINKS
        }

    def error(self, pictures: Tensor, photos: Tensor, near: Features, far: Features) -> Tensor:
        """`near` are the features of `pictures` at LAYERS, and `far` those of `halved` ones."""
        emphasis, scrutiny = _emphasis(photos), self._scrutiny
        errors = (
            _error(self._near, near, emphasis, scrutiny),
            _error(self._far, far, emphasis, scrutiny),
        )
        excess = self._grain.excess(pictures)
        patches = sum(c.sliced_error(_patches(pictures, n)) for n, c in self._patches.items())
        return (
            torch.lerp(*errors, scrutiny.far) + scrutiny.grain * excess + scrutiny.patches * patches
        )
