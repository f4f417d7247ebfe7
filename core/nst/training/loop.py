"""The one training loop: schedule, progress, checkpoints and resuming."""

import ctypes
import hashlib
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from nst import places
from nst.devices import training_dtype
from nst.networks.graph import Weights
from nst.progress import Monitor
from nst.training.optimiser import Muon, Optimiser

CHECKPOINT_SECONDS, REPORT_SECONDS = 30, 0.25
# A step is too small to keep many cores busy, so this many run at once. Each then starts from
# weights that are a step out of date, which costs less than the cores would lose.
LANES = 2

Tensors = Mapping[str, Tensor]


class Lesson(Protocol):
    """Something to learn. Tensors in `state` that require gradients are optimised."""

    state: dict[str, Tensor]
    rate: float

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        """For a copy of the state, on any thread. What it does not use is left as it is."""


@dataclass(frozen=True)
class Budget:
    """How long to train: `steps` if given, else `minutes`."""

    minutes: float = 5
    steps: int | None = None

    def used(self, step: int, seconds: float) -> float:
        return step / self.steps if self.steps else seconds / (60 * self.minutes)


def as_arrays(tensors: Tensors) -> Weights:
    return {name: each.detach().cpu().numpy() for name, each in tensors.items()}


def checkpoint_for(*identity: bytes) -> Path:
    """Where a user's run is kept. One with the same identity carries on from there."""
    (folder := places.state() / "training").mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(b''.join(identity)).hexdigest()[:20]}.pt"


def train(
    lesson: Lesson,
    budget: Budget,
    checkpoint: Path,
    monitor: Monitor,
    on_checkpoint: Callable[[], None] = lambda: None,
    optimiser: type[Optimiser] = Muon,
) -> None:
    """Train in place, carrying on from `checkpoint` if it exists. It is saved on any exit."""
    _keep_freed_memory()
    run = _Run(lesson, budget, optimiser)
    if checkpoint.exists():
        run.restore(checkpoint)
    torch.manual_seed(run.step)
    while run.used < 1:
        try:
            run.advance(CHECKPOINT_SECONDS, monitor)
        finally:
            run.save(checkpoint)
        on_checkpoint()


class _Run:
    def __init__(self, lesson: Lesson, budget: Budget, optimiser: type[Optimiser]) -> None:
        self._lesson, self._budget = lesson, budget
        self._parameters = {name: w for name, w in lesson.state.items() if w.requires_grad}
        device = next(iter(self._parameters.values())).device
        self._optimiser = optimiser(self._parameters, lesson.rate, training_dtype(device))
        self._threads = torch.get_num_threads()
        self._lanes = min(LANES, self._threads) if device.type == "cpu" else 1
        self._lock = Lock()
        self.step, self._seconds = 0, 0.0

    @property
    def used(self) -> float:
        return self._budget.used(self.step, self._seconds)

    def advance(self, seconds: float, monitor: Monitor) -> None:
        stop, until, origin = Event(), self._seconds + seconds, time.monotonic() - self._seconds
        randoms = np.random.default_rng(self.step).spawn(self._lanes)
        with ThreadPoolExecutor(self._lanes) as pool:
            lanes = [pool.submit(self._work, random, stop) for random in randoms]
            try:
                while (
                    self._seconds < until and not wait(lanes, REPORT_SECONDS, FIRST_COMPLETED).done
                ):
                    self._seconds = time.monotonic() - origin
                    monitor.report(min(self.used, 1))
            finally:
                stop.set()
        self._seconds = time.monotonic() - origin
        torch.set_num_threads(self._threads)
        for lane in lanes:
            lane.result()

    def _work(self, random: np.random.Generator, stop: Event) -> None:
        torch.set_num_threads(self._threads // self._lanes)
        while not stop.is_set():
            with self._lock:
                if (used := self.used) >= 1:
                    return
                step, self.step = self.step, self.step + 1
                copies = {
                    name: each.detach().clone().requires_grad_()
                    for name, each in self._parameters.items()
                }
            torch.autograd.backward(self._lesson.loss(self._lesson.state | copies, step, random))
            with self._lock:
                for name, each in copies.items():
                    self._parameters[name].grad = each.grad
                self._optimiser.step(step, used)

    def save(self, checkpoint: Path) -> None:
        saved = {
            "lesson": self._lesson.state,
            "optimiser": self._optimiser.state(),
            "used": (self.step, self._seconds),
        }
        torch.save(saved, partial := checkpoint.with_suffix(".part"))
        partial.replace(checkpoint)

    def restore(self, checkpoint: Path) -> None:
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, tensor in self._lesson.state.items():
            tensor.detach().copy_(saved["lesson"][name])
        self._optimiser.restore(saved["optimiser"])
        self.step, self._seconds = saved["used"]


def _keep_freed_memory() -> None:
    """Otherwise glibc hands each feature map back to the kernel, and every step faults it in."""
    if sys.platform == "linux":
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        for option, value in {trim_threshold: 1 << 30, mmap_threshold: 1 << 30, arenas: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)
