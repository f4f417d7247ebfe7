"""A network as a list of layers, so that it is defined once for every runtime."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]
Statistics = list[tuple[Floats, Floats]]  # The mean and variance at each norm, in order.
Op = Literal["picture", "noise", "conv", "upconv", "norm", "add", "enlarge"]

NOISE_CHANNELS = 4
NORM_EPSILON = 1e-5
PALETTE = "palette"
# A swatch is a painting's own surface: at half size, four pixels of light and two tints.
SWATCH_CHANNELS = 6
SWATCH_SIDES = {"calm.swatch": 239, "busy.swatch": 233}


@dataclass(frozen=True, eq=False)
class Layer:
    """One operation and the feature map it makes.

    `scale` is the number of input pixels to a cell of the map; 0.5 after a doubling.
    `leak` is the slope below zero of the rectifier that follows, if one does.
    """

    op: Op
    name: str
    channels: int
    scale: float
    sources: tuple["Layer", ...] = ()
    kernel: int = 0
    stride: int = 1
    leak: float | None = None


@dataclass(eq=False)
class Graph:
    """Layers in running order, from an RGB picture in 0..1 to another.

    Attributes:
        margin: input pixels round a tile, beyond which its edge has no visible effect.
            It is no less than the border.
        border: input pixels of mirrored picture that the network wants round the real one.
        capacity: the pixels that can run in one piece within about a gigabyte.
        patch: the side of a patch that statistics are sampled on, and the context round it.
        padding: how each convolution extends its input.
        enlargement: the resampling inside `upconv` layers.
        recoloured: the picture is first moved to the colours in the weight named PALETTE.
    """

    margin: int
    border: int
    capacity: int = 4_500_000
    patch: tuple[int, int] = (128, 48)
    padding: Literal["zeros", "reflect"] = "zeros"
    enlargement: Literal["bilinear", "nearest"] = "bilinear"
    recoloured: bool = False
    layers: list[Layer] = field(default_factory=lambda: [Layer("picture", "picture", 3, 1)])

    @property
    def picture(self) -> Layer:
        return self.layers[0]

    @property
    def grid(self) -> int:
        """Input sides and tile origins are multiples of this."""
        return int(max(layer.scale for layer in self.layers))

    @property
    def zoom(self) -> int:
        """Output pixels along a side for each input pixel."""
        return round(1 / self.layers[-1].scale)

    def find(self, *ops: Op) -> list[Layer]:
        return [layer for layer in self.layers if layer.op in ops]

    def conv(self, name: str, x: Layer, channels: int, kernel: int = 3, stride: int = 1) -> Layer:
        return self._append(Layer("conv", name, channels, x.scale * stride, (x,), kernel, stride))

    def upconv(self, name: str, x: Layer, channels: int) -> Layer:
        """Doubling followed by a 3×3 convolution, computed without the doubled map."""
        return self._append(Layer("upconv", name, channels, x.scale / 2, (x,), 3))

    def norm(self, name: str, x: Layer) -> Layer:
        """Instance normalisation with a learned gain and bias."""
        return self._append(Layer("norm", name, x.channels, x.scale, (x,)))

    def add(self, x: Layer, other: Layer) -> Layer:
        """The sum, which may overwrite `x`."""
        return self._append(Layer("add", f"{x.name}+", x.channels, x.scale, (x, other)))

    def enlarge(self, x: Layer) -> Layer:
        """Bilinear doubling."""
        return self._append(Layer("enlarge", f"{x.name}*2", x.channels, x.scale / 2, (x,)))

    def add_noise(self, name: str, x: Layer) -> Layer:
        """Add a learned mix of noise maps, from which strokes grow in flat areas."""
        noise = self._append(Layer("noise", f"{name}.map", NOISE_CHANNELS, x.scale))
        return self.add(self.conv(name, noise, x.channels, kernel=1), x)

    def add_swatch(self, name: str, x: Layer) -> Layer:
        """Add a learned mix of a map that is tiled like noise, but is one of the weights."""
        swatch = self._append(Layer("noise", f"{name}.swatch", SWATCH_CHANNELS, x.scale))
        return self.add(self.conv(name, swatch, x.channels), x)

    def relu(self, x: Layer, leak: float = 0) -> Layer:
        """Rectify the layer just added."""
        assert x is self.layers[-1]
        return self._append(replace(self.layers.pop(), leak=leak))

    def _append(self, layer: Layer) -> Layer:
        self.layers.append(layer)
        return layer


def weight_shapes(graph: Graph) -> dict[str, tuple[int, ...]]:
    """The name and shape of each tensor that a runtime needs."""
    shapes: dict[str, tuple[int, ...]] = {PALETTE: (4, 3)} if graph.recoloured else {}
    for layer in graph.find("noise"):
        if side := SWATCH_SIDES.get(layer.name):
            shapes[layer.name] = (layer.channels, side, side)
    for layer in graph.find("conv", "upconv", "norm"):
        window = (layer.sources[0].channels, layer.kernel, layer.kernel) if layer.kernel else ()
        shapes[f"{layer.name}.weight"] = (layer.channels, *window)
        shapes[f"{layer.name}.bias"] = (layer.channels,)
    return shapes


def phase_matrix() -> Floats:
    """The 9×36 map from a bilinear `upconv` kernel to the four low-resolution ones it equals."""
    near, far = 0.75, 0.25
    # Doubled samples 2i-1 .. 2i+2 in terms of samples i-1 .. i+1.
    doubled = np.array([[near, far, 0], [far, near, 0], [0, near, far], [0, far, near]])
    phases = np.stack([doubled[:3], doubled[1:]])
    matrix: Floats = np.einsum("pai,qbj->abpqij", phases, phases).astype(np.float32)
    return matrix.reshape(9, 36)


def phase_kernels(weight: Any, matrix: Any) -> Any:
    """O×I×3×3 to 4O×I×3×3, ordered by row, column and channel; for arrays and tensors alike."""
    outputs, inputs = weight.shape[:2]
    phases = (weight.reshape(outputs, inputs, 9) @ matrix).reshape(outputs, inputs, 4, 9)
    return phases.swapaxes(1, 2).swapaxes(0, 1).reshape(4 * outputs, inputs, 3, 3)


def freeze(graph: Graph, weights: Weights, statistics: Statistics) -> tuple[Graph, Weights]:
    """The same network with fixed statistics: each norm folds into the convolution before it."""
    folded = dict(weights)
    for norm, (mean, variance) in zip(graph.find("norm"), statistics, strict=True):
        gain, bias = folded.pop(f"{norm.name}.weight"), folded.pop(f"{norm.name}.bias")
        scale, conv = gain / np.sqrt(variance + NORM_EPSILON), norm.sources[0].name
        folded[f"{conv}.weight"] = weights[f"{conv}.weight"] * scale[:, None, None, None]
        folded[f"{conv}.bias"] = (weights[f"{conv}.bias"] - mean) * scale + bias

    twins: dict[Layer, Layer] = {}
    for layer in graph.layers:
        if layer.op == "norm":
            twins[layer] = replace(twins.pop(layer.sources[0]), leak=layer.leak)
        else:
            twins[layer] = replace(layer, sources=tuple(twins[each] for each in layer.sources))
    return replace(graph, layers=list(twins.values())), folded
