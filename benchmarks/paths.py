"""Every way of painting through every interface: paths.py PHOTO PAINTING [--only WORD]...

A cell has seconds, their ratio to the time of the networks and the codecs that the interface
needs, and peak gigabytes. With --only, a case must have each word in its name.
"""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import johnson
import numpy as np
import pillow_heif
import pyvips
import torch
import typer
from measure import PLAIN, command, peak_memory, row, scratch, timed
from support.commands import line, until
from support.daemon import Daemon
from support.gimp import Gimp, processes

from nst import places
from nst_cli.commands.options import as_arguments

SIZES = {"0.3 MP": (640, 480), "2 MP": (1728, 1152), "24 MP": (6000, 4000)}
LARGE = "24 MP"
FURTHER_FILES = 4
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Case:
    """`peer` is an argument of peer.py. No peer fits in memory at the largest size."""

    name: str
    options: dict
    suffix: str = ".jpg"
    peer: str | None = None
    sizes: tuple[str, ...] = tuple(SIZES)


def cases(folder: Path) -> list[Case]:
    built_in, painting = {"style": ["great-wave"]}, {"style": [f"{folder}/painting.jpg"]}
    return [
        Case("built-in", built_in, peer="johnson"),
        Case("collection", {"style": ["cezanne"]}, peer="gated"),
        Case("picture", painting),
        Case("checkpoint", {"style": [f"{folder}/peer.pth"]}, peer="johnson"),
        Case("Gatys draft", painting | {"quality": "draft"}, sizes=("0.3 MP", LARGE)),
        Case("16-bit PNG", built_in, ".png"),
        Case("HEIC", built_in, ".heic"),
        Case("mask", built_in | {"mask": [f"{folder}/mask.png"]}),
        Case("blend", {"style": ["great-wave", "cezanne"]}),
        Case("preserve colour", built_in | {"preserve_color": True}),
    ]


def write_inputs(photo: Path, size: tuple[int, int], suffixes: set[str], folder: Path) -> None:
    source = pyvips.Image.new_from_file(photo).colourspace("rgb16")
    deep = source.resize(size[0] / source.width, vscale=size[1] / source.height).copy_memory()
    (usual := deep.colourspace("srgb")).jpegsave(folder / "photo.jpg", Q=92)
    if ".png" in suffixes:
        deep.pngsave(folder / "photo.png", compression=3)
    if ".heic" in suffixes:
        heic = pillow_heif.from_bytes("RGB", size, bytes(usual.write_to_memory()))
        tiles = {"tile_size": 512}  # As phones save it.
        heic.save(folder / "photo.heic", quality=60, enc_params={"preset": "ultrafast"}, **tiles)
    across, down = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    oval = ((1.1 - np.hypot(across, down)) * 1000).clip(0, 255).astype(np.uint8)
    pyvips.Image.new_from_array(oval).pngsave(folder / "mask.png")


def batch(source: Path, options: dict, folder: Path, files: int) -> tuple[float, float]:
    (inputs := folder / "many").mkdir()
    for number in range(files):
        shutil.copy(source, inputs / f"{number}{source.suffix}")
    return command(*line("nst-batch", inputs, "-o", folder / "out", *as_arguments(options)))


def watch(source: Path, options: dict, folder: Path, runs: int) -> tuple[float, float]:
    """From the arrival of a file to its line in the log."""
    (inbox := folder / "inbox").mkdir()
    with Daemon(folder, inbox, "-o", folder / "painted", *as_arguments(options)) as daemon:
        time.sleep(1.5 + 5 * (options["style"][0].endswith(".pth")))
        waits = []
        for number in range(1, runs + 1):
            shutil.copy(source, inbox / f"{number}{source.suffix}")
            waits.append(timed(lambda n=number: until(lambda: daemon.records("painted")[n - 1 :])))
        return min(waits), peak_memory(daemon.painters())


