"""Teaching a gate its collection's manner, in hours and not weeks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.backends.gated_gan.collection import Collection
from nst.backends.gated_gan.discriminator import Discriminator
from nst.backends.gated_gan.generator import AUTO_ENCODER, GATED, TRUNK
from nst.backends.gated_gan.survey import Survey, at, random_spots, traits
from nst.imaging.pixels import Pixels
from nst.networks.graph import Weights
from nst.perceptual.artefacts import confetti, lattice
from nst.perceptual.losses import gram, out_of_range, straying, total_variation
from nst.perceptual.outlines import uninked
from nst.perceptual.slices import ordered, rank_error
from nst.perceptual.vgg import Features
from nst.training.crops import GRID, SIDE, middle, paint_middle
from nst.training.loop import Tensors
from nst.training.photos import Source, as_tensor, photo_pair
from nst.training.practice import Exercise, Practice

SPOTS_A_CROP, TYPICAL_PAIRS = 768, 64
# How often a photo's crop is practised on, and the share of steps that survey more paintings.
USES, STUDY_SHARE = 4, 0.3
SHAPE_LAYER = "relu4_2"
# The discriminator finds what is wrong, but slowly. Statistics give strokes in a few hundred steps.
TEXTURE_SHARES = {"pixels": 0.1, "relu1_2": 0.25, "relu2_2": 0.27, "relu3_2": 0.38}
DIRECTIONS = 32
ADVERSARIAL_WEIGHT, TEXTURE_WEIGHT = 2.5, 0.6
# Each gate's content weight rises and falls within these bounds, to keep it straying this far.
STRAYING, SHAPE_WEIGHTS, ADAPTATION = 0.48, (0.2, 0.9), 0.15
# How much louder than expected an edge may be, as a logarithm.
BLOT_MARGIN, BLOT_WEIGHT = 0.25, 20
# For light, the two tints, detail and edges.
TRAIT_WEIGHTS = (3, 14, 8, 0.05, 0.04)
LATTICE_WEIGHT, CONFETTI_WEIGHT = 12, 40
# Specks this loud cost double, so a few loud ones are no bargain.
LOUD_CONFETTI = 0.02
CALM_WEIGHT, INK_WEIGHT = 0.7, 120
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
        self.practice: Practice[Exercise] = Practice(self._exercise, USES)

    def _exercise(self, random: np.random.Generator) -> Exercise:
        crops = photo_pair(self._photos, SIDE, random)
        seen = middle(as_tensor(crops)).to(self.device)
        return Exercise(crops, self.survey.vgg(seen, [SHAPE_LAYER])[SHAPE_LAYER].half())


class GateLesson:
    """For the studio's collection `index`. With `frozen` the trunk is left as it is."""

    rate = 4e-3

    def __init__(self, studio: Studio, index: int, start: Weights, *, frozen: bool) -> None:
        self._studio, self._index, self._frozen = studio, index, frozen
        self._shape_weight = 0.4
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
        before, after = traits(photos), traits(painted)
        places = collection.places(at(before, spots))
        fake, real = {name: at(x, spots) for name, x in maps.items()}, collection.like(places)
        # Like spots have the collection's own colours, but duller ones on average.
        wanted = (real["traits"] + collection.expected(places)) / 2
        gaps = (at(after, spots) - wanted).square().mean(0)
        specks = (confetti(painted) - confetti(photos).clamp(collection.confetti)).relu()
        loss = (
            ADVERSARIAL_WEIGHT * studio.discriminator.error(self._index, fake, real, places)
            + TEXTURE_WEIGHT * _texture_error(fake, real, collection)
            + self._held(straying(maps[SHAPE_LAYER], exercise.features))
            + gaps @ gaps.new_tensor(TRAIT_WEIGHTS)
            + LATTICE_WEIGHT * lattice(painted, GRID)
            + CONFETTI_WEIGHT * (specks * (1 + specks / LOUD_CONFETTI)).mean()
            + BLOT_WEIGHT * _blots(before, after, collection)
            + CALM_WEIGHT * collection.calm.error(painted, photos)
            + INK_WEIGHT * collection.drawnness * uninked(painted, photos)
            + GRAIN_WEIGHT * collection.grain.excess(painted)
            + VARIATION_WEIGHT * total_variation(painted)
            + RANGE_WEIGHT * out_of_range(painted)
        )
        if not self._frozen and random.random() < RECONSTRUCTION_SHARE:
            rebuilt = paint_middle(AUTO_ENCODER, state, shown, dtype, random)
            loss += RECONSTRUCTION_WEIGHT * functional.l1_loss(rebuilt, photos)
        return loss

    def _held(self, strayed: Tensor) -> Tensor:
        """Some manners dissolve a photo and others hardly touch it, so no one weight would do."""
        weight = self._shape_weight * np.exp(ADAPTATION * (strayed.item() - STRAYING))
        self._shape_weight = float(np.clip(weight, *SHAPE_WEIGHTS))
        return self._shape_weight * strayed


def _blots(before: Tensor, after: Tensor, collection: Collection) -> Tensor:
    """Loud marks where the photo has none. Deep features take them for seals and signatures."""
    expected = collection.expected(collection.places(before.movedim(1, 3)))[..., -1]
    allowed = functional.max_pool2d(expected, 3, 1, 1) + BLOT_MARGIN
    return (after[:, -1] - allowed).relu().square().mean()


def _texture_error(fake: Features, real: Features, collection: Collection) -> Tensor:
    """Gram and sliced Wasserstein distances, for each of the two crops."""
    errors = []
    for name, share in TEXTURE_SHARES.items():
        ours, theirs = (
            torch.unflatten(rows[name], 0, (-1, 2)).swapaxes(0, 1) for rows in (fake, real)
        )
        lines = functional.normalize(ours.new_empty(DIRECTIONS, ours.shape[2]).normal_())
        slices, targets = ((lines @ each.mT).flatten(0, 1) for each in (ours, theirs))
        sliced = rank_error(slices, ordered(targets)) / collection.variances[name]
        gaps = (gram(ours) - gram(theirs)).norm(dim=(1, 2)) / collection.gram_norms[name]
        errors.append(share * (sliced + gaps.mean()))
    return torch.stack(errors).sum()
