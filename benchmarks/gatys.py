"""The Gatys backend beside its peer: gatys.py RESULTS PHOTO PAINTING [PHOTO PAINTING]...

The peer runs --iterations, and that time is scaled to 500. Fewer than 500 flatter it, since its
history of steps is still short.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer
from measure import command, row, scratch, timed, warm
from PIL import Image
from plain_gatys import STYLE_WEIGHT, PlainGatys, to_tensor
from support.commands import line

import nst
from nst.backends.gatys.blocks import Blocks
from nst.backends.gatys.objective import Objective, Region, measure_style
from nst.backends.gatys.recipe import RECIPES
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg


def at_512(path: Path) -> np.ndarray:
    return np.asarray(nst.stylize(path, strength=0, max_size=512))


def iteration(photo: np.ndarray, painting: np.ndarray) -> tuple[float, float]:
    """One loss and gradient, ours and the peer's, of an objective checked to be the same."""
    layers = [f"relu{block}_1" for block in range(1, 6)]
    vgg, x = Vgg(vgg_files.load("vgg16", nst.Monitor()), torch.device("cpu")), to_tensor(photo)
    blocks = Blocks(vgg, [*layers, "relu4_2"], nst.Monitor())
    recipe = replace(
        RECIPES["paper"],
        style_layers=",".join(f"{layer}:{4 * STYLE_WEIGHT}" for layer in layers),
        alpha_beta=2 / 512,
    )
    region = Region(None, measure_style(blocks, to_tensor(painting), None, layers), 1)
    ours, peer = Objective(blocks, recipe, x, [region]), PlainGatys(photo, painting)
    peer.picture.data *= 0.9
    assert abs(ours(0.9 * x)[0] / peer.evaluate().item() - 1) < 0.02
    return warm(lambda: ours(x), 3), warm(peer.evaluate, 3)


def pair(results: Path, source: Path, style: Path, iterations: int) -> None:
    photo, name = at_512(source), f"{source.stem}, {style.stem}"
    ours, theirs = iteration(photo, at_512(style))
    row(name, "one iteration", ours, theirs, theirs / ours)

    def kept(way: str, pixels: np.ndarray) -> None:
        (folder := results / way / style.stem).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{source.stem}.png")

    peer = PlainGatys(photo, at_512(style))
    baseline = timed(lambda: kept("peer", peer.run(iterations))) * 500 / iterations
    for quality in ("standard", "draft"):
        seconds = timed(lambda q=quality: kept(q, nst.stylize(photo, style, quality=q)))
        row(name, quality, seconds, baseline, baseline / seconds)


def main(
    results: Path, pairs: list[Path], iterations: int = 500, large: Path | None = None
) -> None:
    row("pair", "work", "seconds", "peer's seconds", "ratio")
    for source, style in zip(pairs[::2], pairs[1::2], strict=True):
        pair(results, source, style, iterations)
    if large:
        with scratch():
            row(
                large.stem,
                "standard",
                *command(
                    *line("nst-batch", large, "-o", results, "-s", pairs[1], "--backend", "gatys")
                ),
                "GB",
            )


if __name__ == "__main__":
    typer.run(main)
