"""The instant styles beside their peers: paint.py PHOTO [--only PART]...

PHOTO should have 12 MP or more. The peer has random weights, which cost the same as trained ones.
"""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import johnson
import numpy as np
import torch
import typer
from measure import PLAIN, command, resized, row, scratch, timed, warm
from PIL import Image
from support.commands import line
from support.pictures import psnr, save

import nst
from nst import catalogue, stylefile
from nst.backends.gated_gan.generator import gated_graph
from nst.networks.bfloat16 import openvino
from nst.networks.network import Network
from nst.networks.transform import transform_graph

ONE, TWELVE, HUGE = (1152, 864), (4000, 3000), (12_650, 9490)
PEER = Path(__file__).with_name("peer.py")
NATIVE = ("--stroke-size", "native")
EAGER = """import sys, gated_generator, johnson, measure, numpy
net, pixels = {network}, numpy.load(sys.argv[1])
print(measure.warm(lambda: johnson.paint(net, pixels), {runs}))"""


def eager(network: str, pixels: np.ndarray, folder: Path, runs: int) -> float:
    """Seconds in a process that nst has not tuned."""
    np.save(folder / "pixels.npy", pixels)
    script = EAGER.format(network=network, runs=runs)
    command = [*PLAIN, sys.executable, "-c", script, folder / "pixels.npy"]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))


def network(photo: Path, folder: Path) -> None:
    pixels, peer = np.asarray(resized(photo, ONE)), johnson.Johnson()
    example = johnson.to_tensor(pixels)
    model = openvino.convert_model(peer, example_input=example, input=[example.shape])
    row("1 MP, warm", "seconds", "× eager", "× OpenVINO in float32", "× OpenVINO")
    row("eager PyTorch", plain := eager("johnson.Johnson()", pixels, folder, 3))
    tuned = warm(lambda: johnson.paint(peer, pixels), 3)
    row("eager PyTorch with the huge pages that nst turns on", tuned)
    peers = [plain]
    for precision in ({"INFERENCE_PRECISION_HINT": "f32"}, {}):
        net = openvino.compile_model(model, "CPU", {"PERFORMANCE_HINT": "LATENCY", **precision})
        seconds = warm(
            lambda n=net: johnson.to_pixels(torch.from_numpy(n(johnson.to_tensor(pixels))[0])), 3
        )
        row(f"OpenVINO, {net.get_property('INFERENCE_PRECISION_HINT').get_type_name()}", seconds)
        peers.append(seconds)
    for name, style, runs in (("built-in", "udnie", 15), ("checkpoint", folder / "peer.pth", 3)):
        ours = warm(
            lambda s=style: nst.stylize(pixels, s, stroke_size="native", device="cpu"), runs
        )
        row(name, ours, *(each / ours for each in peers))


def collection(photo: Path, folder: Path) -> None:
    pixels = np.asarray(resized(photo, ONE))
    row("Gated-GAN at 1 MP, warm", "seconds", "× eager")
    row("the authors' generator", peer := eager("gated_generator.generator()", pixels, folder, 1))
    for style in ("monet", ["monet", "ukiyoe"]):
        ours = warm(lambda s=style: nst.stylize(pixels, s, stroke_size="native", device="cpu"), 9)
        row(style, ours, peer / ours)
    resized(photo, TWELVE).save(source := folder / "a.jpg", quality=92)
    for way, options in {"native": NATIVE, "default": ()}.items():
        batch = line("nst-batch", source, "-o", folder / way, "-s", "monet", *options)
        row(f"whole command, 12 MP, {way}: seconds and GB", *command(*batch))


def picture(photo: Path, folder: Path) -> None:
    """Parts of the photo stand for paintings, which cost the same."""
    pixels, large = np.asarray(resized(photo, ONE)), np.asarray(resized(photo, TWELVE))
    paintings = [save(folder / f"{n}.jpg", large[300 * n :][:1000, :1280]) for n in range(6)]
    ready = [timed(nst.Painter(nst.Settings(each)).prepare) for each in paintings[:5]]
    row("a new picture is ready, warm", statistics.median(ready[1:]))
    row("a known picture is ready", timed(nst.Painter(nst.Settings(paintings[0])).prepare))
    ways = [partial(nst.stylize, pixels, s, stroke_size="native") for s in ("udnie", paintings[0])]
    built_in, ours = np.median([[timed(way) for way in ways] for _ in range(15)], 0).tolist()
    row("1 MP, warm: built-in, picture, ratio", built_in, ours, ours / built_in)
    batch = line("nst-batch", save(folder / "a.jpg", pixels), "--overwrite", "-s", paintings[5])
    for way in ("new", "known"):
        row(
            f"whole command, 1 MP, {way} picture: seconds and GB",
            *command(*batch, "-o", folder / way),
        )


def commands(photo: Path, folder: Path) -> None:
    row("whole command", "seconds", "GB", "× peer")
    row("--help", *command(*line("nst-batch", "--help"), runs=5))
    for name, size, runs in (("1 MP", ONE, 3), ("12 MP", TWELVE, 1)):
        resized(photo, size).save(source := folder / "a.jpg", quality=92)
        script = (sys.executable, PEER, "johnson", source, folder / "peer.jpg")
        row(f"{name}, peer", *(peer := command(*script, runs=runs)))
        ways = {"native": NATIVE, "default": (), "checkpoint": (*NATIVE, "-s", folder / "peer.pth")}
        for way, options in ways.items():
            batch = line("nst-batch", source, "-o", folder / "out", "--overwrite", *options)
            ours = command(*batch, runs=runs if way == "checkpoint" else 3)
            row(f"{name}, {way}", *ours, peer[0] / ours[0])


def huge(photo: Path, folder: Path) -> None:
    resized(photo, HUGE).save(source := folder / "huge.jpg", quality=92)
    for way, options in {"native": NATIVE, "default": ()}.items():
        row(f"120 MP, {way}", *command(*line("nst-batch", source, "-o", folder / "out", *options)))


def many(photo: Path, folder: Path) -> None:
    pixels = np.asarray(resized(photo, ONE))
    (folder / "many").mkdir()
    for number in range(100):
        Image.fromarray(np.roll(pixels, 9 * number, 1)).save(
            folder / f"many/{number}.jpg", quality=92
        )
    nst.stylize(pixels, stroke_size="native")
    own = sum(timed(lambda: nst.stylize(pixels, stroke_size="native")) for _ in range(100))
    seconds, memory = command(*line("nst-batch", folder / "many", "-o", folder / "out", *NATIVE))
    row("100 JPEGs of 1 MP", seconds, memory, f"{seconds / own:.2f} × the network's {own:.1f} s")


def seams(photo: Path, folder: Path) -> None:
    pixels = np.asarray(resized(photo, TWELVE))
    for style in catalogue.built_in("gated-gan") + catalogue.built_in("feedforward"):
        graph = gated_graph() if style.backend == "gated-gan" else transform_graph()
        net = Network(graph, stylefile.read_weights(style.source, graph), "cpu", None)
        runs = (way(pixels, None, 0, nst.Monitor()) for way in (net.paint_whole, net.paint_tiled))
        row(f"12 MP tiled against whole, {style.name}", f"{psnr(*runs):.1f} dB")


def main(photo: Path, only: list[str] | None = None) -> None:
    with scratch() as folder:
        torch.save(johnson.Johnson().state_dict(), folder / "peer.pth")
        for part in (network, collection, picture, commands, huge, many, seams):
            if not only or part.__name__ in only:
                part(photo, folder)


if __name__ == "__main__":
    typer.run(main)
