"""From a painting to a style file."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch

from nst import catalogue, stylefile
from nst.backends.feedforward.lesson import GRAPH, Manner, StyleLesson, painting_crops, practice_on
from nst.imaging.pixels import Pixels
from nst.networks.graph import Weights
from nst.networks.network import Network
from nst.perceptual import vgg_files
from nst.perceptual.losses import gram, points
from nst.perceptual.vgg import Vgg
from nst.progress import Monitor
from nst.training.loop import Budget, as_arrays, checkpoint_for, train
from nst.training.photos import Source
from nst.training.samples import sample_photos

# How often a crop is practised on.
USES = 3
# Strokes that the network can learn in minutes are small, so they are laid this much larger.
SCALE = 1.3


def nearest_built_in(
    painting: Pixels, manner: Manner, device: torch.device, monitor: Monitor
) -> Path:
    """The built-in style to start from: the one whose strokes, in grey, are most like these."""
    vgg = Vgg(vgg_files.load("vgg16", monitor), device)

    def surface(pictures: torch.Tensor) -> list[torch.Tensor]:
        grey = pictures.to(device).mean(1, keepdim=True)
        grey = 0.45 + 0.2 * (grey - grey.mean()) / (grey.std() + 0.02)
        maps = vgg(grey.expand(-1, 3, -1, -1), ("relu2_2", "relu3_3")).values()
        return [gram(points(each).flatten(0, 1)).float() for each in maps]

    crops = painting_crops(painting, manner)
    wanted, photo = surface(crops[:: len(crops) // 8 + 1]), sample_photos()[-1][100:292, 200:392]

    def distance(path: Path) -> float:
        network = Network(GRAPH, stylefile.read_weights(path, GRAPH), "cpu", 1)
        painted = torch.tensor(network.paint(photo, None, 0, monitor)).permute(2, 0, 1) / 255
        pairs = zip(surface(painted[None]), wanted, strict=True)
        return sum(((ours - theirs).norm() / theirs.norm()).item() for ours, theirs in pairs)

    return min((each.source for each in catalogue.built_in("feedforward")), key=distance)


def train_style(
    painting: Pixels,
    photos: Source,
    *,
    start: Path | None,
    manner: Manner,
    budget: Budget,
    header: Mapping[str, str],
    device: torch.device,
    monitor: Monitor,
    on_checkpoint: Callable[[Weights], None] = lambda _: None,
) -> tuple[bytes, Path]:
    """A style file's content, and the checkpoint, to be removed once that is stored.

    Training that was interrupted carries on if the painting, start, manner and header are the same.
    """
    origin = start.read_bytes() if start else b""
    checkpoint = checkpoint_for(painting.tobytes(), origin, repr((manner, header)).encode())

    vgg = Vgg(vgg_files.load("vgg16", monitor.part(0, 0)), device)
    practice = practice_on(photos, vgg, USES)
    first = stylefile.read_weights(start, GRAPH) if start else None
    lesson = StyleLesson(painting, manner, practice, vgg, first)
    train(lesson, budget, checkpoint, monitor, lambda: on_checkpoint(as_arrays(lesson.state)))
    marks = {"backend": "feedforward", "scale": str(SCALE), **header}
    return stylefile.to_bytes(as_arrays(lesson.state), marks), checkpoint