def in_gimp(gimp: Gimp, source: Path, options: dict, runs: int) -> tuple[float, float]:
    """Applying the filter with a warm worker, whose memory is given. A mask is a selection."""
    arguments = {key: options[key] for key in options.keys() & {"preserve_color", "quality"}}
    arguments |= dict(zip(("style", "second_style"), options["style"], strict=False))
    subprocess.run(["kill", *map(str, processes(gimp.home, "nst_cli.worker"))], capture_output=True)
    apply = f"stylize(image, [layer], **{arguments!r})"
    for path in (gimp.home / "small.jpg", source):
        gimp.script(f"image, layer = load({str(path)!r})\n0")
        if "mask" in options:
            gimp.script("image.select_ellipse(2, 0, 0, image.get_width(), image.get_height())")
        if path is not source:
            assert gimp.script(apply) == "success"
    seconds = min(timed(lambda: gimp.script(apply)) for _ in range(runs))
    gimp.script("[each.delete() for each in Gimp.get_images()]")
    return seconds, peak_memory(processes(gimp.home, "nst_cli.worker"))


def cell(least: float, seconds: float, gigabytes: float) -> str:
    return f"{seconds:.2f} ({seconds / least:.2f}) {gigabytes:.1f}"


def measure(case: Case, size: str, gimp: Gimp) -> None:
    source, options = gimp.home / f"photo{case.suffix}", case.options
    slow = size == LARGE or "quality" in options
    script = [*PLAIN, sys.executable, HERE / "floor.py", source, json.dumps(options)]
    floor = json.loads(subprocess.check_output(script))
    network, codecs = floor["network"], floor["decode"] + floor["encode"]
    cells = [cell(network + floor["decode"], floor["library"], floor["GB"])]

    def apart(way: object, *arguments: object) -> tuple[float, float]:
        with scratch(cache=False) as folder:
            return way(source, options, folder, *arguments)

    one = apart(batch, 1)
    cells.append(cell(network + codecs, *one))
    if slow:
        cells.append("")
    else:
        seconds, gigabytes = apart(batch, 1 + FURTHER_FILES)
        cells.append(cell(network + codecs, (seconds - one[0]) / FURTHER_FILES, gigabytes))
    cells.append(cell(network + codecs, *apart(watch, 1 if slow else 3)))
    opens = case.suffix != ".heic"  # In GIMP it is a layer like a JPEG's.
    cells.append(cell(network, *in_gimp(gimp, source, options, 1 if slow else 3)) if opens else "")
    if case.peer and size != LARGE:
        peer = command(sys.executable, HERE / "peer.py", case.peer, source, gimp.home / "peer.jpg")
        cells.append(f"{peer[0]:.1f} ({peer[0] / one[0]:.1f} × ours) {peer[1]:.1f}")
    row(f"{size}, {case.name}", f"{network:.2f} + {codecs:.2f}", *cells)


def main(photo: Path, painting: Path, only: list[str] | None = None) -> None:
    with scratch() as folder:
        shutil.copy(painting, folder / "painting.jpg")
        shutil.copy(places.PHOTOS / "cat.jpg", folder / "small.jpg")
        torch.save(johnson.Johnson().state_dict(), folder / "peer.pth")
        (data := folder / ".local/share/nst").mkdir(parents=True)
        shutil.copy(places.data() / "vgg16.safetensors", data)
        ways = ("library", "nst-batch", "each further file", "nst-watch", "GIMP", "peer")
        row("", "network + codecs", *ways)
        with Gimp(folder) as gimp:
            time.sleep(10)  # It is still starting.
            for size, sides in SIZES.items():
                chosen = [
                    case
                    for case in cases(folder)
                    if size in case.sizes and all(w in f"{size}, {case.name}" for w in only or ())
                ]
                if chosen:
                    write_inputs(photo, sides, {case.suffix for case in chosen}, folder)
                for case in chosen:
                    measure(case, size, gimp)


if __name__ == "__main__":
    typer.run(main)
