"""From a painting to a style file."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch

from nst import stylefile
from nst.backends.feedforward.lesson import StyleLesson
from nst.imaging.pixels import Pixels
from nst.networks.graph import Graph, Weights
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.progress import Monitor
from nst.training.loop import Budget, as_arrays, checkpoint_for, train
from nst.training.painting import Manner
from nst.training.photos import Source
from nst.training.target import practice_on

# How often a crop is practised on.
USES = 3
# Strokes that the network can learn in minutes are small, so they are laid this much larger.
SCALE = 1.3


def train_style(
    painting: Pixels,
    photos: Source,
    *,
    start: Path,
    manner: Manner,
    budget: Budget,
    header: Mapping[str, str],
    device: torch.device,
    monitor: Monitor,
    on_checkpoint: Callable[[Graph, Weights], None] = lambda *_: None,
) -> tuple[bytes, Path]:
    """A style file's content, and the checkpoint, to be removed once that is stored.

    Training that was interrupted carries on if the painting, manner and header are the same.
    """
    checkpoint = checkpoint_for(painting.tobytes(), repr((manner, header)).encode())

    vgg = Vgg(vgg_files.load("vgg16", monitor.part(0, 0)), device)
    practice = practice_on(photos, vgg, USES)
    graph, first = stylefile.read_transform(start)
    lesson = StyleLesson(painting, manner, practice, vgg, graph, first)
    train(
        lesson, budget, checkpoint, monitor, lambda: on_checkpoint(graph, as_arrays(lesson.state))
    )
    marks = {"backend": "feedforward", "scale": str(SCALE), **header}
    return stylefile.to_bytes(as_arrays(lesson.state), marks), checkpoint
