"""Where the processor lacks bfloat16, OpenVINO runs the same models in float32."""

import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.pictures import distance, photo, psnr

import nst
from nst import devices
from nst.imaging.picture import Frame
from nst.networks import network
from nst.strokes import Enlarger

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("openvino"), reason="not an x86 PC")

NATIVE = devices.has_bfloat16()
LARGE = (3000, 1900)
WATCHED = """import sys, numpy, nst, nst.devices
nst.devices.has_bfloat16 = lambda: True
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess.Popen"):
        print(event)
        raise RuntimeError(event)
sys.addaudithook(refuse)
nst.stylize(numpy.zeros((1900, 3000, 3), "uint8"), device="cpu")
print([name for name, module in sys.modules.items() if module and name in sys.argv])"""

RACE = """import contextlib, threading, numpy, nst, nst.devices
from nst.networks.bfloat16 import openvino
nst.devices.has_bfloat16 = lambda: True
gate, infer = threading.Barrier(2, timeout=2), openvino.InferRequest.infer
def together(*arguments, **options):
    with contextlib.suppress(threading.BrokenBarrierError):
        gate.wait()
    return infer(*arguments, **options)
openvino.InferRequest.infer = together
nst.stylize(numpy.zeros((1900, 3000, 3), "uint8"), device="cpu", threads=4)
print("alone" if gate.broken else "together")"""


@pytest.fixture
def paint(monkeypatch):
    def painted(pixels, *, bfloat16, **options):
        monkeypatch.setattr(devices, "has_bfloat16", lambda: bfloat16)
        painter = nst.Painter(nst.Settings("udnie", device="cpu", **options))
        return painter.paint(Frame(pixels), nst.Monitor()).colour

    return painted


def test_a_large_picture_looks_as_it_does_in_float32(paint):
    half, full = (paint(photo(*LARGE), bfloat16=each) for each in (True, False))
    assert not (NATIVE and np.array_equal(half, full))
    assert psnr(half, full) > 50
    assert distance(half, full).max() <= 5


def test_strokes_are_laid_in_float32(paint):
    both = (paint(photo(*LARGE), bfloat16=each, stroke_size="native") for each in (True, False))
    assert np.array_equal(*both)


def test_sixteen_bits_keep_their_precision(paint):
    deep = photo(*LARGE).astype(np.uint16) * 257
    assert np.array_equal(paint(deep, bfloat16=True), paint(deep, bfloat16=False))


@pytest.mark.parametrize("threads", [1, 3, 12])
def test_threads_and_neighbours_do_not_change_an_enlargement(monkeypatch, threads):
    monkeypatch.setattr(network, "BFLOAT16_PIXELS", 1)
    monkeypatch.setattr(devices, "has_bfloat16", lambda: True)

    def doubler(threads):
        enlarge = Enlarger(nst.Settings(device="cpu", threads=threads))
        return lambda pixels: enlarge(pixels, (900, 1400), nst.Monitor())

    pictures = [photo(700, 450, name) for name in ("cat", "rocket", "coffee")]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(doubler(threads), pictures))
    assert np.array_equal(together, list(map(doubler(2), pictures)))


def test_the_first_run_goes_alone_or_openvino_could_hang():
    said = subprocess.check_output([sys.executable, "-c", RACE], text=True, timeout=120)
    assert said == "alone\n"


def test_openvino_reports_to_nobody(tmp_path):
    """It would keep an identifier in the home folder, and is silent anyway if CI is set."""
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-c", WATCHED, "openvino", "openvino_telemetry"]
    said = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert said.stdout == "['openvino']\n"
    assert not list(tmp_path.iterdir())
