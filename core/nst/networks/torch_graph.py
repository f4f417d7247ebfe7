"""A graph as a PyTorch function, for painting and for training."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.graph import Floats, Graph, Layer
from nst.networks.torch_convolutions import convolution, upconvolution

# Takes a norm layer, its input, its gain and its bias.
Normalise = Callable[[Layer, Tensor, Tensor, Tensor], Tensor]


def recoloured(pictures: Tensor, recolouring: Floats) -> Tensor:
    """N×3×H×W through a 3×4 colour map, clipped to 0..1."""
    matrix = pictures.new_tensor(recolouring)
    colours = functional.linear(pictures.movedim(1, 3), matrix[:, :3], matrix[:, 3])
    return colours.clamp_(0, 1).movedim(3, 1)


class TorchGraph:
    """Maps N×3×H×W pictures in 0..1, and a noise map for each noise layer, to the output."""

    def __init__(self, graph: Graph, weights: Mapping[str, Tensor], dtype: torch.dtype) -> None:
        self._graph, self._weights, self._dtype = graph, weights, dtype
        self._last_reader = {source: layer for layer in graph.layers for source in layer.sources}
        self._steps = {
            layer: self._step(layer) for layer in graph.find("conv", "upconv", "add", "enlarge")
        }

    def __call__(
        self, pictures: Tensor, noise: Sequence[Tensor], normalise: Normalise | None = None
    ) -> Tensor:
        values = {
            layer: x.to(self._dtype, memory_format=torch.channels_last)
            for layer, x in zip(
                self._graph.find("picture", "noise"), (pictures, *noise), strict=True
            )
        }
        for layer in self._graph.layers:
            if not layer.sources:
                continue
            inputs = [
                values.pop(source) if self._last_reader[source] is layer else values[source]
                for source in layer.sources
            ]
            if normalise and layer.op == "norm":
                x = normalise(layer, inputs.pop(), *self._parameters(layer))
            else:
                x = self._steps[layer](*inputs)
            values[layer] = x if layer.leak is None else functional.leaky_relu_(x, layer.leak)
        return x

    def _step(self, layer: Layer) -> Callable[..., Tensor]:
        if layer.op == "add":
            return Tensor.add_
        if layer.op == "enlarge":
            return partial(functional.interpolate, scale_factor=2, mode="bilinear")
        build = convolution if layer.op == "conv" else upconvolution
        return build(
            self._graph, layer, *(each.to(self._dtype) for each in self._parameters(layer))
        )

    def _parameters(self, layer: Layer) -> tuple[Tensor, Tensor]:
        return self._weights[f"{layer.name}.weight"], self._weights[f"{layer.name}.bias"]
