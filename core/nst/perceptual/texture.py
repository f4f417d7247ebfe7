"""What a painting's surface looks like to VGG, as a target for training a network."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.losses import gram, points
from nst.perceptual.vgg import Features, Vgg

LAYERS = ("rgb", "relu1_2", "relu2_2", "relu3_3", "relu4_3")
GRAM_POINTS, SLICE_POINTS, TARGET_POINTS = 4096, 2048, 16384
DIRECTIONS, DIRECTIONS_A_STEP = 256, 32
SLICE_WEIGHT = 1.5
# Some Gram error is charged to each crop alone, or the network paints one and leaves the other.
OWN_SHARE = 0.3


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

    def __init__(self, rows: Tensor) -> None:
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


class Texture:
    """Measured on crops of the training size, so that VGG's edge effects cancel."""

    def __init__(self, vgg: Vgg, crops: Tensor) -> None:
        share = TARGET_POINTS // len(crops)
        samples: dict[str, list[Tensor]] = {name: [] for name in LAYERS}
        with torch.no_grad():
            for crop in crops:
                for name, features in vgg(crop[None], LAYERS).items():
                    samples[name].append(_sample(points(features)[0], share))
        self._clouds: Mapping[str, _Cloud] = {
            name: _Cloud(torch.cat(rows)) for name, rows in samples.items()
        }

    def error(self, features: Features) -> Tensor:
        """0 for the painting itself, a little over 1 for a photo."""
        errors = []
        for name, cloud in self._clouds.items():
            rows = _sample(points(features[name]), GRAM_POINTS)
            errors.append(SLICE_WEIGHT * cloud.sliced_error(_sample(rows.flatten(0, 1), SLICE_POINTS)))
            if name != "rgb":
                errors.append(cloud.gram_error(rows))
        return torch.stack(errors).sum() / (len(LAYERS) - 1)
