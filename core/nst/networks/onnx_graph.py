"""A graph in the operators that ONNX Runtime keeps in its fast blocked layout."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nst.imaging.pixels import Size
from nst.networks.graph import (
    NORM_EPSILON,
    Floats,
    Graph,
    Layer,
    Weights,
    phase_kernels,
    phase_matrix,
)
from nst.networks.halos import halo_read
from nst.networks.onnx_model import OnnxModel


class OnnxGraph:
    """For zero-padded graphs whose only `upconv` is the last layer.

    It is built for one size, since sums are fused into convolutions only if sizes are known.

    Args:
        size: of the picture without its border.
        halos: the cells of border that each map has.
    """

    def __init__(
        self,
        graph: Graph,
        weights: Weights,
        size: Size,
        dtype: np.dtype[Any],
        halos: Mapping[Layer, int],
    ) -> None:
        self.model = model = OnnxModel()
        self.statistics: list[str] = []
        self._graph, self._weights, self._halos = graph, weights, halos
        self._size, self._dtype = size, dtype
        self._level = np.array(1 / np.iinfo(dtype).max, np.float32)
        self._last_reader = {source: layer for layer in graph.layers for source in layer.sources}

        values: dict[Layer, str] = {}
        for layer in graph.layers:
            wanted = halo_read(layer, halos[layer])
            inputs = [self._cropped(s, values[s], halos[s] - wanted) for s in layer.sources]
            values[layer] = self._rectified(layer, getattr(self, f"_{layer.op}")(layer, *inputs))
        last = model.apply("Transpose", values[graph.layers[-1]], perm=[0, 2, 3, 1])
        self.result = model.apply("QuantizeLinear", last, self._level, np.zeros((), dtype))

    def _picture(self, layer: Layer) -> str:
        model = self.model
        pixels = model.input(layer.name, self._dtype, (1, *self._cells(layer), 3))
        levels = model.apply("Transpose", pixels, perm=[0, 3, 1, 2])
        planes = model.apply("DequantizeLinear", levels, self._level)
        if not self._graph.recoloured:
            return planes
        mix = model.input("mix", "float32", (3, 3, 1, 1))
        mixed = model.apply("Conv", planes, mix, model.input("shift", "float32", (3,)))
        return model.apply("Clip", mixed, *(np.array(end, np.float32) for end in (0, 1)))

    def _noise(self, layer: Layer) -> str:
        return self.model.input(layer.name, "float32", (1, layer.channels, *self._cells(layer)))

    def _conv(self, layer: Layer, x: str) -> str:
        return self._convolve(layer, x, *self._parameters(layer))

    def _upconv(self, layer: Layer, x: str) -> str:
        weight, bias = self._parameters(layer)
        return self._convolve(layer, x, phase_kernels(weight, phase_matrix()), np.tile(bias, 4))

    def _add(self, layer: Layer, x: str, other: str) -> str:
        return self.model.apply("Add", x, other)

    def _enlarge(self, layer: Layer, x: str) -> str:
        scales = np.array([1, 1, 2, 2], np.float32)
        mode = {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}
        doubled = self.model.apply("Resize", x, "", scales, **mode)
        halo = min(halo_read(layer, self._halos[layer]), self._halos[layer.sources[0]])
        return self._cropped(layer, doubled, 2 * halo - self._halos[layer])

    def _norm(self, layer: Layer, x: str) -> str:
        apply, (height, width) = self.model.apply, self._cells(layer)
        gain, bias = (values[:, None] for values in self._parameters(layer))
        shares = self.model.input(f"{layer.name}.shares", "float32", (height * width, 1))
        rows = apply("Reshape", x, np.array([layer.channels, -1], np.int64))
        mean = apply("MatMul", rows, shares)
        centred = apply("Sub", rows, mean)
        variance = apply("MatMul", apply("Mul", centred, centred), shares)
        self.statistics += [mean, variance]
        deviation = apply("Sqrt", apply("Add", variance, np.array(NORM_EPSILON, np.float32)))
        normed = apply("Add", apply("Mul", centred, apply("Div", gain, deviation)), bias)
        return apply("Reshape", normed, np.array([1, -1, height, width], np.int64))

    def _rectified(self, layer: Layer, x: str) -> str:
        if layer.leak is None:
            return x
        summed = self._last_reader[layer].op == "add"
        if layer.op != "conv" and (layer.leak or summed):
            x = self._copied(layer, x, 0)
        apply = self.model.apply
        return apply("LeakyRelu", x, alpha=layer.leak) if layer.leak else apply("Relu", x)

    def _cropped(self, layer: Layer, x: str, cells: int) -> str:
        return self._copied(layer, x, cells) if cells > 0 else x

    def _copied(self, layer: Layer, x: str, crop: int) -> str:
        """Only a convolution can crop a blocked map, make a map blocked, or take on a leak."""
        kernel = np.pad(np.ones((1, 1), np.float32), min(crop, 1))
        weight = np.tile(kernel, (layer.channels, 1, 1, 1))
        steps = [max(crop, 1)] * 2
        return self.model.apply("Conv", x, weight, group=layer.channels, dilations=steps)

    def _convolve(self, layer: Layer, x: str, weight: Floats, bias: Floats) -> str:
        lacking = max(halo_read(layer, self._halos[layer]) - self._halos[layer.sources[0]], 0)
        strides = [layer.stride] * 2
        return self.model.apply("Conv", x, weight, bias, pads=[lacking] * 4, strides=strides)

    def _cells(self, layer: Layer) -> Size:
        height, width = (int(side / layer.scale) + 2 * self._halos[layer] for side in self._size)
        return height, width

    def _parameters(self, layer: Layer) -> tuple[Floats, Floats]:
        return self._weights[f"{layer.name}.weight"], self._weights[f"{layer.name}.bias"]
