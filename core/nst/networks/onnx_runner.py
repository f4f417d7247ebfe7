"""Runs a light network on the CPU with ONNX Runtime, which starts far sooner than PyTorch."""

import os
from typing import Any

import numpy as np

from nst.imaging.pixels import Pixels, white
from nst.networks.graph import (
    NORM_EPSILON,
    Floats,
    Graph,
    Layer,
    Statistics,
    Weights,
    phase_kernels,
    phase_matrix,
)
from nst.networks.onnx_model import OnnxModel
from nst.networks.runner import Job

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import; by default it reports usage.
import onnxruntime

# All sessions share one pool of memory, so a new style finds it warm and adds nothing to it.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


class OnnxRunner:
    """A Runner for zero-padded graphs whose only `upconv` is the last layer."""

    def __init__(self, graph: Graph, weights: Weights, threads: int) -> None:
        self._graph, self._weights, self._threads = graph, weights, threads
        self._sessions: dict[tuple[np.dtype[Any], bool], Any] = {}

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
        feed: dict[str, Any] = {"picture": job.pixels[None]}
        if job.recolouring is not None:
            mix = job.recolouring[:, :3, None, None] / np.float32(white(job.pixels.dtype))
            feed |= {"mix": mix, "shift": job.recolouring[:, 3].copy()}
        for layer, values in zip(self._graph.find("noise"), job.noise, strict=True):
            feed[layer.name] = values[None]
        for layer in self._graph.find("norm"):
            feed[f"{layer.name}.shares"] = job.shares(self._graph, layer.scale).reshape(-1, 1)
        if (key := (job.pixels.dtype, measuring)) not in self._sessions:
            self._sessions[key] = self._open(*key)
        return self._sessions[key].run(None, feed)

    def _open(self, dtype: np.dtype[Any], measuring: bool) -> Any:
        translation = _Translation(self._graph, self._weights, dtype)
        for name in translation.statistics if measuring else [translation.result]:
            translation.model.output(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 3
        # A memory plan suits one size of input, and spinning threads starve the codecs.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.use_env_allocators", "1")
        return onnxruntime.InferenceSession(
            translation.model.to_bytes(), options, providers=["CPUExecutionProvider"]
        )


class _Translation:
    """A graph in the operators that ONNX Runtime keeps in its fast blocked layout."""

    def __init__(self, graph: Graph, weights: Weights, dtype: np.dtype[Any]) -> None:
        self.model = model = OnnxModel()
        self.statistics: list[str] = []
        self._graph, self._weights, self._dtype = graph, weights, dtype
        self._level = np.array(1 / np.iinfo(dtype).max, np.float32)

        values: dict[Layer, str] = {}
        for layer in graph.layers:
            x = getattr(self, f"_{layer.op}")(layer, *(values[each] for each in layer.sources))
            if layer.leak is not None:
                x = (
                    model.apply("LeakyRelu", x, alpha=layer.leak)
                    if layer.leak
                    else model.apply("Relu", x)
                )
            values[layer] = x
        last = model.apply("Transpose", values[graph.layers[-1]], perm=[0, 2, 3, 1])
        self.result = model.apply("QuantizeLinear", last, self._level, np.zeros((), dtype))

    def _picture(self, layer: Layer) -> str:
        model = self.model
        pixels = model.input(layer.name, self._dtype, (1, "h", "w", 3))
        planes = model.apply("Cast", model.apply("Transpose", pixels, perm=[0, 3, 1, 2]), to=1)
        if not self._graph.recoloured:
            return model.apply("Mul", planes, self._level)
        mix = model.input("mix", "float32", (3, 3, 1, 1))
        mixed = model.apply("Conv", planes, mix, model.input("shift", "float32", (3,)))
        return model.apply("Clip", mixed, *(np.array(end, np.float32) for end in (0, 1)))

    def _noise(self, layer: Layer) -> str:
        shape = (1, layer.channels, f"h{layer.scale}", f"w{layer.scale}")
        return self.model.input(layer.name, "float32", shape)

    def _conv(self, layer: Layer, x: str) -> str:
        return self._convolve(layer, x, *self._parameters(layer))

    def _upconv(self, layer: Layer, x: str) -> str:
        weight, bias = self._parameters(layer)
        kernels = phase_kernels(weight, phase_matrix())
        return self._convolve(layer, x, kernels, np.tile(bias, 4))

    def _add(self, layer: Layer, x: str, other: str) -> str:
        return self.model.apply("Add", x, other)

    def _enlarge(self, layer: Layer, x: str) -> str:
        scales = np.array([1, 1, 2, 2], np.float32)
        mode = {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}
        return self.model.apply("Resize", x, "", scales, **mode)

    def _norm(self, layer: Layer, x: str) -> str:
        apply, channels = self.model.apply, layer.channels
        gain, bias = (values[:, None] for values in self._parameters(layer))
        shares = self.model.input(f"{layer.name}.shares", "float32", (f"n{layer.scale}", 1))
        rows = apply("Reshape", x, np.array([channels, -1], np.int64))
        mean = apply("MatMul", rows, shares)
        centred = apply("Sub", rows, mean)
        variance = apply("MatMul", apply("Mul", centred, centred), shares)
        self.statistics += [mean, variance]

        def blocked(column: str) -> str:
            """A convolution by 1 is what moves a vector into the blocked layout."""
            cell = apply("Reshape", column, np.array([1, channels, 1, 1], np.int64))
            return apply("Conv", cell, np.ones((channels, 1, 1, 1), np.float32), group=channels)

        deviation = apply("Sqrt", apply("Add", variance, np.array(NORM_EPSILON, np.float32)))
        scale = apply("Div", gain, deviation)
        shift = apply("Sub", bias, apply("Mul", mean, scale))
        return apply("Add", apply("Mul", x, blocked(scale)), blocked(shift))

    def _convolve(self, layer: Layer, x: str, weight: Floats, bias: Floats) -> str:
        pads, strides = [(layer.kernel - 1) // 2] * 4, [layer.stride] * 2
        return self.model.apply("Conv", x, weight, bias, pads=pads, strides=strides)

    def _parameters(self, layer: Layer) -> tuple[Floats, Floats]:
        return self._weights[f"{layer.name}.weight"], self._weights[f"{layer.name}.bias"]
