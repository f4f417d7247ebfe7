"""A collection's way of painting each kind of place: flat or busy, light or dark, green or blue.

Compared with the collection as a whole, a photo's sky would be filled with whatever the photo
lacks, such as red seals or foliage. So each spot is compared with a spot like it.
"""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.backends.gated_gan.survey import Survey, at, random_spots, traits
from nst.imaging.pixels import Pixels
from nst.perceptual.artefacts import confetti
from nst.perceptual.flatness import Calm
from nst.perceptual.grain import Grain
from nst.perceptual.losses import gram, points
from nst.perceptual.outlines import drawnness
from nst.perceptual.vgg import Features
from nst.training.crops import CROP
from nst.training.photos import as_tensor, random_crop

ZOOM = (0.95, 1.3)
# Reproductions often show a strip of frame.
TRIM = 0.025
SPOTS_A_CROP, KEPT_SPOTS, CANDIDATES = 96, 60_000, 3000
FIRST_CROPS, TYPICAL_CROPS = 32, 96
# For each trait: how far a photo's typical value moves to the collection's, how far it spreads,
# and how much it counts in finding a like spot. Tints move only part of the way, or a yellow
# collection would turn skies green. They spread further, since matching dulls them.
SHIFT = (0.95, 0.3, 0.8, 1, 1)
RANGE = (1, 1.35, 1.2, 0.65, 0.85)
IMPORTANCE = (1, 1, 1, 1, 0.8)
# Photos have large black parts, which painters avoid.
SHADOWS = 0.9
GRAIN = 0.95


class Collection:
    """`photos` are N×3×CROP×CROP of the kind that will be painted."""

    def __init__(self, paintings: Sequence[Pixels], photos: Tensor, survey: Survey) -> None:
        self._paintings, self._survey = [_trimmed(each) for each in paintings], survey
        self._device, random = photos.device, np.random.default_rng(0)
        crops = self._crops(TYPICAL_CROPS, random)
        self.grain, self.confetti = Grain(crops, GRAIN), confetti(crops).mean().item()
        self.calm, self.drawnness = Calm(crops), drawnness(crops)
        (self._own_spread, self._own_mean), (self._photo_spread, self._photo_mean) = (
            torch.std_mean(points(traits(each)).flatten(0, 1), 0) for each in (crops, photos)
        )
        self._own_spread += 0.01
        self._photo_spread += 0.01
        self._kept: Features = {}
        self._count, self._lock = 0, Lock()
        for _ in range(FIRST_CROPS // 2):
            self.study(random)
        typical = self.sample(CANDIDATES)
        self.variances = {name: rows.var(0).mean() + 1e-4 for name, rows in typical.items()}
        self.gram_norms = {name: gram(rows).norm() + 1e-4 for name, rows in typical.items()}

    def study(self, random: np.random.Generator) -> None:
        """Survey two more crops. The oldest spots are forgotten."""
        crops = self._crops(2, random)
        spots, maps = random_spots(crops, SPOTS_A_CROP), self._survey.maps(crops)
        found = {name: at(each, spots) for name, each in (maps | {"traits": traits(crops)}).items()}
        with self._lock:
            rows = (self._count + torch.arange(2 * SPOTS_A_CROP, device=self._device)) % KEPT_SPOTS
            for name, each in found.items():
                if name not in self._kept:
                    self._kept[name] = each.new_empty(KEPT_SPOTS, each.shape[1], dtype=torch.half)
                self._kept[name][rows] = each.half()
            self._count += len(rows)

    def sample(self, count: int) -> Features:
        """Any spots."""
        return self._rows(self._any(count))

    def places(self, photo_traits: Tensor) -> Tensor:
        """Rows of a photo's traits, in standard deviations."""
        return (photo_traits - self._photo_mean) / self._photo_spread

    def expected(self, places: Tensor) -> Tensor:
        """The traits that a painting would have there."""
        usual = self._photo_mean.lerp(self._own_mean, places.new_tensor(SHIFT))
        gaps = places * places.new_tensor(RANGE)
        gaps[..., 0] = functional.leaky_relu(gaps[..., 0], SHADOWS)
        return usual + gaps * self._own_spread

    def like(self, places: Tensor) -> Features:
        """A spot of the paintings for each of a photo's places."""
        wanted, candidates = self.expected(places), self._any(CANDIDATES)
        scale = places.new_tensor(IMPORTANCE) / self._own_spread
        offered = self._kept["traits"][candidates] * scale
        gaps = torch.addmm(offered.square().sum(1), wanted * scale, offered.T, alpha=-2)
        return self._rows(candidates[gaps.min(1).indices])

    def _any(self, count: int) -> Tensor:
        return torch.randint(min(self._count, KEPT_SPOTS), (count,), device=self._device)

    def _rows(self, chosen: Tensor) -> Features:
        return {name: rows.index_select(0, chosen).float() for name, rows in self._kept.items()}

    def _crops(self, count: int, random: np.random.Generator) -> Tensor:
        chosen = (self._paintings[n] for n in random.integers(len(self._paintings), size=count))
        crops = np.stack([random_crop(each, CROP, ZOOM, random) for each in chosen])
        return as_tensor(crops).to(self._device)


def _trimmed(painting: Pixels) -> Pixels:
    down, across = (int(TRIM * side) for side in painting.shape[:2])
    return painting[down : -down or None, across : -across or None]
