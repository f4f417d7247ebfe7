"""Teaching a gate its collection's manner, in hours and not weeks."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.backends.gated_gan.collection import Collection
from nst.backends.gated_gan.discriminator import Discriminator
from nst.backends.gated_gan.generator import TRUNK, gated_graph
from nst.backends.gated_gan.survey import Survey, at, random_spots, traits
from nst.imaging.pixels import Pixels
from nst.networks.graph import Weights
from nst.perceptual.artefacts import confetti, lattice
from nst.perceptual.losses import gram, out_of_range, straying, total_variation
from nst.perceptual.slices import ordered, rank_error
from nst.perceptual.vgg import Features
from nst.training.crops import GRID, SIDE, middle, paint_middle
from nst.training.loop import Tensors
from nst.training.photos import Source, as_tensor, photo_pair
from nst.training.practice import Exercise, Practice

GATED, AUTO_ENCODER = gated_graph(), gated_graph(0)
SPOTS_A_CROP, TYPICAL_PAIRS = 768, 64
# How often a photo's crop is practised on, and the share of steps that survey more paintings.
USES, STUDY_SHARE = 4, 0.3
SHAPE_LAYER = "relu3_2"
# The discriminator finds what is wrong, but slowly. Statistics give strokes in a few hundred steps.
TEXTURE_SHARES = {"pixels": 0.1, "relu1_2": 0.25, "relu2_2": 0.27, "relu3_2": 0.38}
DIRECTIONS = 32
ADVERSARIAL_WEIGHT, TEXTURE_WEIGHT, SHAPE_WEIGHT = 2, 1, 0.15
# For light, the two tints, detail and edges.
TRAIT_WEIGHTS = (2, 5, 5, 0.05, 0.04)
LATTICE_WEIGHT, CONFETTI_WEIGHT = 12, 25
# Specks this loud cost double, so a few loud ones are no bargain.
LOUD_CONFETTI = 0.02
GRAIN_WEIGHT, RANGE_WEIGHT, VARIATION_WEIGHT = 0.5, 10, 0.5
# The auto-encoder keeps the trunk general, so that later gates can use it. It needs few steps.
RECONSTRUCTION_WEIGHT, RECONSTRUCTION_SHARE = 0.3, 0.1


class Studio:
    """What the lessons of one run share."""

    def __init__(
        self, paintings: Sequence[Sequence[Pixels]], photos: Source, survey: Survey
    ) -> None:
        self.survey, self.device, self._photos = survey, survey.vgg.device, photos
        random = np.random.default_rng(0)
        pairs = np.concatenate([photo_pair(photos, SIDE, random) for _ in range(TYPICAL_PAIRS)])
        typical = middle(as_tensor(pairs)).to(self.device)
        self.collections = [Collection(each, typical, survey) for each in paintings]
        self.discriminator = Discriminator(self.collections)
        self.practice = Practice(self._exercise, USES)

    def _exercise(self, random: np.random.Generator) -> Exercise:
        crops = photo_pair(self._photos, SIDE, random)
        seen = middle(as_tensor(crops)).to(self.device)
        return Exercise(crops, _shapes(self.survey.vgg(seen, [SHAPE_LAYER])).half())


class GateLesson:
    """For the studio's collection `index`. With `frozen` the trunk is left as it is."""

    rate = 4e-3

    def __init__(self, studio: Studio, index: int, start: Weights, *, frozen: bool) -> None:
        self._studio, self._index, self._frozen = studio, index, frozen
        self.state = {
            name: torch.tensor(
                w, device=studio.device, requires_grad=not (frozen and name in TRUNK)
            )
            for name, w in start.items()
        }

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        studio, dtype = self._studio, self._studio.survey.vgg.dtype
        collection, exercise = studio.collections[self._index], studio.practice.draw(random)
        if random.random() < STUDY_SHARE:
            collection.study(random)
        shown = as_tensor(exercise.crops).to(studio.device)
        painted, photos = paint_middle(GATED, state, shown, dtype, random), middle(shown)

        spots, maps = random_spots(painted, SPOTS_A_CROP), studio.survey.maps(painted)
        places = collection.places(at(traits(photos), spots))
        fake, real = {name: at(x, spots) for name, x in maps.items()}, collection.like(places)
        gaps = (at(traits(painted), spots) - real["traits"]).square().mean(0)
        specks = (confetti(painted) - confetti(photos).clamp(collection.confetti)).relu()
        loss = (
            ADVERSARIAL_WEIGHT * studio.discriminator.error(self._index, fake, real, places)
            + TEXTURE_WEIGHT * _texture_error(fake, real, collection)
            + SHAPE_WEIGHT * straying(_shapes(maps), exercise.features)
            + gaps @ gaps.new_tensor(TRAIT_WEIGHTS)
            + LATTICE_WEIGHT * lattice(painted, GRID)
            + CONFETTI_WEIGHT * (specks * (1 + specks / LOUD_CONFETTI)).mean()
            + GRAIN_WEIGHT * collection.grain.excess(painted)
            + VARIATION_WEIGHT * total_variation(painted)
            + RANGE_WEIGHT * out_of_range(painted)
        )
        if not self._frozen and random.random() < RECONSTRUCTION_SHARE:
            rebuilt = paint_middle(AUTO_ENCODER, state, shown, dtype, random)
            loss += RECONSTRUCTION_WEIGHT * functional.l1_loss(rebuilt, photos)
        return loss


def _shapes(maps: Mapping[str, Tensor]) -> Tensor:
    """Pooled, so that strokes are not held against a picture."""
    return functional.avg_pool2d(maps[SHAPE_LAYER], 2)


def _texture_error(fake: Features, real: Features, collection: Collection) -> Tensor:
    """Gram and sliced Wasserstein distances, for each of the two crops."""
    errors = []
    for name, share in TEXTURE_SHARES.items():
        ours, theirs = (torch.unflatten(rows[name], 0, (-1, 2)).swapaxes(0, 1) for rows in (fake, real))
        lines = functional.normalize(ours.new_empty(DIRECTIONS, ours.shape[2]).normal_())
        slices, targets = ((lines @ each.mT).flatten(0, 1) for each in (ours, theirs))
        sliced = rank_error(slices, ordered(targets)) / collection.variances[name]
        gaps = (gram(ours) - gram(theirs)).norm(dim=(1, 2)) / collection.gram_norms[name]
        errors.append(share * (sliced + gaps.mean()))
    return torch.stack(errors).sum()
