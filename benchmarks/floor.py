"""The least that a painting can cost, and what the library takes: floor.py PHOTO OPTIONS-AS-JSON

The least is the time inside the networks' runtimes, and that of the codec libraries alone.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from measure import peak_memory, timed

import nst
from nst.devices import cores
from nst.imaging import writers
from nst.imaging.pixels import to_vips
from nst.networks.bfloat16 import openvino
from nst.networks.onnx_runner import onnxruntime

LONG_SECONDS = 2
spent = []


def clock(owner: type, name: str, threads: Callable[[Any], int] = lambda _: cores()) -> None:
    """Runs that share the cores side by side each count for their share."""
    method = getattr(owner, name)

    @wraps(method)
    def clocked(*arguments: object, **options: object) -> object:
        started = time.perf_counter()
        result = method(*arguments, **options)
        spent.append((time.perf_counter() - started) * threads(arguments[0]) / cores())
        return result

    setattr(owner, name, clocked)


def decode(path: Path) -> np.ndarray:
    if path.suffix != ".heic":
        return pyvips.Image.new_from_file(path, access="sequential").numpy()
    import pillow_heif

    return np.asarray(pillow_heif.open_heif(path))


def encode(pixels: np.ndarray, suffix: str) -> None:
    if suffix == ".png":
        to_vips(pixels).pngsave_buffer(compression=writers.ZLIB_LEVEL, filter="up")
    else:
        to_vips(pixels).jpegsave_buffer(Q=nst.Settings.jpeg_quality, subsample_mode="off")


def main(path: Path, options: dict) -> None:
    clock(
        onnxruntime.InferenceSession,
        "run",
        lambda session: session.get_session_options().intra_op_num_threads,
    )
    clock(
        openvino.InferRequest,
        "infer",
        lambda request: request.get_compiled_model().get_property("INFERENCE_NUM_THREADS"),
    )
    if "quality" in options:
        from nst.backends.gatys.objective import Objective

        clock(Objective, "__call__")
    elif options["style"][0].endswith(".pth"):
        from nst.networks.torch_runner import TorchRunner

        clock(TorchRunner, "forward")

    def run() -> tuple[float, float]:
        spent.clear()
        return timed(lambda: nst.stylize(path, **options)), sum(spent)

    pixels = decode(path)
    started = time.perf_counter()
    painted = nst.stylize(pixels, **options)
    runs = 1 if time.perf_counter() - started > LONG_SECONDS else 5
    found = {
        "decode": min(timed(lambda: decode(path)) for _ in range(runs)),
        "encode": min(timed(lambda p=painted: encode(p, path.suffix)) for _ in range(runs)),
    }
    del pixels, painted
    found["library"], found["network"] = sorted(run() for _ in range(runs))[runs // 2]
    found["GB"] = peak_memory([os.getpid()])
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
