"""Runs a light network on the CPU with ONNX Runtime, which starts far sooner than PyTorch."""

import os
from contextlib import nullcontext
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import numpy as np

from nst import devices
from nst.imaging.pixels import Pixels, Size, size_of
from nst.imaging.tiles import Box
from nst.networks.graph import Floats, Graph, Layer, Statistics, Weights
from nst.networks.halos import halos
from nst.networks.onnx_graph import OnnxGraph
from nst.networks.runner import Job

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import; by default it reports usage.
import onnxruntime

KEPT_SESSIONS = 4  # Each has its own threads.

# Runs that want every core take turns: side by side, their threads wait on each other.
_all_cores = Lock()

# All sessions share one pool of memory, so a new style finds it warm and adds nothing to it.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


class OnnxRunner:
    """A Runner for the graphs that OnnxGraph takes. In `bfloat16` it only paints."""

    def __init__(
        self, graph: Graph, weights: Weights, threads: int, *, bfloat16: bool = False
    ) -> None:
        self._graph, self._opening = graph, Lock()
        self._turn = _all_cores if threads >= devices.cores() > 1 else nullcontext()
        runtime = partial(_in_bfloat16 if bfloat16 else _in_float32, threads=threads)
        self._session = lru_cache(KEPT_SESSIONS)(
            lambda *shape: runtime(_model(graph, weights, *shape))
        )

    def paint(self, job: Job) -> Pixels:
        (phases,), pixels = self._run(job, measuring=False), job.pixels
        # Each cell holds a 2×2 block. Moving pairs of pixels as single items is much faster.
        _, height, width, _ = phases.shape
        pairs = phases.view(f"V{6 * pixels.itemsize}").reshape(height, width, 2).swapaxes(1, 2)
        return np.ascontiguousarray(pairs).view(pixels.dtype).reshape(2 * height, 2 * width, 3)

    def measure(self, job: Job) -> Statistics:
        values = [each.ravel() for each in self._run(job, measuring=True)]
        return list(zip(values[::2], values[1::2], strict=True))

    def _run(self, job: Job, *, measuring: bool) -> Any:
        graph, border = self._graph, 0 if measuring else self._graph.border
        whole, kept = Box(0, 0, *size_of(job.pixels)), halos(graph, border)

        def needed(layer: Layer) -> tuple[slice, slice]:
            box = whole.grown(int(kept[layer] * layer.scale) - border)
            return box.slices(zoom=1 / layer.scale)

        feed: dict[str, Floats] = {"picture": job.pixels[needed(graph.picture)][None]}
        if job.recolouring is not None:
            feed |= {"mix": job.recolouring[:, :3, None, None], "shift": job.recolouring[:, 3]}
        for layer, values in zip(graph.find("noise"), job.noise, strict=True):
            feed[layer.name] = values[None, :, *needed(layer)]
        shares = {each: job.shares(graph, each) for each in {n.scale for n in graph.find("norm")}}
        for layer in graph.find("norm"):
            feed[f"{layer.name}.shares"] = shares[layer.scale][needed(layer)].reshape(-1, 1)
        with self._opening:
            session = self._session(whole.grown(-border).size, job.pixels.dtype, measuring)
        with self._turn:
            return session.run(None, feed)


def _model(
    graph: Graph, weights: Weights, size: Size, dtype: np.dtype[Any], measuring: bool
) -> bytes:
    kept = halos(graph, 0 if measuring else graph.border)
    translation = OnnxGraph(graph, weights, size, dtype, kept)
    for name in translation.statistics if measuring else [translation.result]:
        translation.model.output(name)
    return translation.model.to_bytes()


def _in_bfloat16(model: bytes, threads: int) -> Any:
    from nst.networks.bfloat16 import Bfloat16Session

    return Bfloat16Session(model, threads)


def _in_float32(model: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A memory plan takes one large block, and spinning threads starve the codecs.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
