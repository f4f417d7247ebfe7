"""The one training loop: schedule, progress, checkpoints and resuming."""

import ctypes
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from nst.devices import training_dtype
from nst.progress import Monitor
from nst.training.optimiser import Optimiser

CHECKPOINT_SECONDS = 30
WARM_UP_STEPS = 30
DECAY_SHARE = 0.7


class Lesson(Protocol):
    """Something to learn. Tensors in `state` that require gradients are optimised."""

    state: dict[str, Tensor]
    rate: float

    def loss(self, step: int, random: np.random.Generator) -> Tensor: ...


@dataclass(frozen=True)
class Budget:
    """How long to train: `steps` if given, else `minutes`."""

    minutes: float = 5
    steps: int | None = None

    def used(self, step: int, seconds: float) -> float:
        return step / self.steps if self.steps else seconds / (60 * self.minutes)


def train(
    lesson: Lesson,
    budget: Budget,
    checkpoint: Path,
    monitor: Monitor,
    on_checkpoint: Callable[[], None] = lambda: None,
) -> None:
    """Train in place, carrying on from `checkpoint` if it exists. It is saved on any exit."""
    _keep_freed_memory()
    parameters = {name: each for name, each in lesson.state.items() if each.requires_grad}
    device = next(iter(parameters.values())).device
    optimiser = Optimiser(parameters, lesson.rate, training_dtype(device))
    step, seconds = _resume(lesson, optimiser, checkpoint) if checkpoint.exists() else (0, 0.0)
    random = np.random.default_rng(step)
    torch.manual_seed(step)

    while budget.used(step, seconds) < 1:
        save_at = seconds + CHECKPOINT_SECONDS
        try:
            while seconds < save_at and (used := budget.used(step, seconds)) < 1:
                monitor.report(used)
                started = time.monotonic()
                torch.autograd.backward(lesson.loss(step, random))
                optimiser.step(min(1, (step + 1) / WARM_UP_STEPS, (1 - used) / DECAY_SHARE))
                step, seconds = step + 1, seconds + time.monotonic() - started
        finally:
            saved = {"lesson": dict(lesson.state), "optimiser": optimiser.state()}
            torch.save(
                saved | {"used": (step, seconds)}, partial := checkpoint.with_suffix(".part")
            )
            partial.replace(checkpoint)
        on_checkpoint()


def _resume(lesson: Lesson, optimiser: Optimiser, checkpoint: Path) -> tuple[int, float]:
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    for name, tensor in lesson.state.items():
        tensor.detach().copy_(saved["lesson"][name])
    optimiser.restore(saved["optimiser"])
    step, seconds = saved["used"]
    return step, seconds


def _keep_freed_memory() -> None:
    """Otherwise glibc hands each feature map back to the kernel, and every step faults it in."""
    if sys.platform == "linux":
        for trim_or_mmap_threshold in (-1, -3):
            ctypes.CDLL(None).mallopt(trim_or_mmap_threshold, 1 << 30)
