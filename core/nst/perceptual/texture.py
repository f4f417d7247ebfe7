"""What a painting's surface looks like to VGG, as a target for training a network."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.critic import Critic
from nst.perceptual.losses import gram, opponent, points
from nst.perceptual.vgg import Features, Vgg

LAYERS = ("rgb", "relu1_2", "relu2_2", "relu3_3", "relu4_3")
FAR_LAYERS = ("relu2_2", "relu3_3")
FAR_SHARE, GRAIN_WEIGHT = 0.25, 0.3
# Of the painting's own grain, across, down and chequered. Networks are prone to the last.
ALLOWED_GRAIN = (0.9, 0.9, 0.6)
GRAM_POINTS, SLICE_POINTS, TARGET_POINTS = 4096, 2048, 16384
DIRECTIONS, DIRECTIONS_A_STEP = 256, 32
SLICE_WEIGHT = 1.3
# Some Gram error is charged to each crop alone, or the network paints one and leaves the other.
OWN_SHARE = 0.3
EMPHASIS = 0.35
CRITIC_LAYERS, CRITIC_WEIGHT = ("relu1_2", "relu2_2", "relu3_3"), 0.25


def halved(pictures: Tensor) -> Tensor:
    return functional.avg_pool2d(pictures, 2)


def _sample(rows: Tensor, count: int) -> Tensor:
    """At most about `count` of the M in …×M×C."""
    if rows.shape[-2] <= count:
        return rows
    return rows.index_select(-2, torch.randint(rows.shape[-2], (count,), device=rows.device))


def _ranking(values: Tensor) -> Tensor:
    if values.is_cpu:  # NumPy's vector sort is several times faster.
        return torch.from_numpy(np.argsort(values.detach().numpy()))
    return values.argsort()


class _Cloud:
    """One layer's features over the whole painting."""

    def __init__(self, rows: Tensor, *, criticised: bool) -> None:
        self.critic = Critic(rows) if criticised else None
        self._gram = gram(rows).float()
        directions = torch.randn(DIRECTIONS, rows.shape[1], device=rows.device)
        self._directions = functional.normalize(directions).to(rows.dtype)
        slices = (self._directions @ rows.T).float()
        self._quantiles = _thinned(slices.gather(1, _ranking(slices)), SLICE_POINTS)
        self._variance = self._quantiles.var(1).mean() + 1e-3

    def gram_error(self, rows: Tensor) -> Tensor:
        """‖G − A‖ / ‖A‖ for N×M×C."""
        errors = (gram(rows).float() - self._gram) / self._gram.norm()
        return torch.lerp(errors.mean(0).norm(), errors.norm(dim=(1, 2)).mean(), OWN_SHARE)

    def sliced_error(self, rows: Tensor) -> Tensor:
        """Squared sliced Wasserstein distance over the painting's variance, for M×C.

        It compares whole distributions, so washed-out colour does not satisfy it.
        """
        chosen = torch.randint(DIRECTIONS, (DIRECTIONS_A_STEP,), device=rows.device)
        slices = (self._directions[chosen] @ rows.T).float()
        quantiles = _thinned(self._quantiles[chosen], len(rows))
        wanted = torch.empty_like(slices).scatter_(1, _ranking(slices), quantiles)
        return functional.mse_loss(slices, wanted) / self._variance


def _thinned(ordered: Tensor, count: int) -> Tensor:
    """`count` evenly spaced quantiles of each sorted row."""
    places = (torch.arange(count, device=ordered.device) + 0.5) * (ordered.shape[1] / count)
    return ordered[:, places.long()]


def _grain(pictures: Tensor) -> Tensor:
    """The strength of detail two pixels wide: across, down and chequered, in light and colour."""
    x = opponent(pictures)
    across, down = x.diff(n=2, dim=3), x.diff(n=2, dim=2)
    bands = (across, down, across.diff(n=2, dim=2))
    return torch.stack([(band.square().mean((0, 2, 3)) + 1e-6).sqrt() for band in bands])


def _clouds(
    vgg: Vgg, crops: Tensor, layers: Sequence[str], criticised: Sequence[str] = ()
) -> dict[str, _Cloud]:
    samples: dict[str, list[Tensor]] = {name: [] for name in layers}
    for crop in crops:
        for name, features in vgg(crop[None], layers).items():
            samples[name].append(_sample(points(features)[0], TARGET_POINTS // len(crops)))
    return {
        name: _Cloud(torch.cat(rows), criticised=name in criticised)
        for name, rows in samples.items()
    }


def _error(clouds: Mapping[str, _Cloud], features: Features, emphasis: Tensor) -> Tensor:
    errors = []
    for name, cloud in clouds.items():
        rows = points(features[name])
        weights = points(functional.interpolate(emphasis, features[name].shape[2:], mode="area"))
        if rows.shape[1] > GRAM_POINTS:
            chosen = torch.randint(rows.shape[1], (GRAM_POINTS,), device=rows.device)
            rows, weights = rows.index_select(1, chosen), weights[:, chosen]
        drawn = torch.multinomial(weights.flatten(), min(SLICE_POINTS, 2 * weights.numel()), True)
        sample = rows.flatten(0, 1).index_select(0, drawn)
        errors.append(SLICE_WEIGHT * cloud.sliced_error(sample))
        if cloud.critic:
            errors.append(CRITIC_WEIGHT * cloud.critic.error(sample))
        if name != "rgb":
            errors.append(cloud.gram_error(rows * weights.sqrt().to(rows)))
    return torch.stack(errors).sum() / len(clouds.keys() - {"rgb"})


def _emphasis(photos: Tensor) -> Tensor:
    """More where a photo has detail, with a mean of 1 in each.

    Counted evenly, the cheapest place for the painting's boldest marks is an empty sky.
    """

    def blurred(x: Tensor, side: int) -> Tensor:
        return functional.avg_pool2d(x, side, 1, side // 2, count_include_pad=False)

    grey = photos.mean(1, keepdim=True)
    detail = blurred(functional.avg_pool2d((grey - blurred(grey, 5)).abs(), 8), 3)
    weights: Tensor = (detail + 0.003) ** EMPHASIS
    return weights / weights.mean((2, 3), keepdim=True)


class Texture:
    """Measured on crops of the training size, so that VGG's edge effects cancel.

    Left to VGG at one size, a network meets the targets with speckle that only VGG takes for
    paint. So it must also match from twice the distance, and be no grainier than the painting.
    """

    def __init__(self, vgg: Vgg, crops: Tensor) -> None:
        self._grain = _grain(crops) * crops.new_tensor(ALLOWED_GRAIN)[:, None]
        self._near = _clouds(vgg, crops, LAYERS, CRITIC_LAYERS)
        self._far = _clouds(vgg, halved(crops), FAR_LAYERS)

    def error(self, pictures: Tensor, photos: Tensor, near: Features, far: Features) -> Tensor:
        """`near` are the features of `pictures` at LAYERS, and `far` those of `halved` ones."""
        emphasis = _emphasis(photos)
        errors = _error(self._near, near, emphasis), _error(self._far, far, emphasis)
        excess = (_grain(pictures) / self._grain).log().relu().mean()
        return torch.lerp(*errors, FAR_SHARE) + GRAIN_WEIGHT * excess
