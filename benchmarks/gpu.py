"""The CUDA tests, then each backend and trainer beside eager PyTorch on the same card.

gpu.py [--device NAME] [--only PART]... It paints a sample photo, and needs no other input.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import gated_generator
import johnson
import numpy as np
import plain_training
import torch
import typer
from measure import row, scratch, timed, warm
from plain_gatys import PlainGatys
from support.pictures import photo, save, strokes

import nst
from nst import catalogue, devices, stylefile
from nst.backends.feedforward.lesson import StyleLesson
from nst.backends.gated_gan import trainer
from nst.backends.gated_gan.generator import GATED
from nst.networks.torch_graph import TorchGraph
from nst.training.crops import CROP, normalise_together
from nst.training.initial import random_noise
from nst.training.loop import Budget, train
from nst.training.painting import Manner
from nst.training.scenes import samples_and_scenes
from nst.training.target import practice_on

TARGET = 3
PAINTING = strokes(side=640)


def compared(name: str, ours: float, peer: float) -> None:
    row(name, ours, peer, peer / ours, "met" if peer / ours >= TARGET else "missed")


def tests(device: str, folder: Path, runs: int) -> None:
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).parents[1] / "tests/gpu"]
    status = subprocess.call(command, env=os.environ | {"NST_TEST_DEVICE": device})
    row("tests", "failed" if status else "passed")


def painting(device: str, folder: Path, runs: int) -> None:
    torch.save((plain := johnson.Johnson()).state_dict(), folder / "peer.pth")
    backends = {
        "built-in": ("udnie", plain),
        "checkpoint": (folder / "peer.pth", plain),
        "picture": (save(folder / "painting.png", PAINTING), plain),
        "collection": ("monet", gated_generator.generator()),
    }
    for size in [(1152, 864), (2448, 1632)][: 1 + (device != "cpu")]:
        pixels = photo(*size)
        for name, (style, peer) in backends.items():
            ours = partial(nst.stylize, pixels, style, stroke_size="native", device=device)
            theirs = partial(johnson.paint, peer.to(device), pixels)
            compared(f"{name}, {pixels.size / 3e6:.0f} MP", warm(ours, runs), warm(theirs, runs))


def gatys(device: str, folder: Path, runs: int) -> None:
    """The peer's 500 iterations are scaled from 10 for each run."""
    pixels, style = photo(512, 384), save(folder / "painting.png", PAINTING)
    ours = warm(lambda: nst.stylize(pixels, style, quality="standard", device=device), 1)
    (peer := PlainGatys(pixels, PAINTING[:512, :512], device)).run(2)
    compared("Gatys, 512 pixels", ours, timed(lambda: peer.run(10 * runs)) * 50 / runs)


def training(device: str, folder: Path, runs: int) -> None:
    """Seconds for a step on two crops. Our recipes also need far fewer steps."""
    place, steps = devices.torch_device(device, None), 10 * runs
    survey, crops = trainer.new_survey(place, nst.Monitor()), torch.rand(2, 3, CROP, CROP).to(place)
    practice = practice_on(samples_and_scenes, survey.vgg, 3)
    start = stylefile.read_transform(catalogue.find("udnie").source)
    gate = stylefile.read_weights(catalogue.find("monet").source, GATED)
    lessons = {
        "painting": (
            StyleLesson(PAINTING, Manner(), practice, survey.vgg, *start),
            plain_training.johnson_step(crops, PAINTING),
        ),
        "collection": (
            trainer.family_of({"new": [PAINTING]}, samples_and_scenes, survey, gate, frozen=True),
            plain_training.gated_step(crops),
        ),
    }
    for name, (lesson, peer) in lessons.items():
        run = partial(train, lesson, checkpoint=folder / f"{name}.pt", monitor=nst.Monitor())
        run(Budget(steps=steps))
        ours = timed(partial(run, Budget(steps=2 * steps))) / steps
        compared(f"training step, {name}", ours, warm(peer, 3 * runs))


def compiling(device: str, folder: Path, runs: int) -> None:
    """Whether `torch.compile` with CUDA graphs would pay. nst does not use it."""
    graph, weights = stylefile.read_transform(catalogue.find("udnie").source)
    tensors = {name: torch.tensor(each, device=device) for name, each in weights.items()}
    network = TorchGraph(graph, tensors, torch.float32 if device == "cpu" else torch.float16)
    picture = torch.rand(1, 3, 976, 1264, device=device)
    noise = random_noise(graph, tensors, picture)

    def forward(x: torch.Tensor) -> torch.Tensor:
        return network(x, noise, normalise_together)

    compiled = torch.compile(forward, mode="reduce-overhead")
    with torch.no_grad():
        start = timed(lambda: [compiled(picture).sum().item() for _ in range(3)])
        times = [warm(lambda f=f: f(picture).sum().item(), runs) for f in (compiled, forward)]
    row(f"built-in, compiled in {start:.0f} s, beside ours", *times, np.divide(*times[::-1]))


def main(device: str = "cuda", runs: int = 15, only: list[str] | None = None) -> None:
    devices.resolve(device)
    row(
        torch.cuda.get_device_name(device) if "cuda" in device else device,
        "ours",
        "peer",
        "ratio",
        f"{TARGET}×",
    )
    with scratch() as folder:
        for part in (tests, painting, gatys, training, compiling):
            if not only or part.__name__ in only:
                part(device, folder, runs)


if __name__ == "__main__":
    typer.run(main)
