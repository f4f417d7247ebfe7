"""From collections of paintings to style files."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from nst import catalogue, stylefile
from nst.backends.gated_gan import paper
from nst.backends.gated_gan.generator import GATED, TRUNK, fingerprint
from nst.backends.gated_gan.lesson import GateLesson, Studio
from nst.backends.gated_gan.survey import Survey
from nst.imaging.pixels import Pixels
from nst.networks.graph import Weights
from nst.networks.network import Network
from nst.perceptual import vgg_files
from nst.perceptual.losses import gram, points
from nst.perceptual.resnet import ResNet
from nst.perceptual.vgg import Vgg
from nst.progress import Monitor
from nst.training.crops import CROP
from nst.training.family import Family
from nst.training.initial import rejuvenated, untrained
from nst.training.loop import Budget, as_arrays, checkpoint_for, train
from nst.training.optimiser import Muon
from nst.training.photos import Source, as_tensor, random_crop
from nst.training.samples import sample_photos

# Whole paintings are learned at 256 pixels, so their strokes are laid this much larger.
SCALE = 2.0
COMPARED_CROPS = 24

Collections = Mapping[str, Sequence[Pixels]]
# New gates on the built-in trunk, or a whole new network by our recipe or by the paper's.
Recipe = Literal["gate", "scratch", "paper"]


def family_of(
    collections: Collections, photos: Source, survey: Survey, start: Weights, *, frozen: bool
) -> Family:
    """The gates learn as a family, since much of their work is the same."""
    studio, fresh = Studio(list(collections.values()), photos, survey), rejuvenated(GATED, start)
    if frozen:
        fresh |= {name: start[name] for name in TRUNK}
    lessons = {
        name: GateLesson(studio, index, fresh, frozen=frozen)
        for index, name in enumerate(collections)
    }
    family = Family(lessons, GateLesson.rate, TRUNK)
    family.state |= studio.discriminator.state
    return family


def new_survey(device: torch.device, monitor: Monitor) -> Survey:
    return Survey(Vgg(vgg_files.load("vgg16", monitor), device), ResNet(device, monitor))


def to_file(weights: Weights, header: Mapping[str, str], stroke_size: float = 1) -> bytes:
    scale = min(max(SCALE * stroke_size, 1), catalogue.MAX_SCALE)
    marks = {"backend": "gated-gan", "scale": str(scale), "family": fingerprint(weights)}
    return stylefile.to_bytes(weights, {**marks, **header})


def train_collections(
    collections: Collections,
    photos: Source,
    *,
    recipe: Recipe,
    budget: Budget,
    device: torch.device,
    monitor: Monitor,
    on_checkpoint: Callable[[list[Weights]], None] = lambda _: None,
) -> tuple[list[Weights], Path]:
    """Each collection's network, and the checkpoint, to be removed once those are stored.

    Training that was interrupted carries on if the pictures, names, recipe and trunk are the same.
    """
    paintings = [painting for each in collections.values() for painting in each]
    lesson: Family | paper.PaperLesson
    if recipe == "paper":
        lesson, trunk = paper.PaperLesson(collections, photos, device), ""
    else:
        survey, frozen = new_survey(device, monitor.part(0, 0)), recipe == "gate"
        start = _nearest_built_in(paintings, survey.vgg) if frozen else untrained(GATED)
        lesson = family_of(collections, photos, survey, start, frozen=frozen)
        trunk = fingerprint(start) if frozen else ""
    checkpoint = checkpoint_for(
        repr((list(collections), recipe, trunk)).encode(), *(each.tobytes() for each in paintings)
    )

    def learned() -> list[Weights]:
        return [as_arrays(lesson.weights(name, lesson.state)) for name in collections]

    optimiser = paper.Adam if recipe == "paper" else Muon
    train(lesson, budget, checkpoint, monitor, lambda: on_checkpoint(learned()), optimiser)
    return learned(), checkpoint


def _nearest_built_in(paintings: Sequence[Pixels], vgg: Vgg) -> Weights:
    """The gate to start from: the one whose strokes, in grey, are most like these."""

    def surface(pictures: Sequence[Pixels]) -> list[Tensor]:
        grey = as_tensor(np.stack(pictures)).to(vgg.device).mean(1, keepdim=True)
        grey = 0.45 + 0.2 * (grey - grey.mean()) / (grey.std() + 0.02)
        maps = vgg(grey.expand(-1, 3, -1, -1), ("relu2_2", "relu3_3")).values()
        return [gram(points(each).flatten(0, 1)).float() for each in maps]

    crop = partial(random_crop, side=CROP, random=np.random.default_rng(0))
    wanted = surface(
        [crop(p, zoom=(1, 1)) for p in paintings[:: len(paintings) // COMPARED_CROPS + 1]]
    )
    photos = [crop(photo, zoom=(0.6, 0.6)) for photo in sample_photos()]

    def distance(weights: Weights) -> float:
        network = Network(GATED, weights, "cpu", 1)
        painted = surface([network.paint(np.array(p), None, 0, Monitor()) for p in photos])
        pairs = zip(painted, wanted, strict=True)
        return sum(((ours - theirs).norm() / theirs.norm()).item() for ours, theirs in pairs)

    gates = (stylefile.read_weights(each.source, GATED) for each in catalogue.built_in("gated-gan"))
    return min(gates, key=distance)
