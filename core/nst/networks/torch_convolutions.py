"""Each kind of convolution in a graph, in the form that PyTorch computes fastest."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.graph import Graph, Layer, phase_kernels, phase_matrix

Step = Callable[[Tensor], Tensor]


def convolution(graph: Graph, layer: Layer, weight: Tensor, bias: Tensor) -> Step:
    reach = (layer.kernel - 1) // 2
    weight = weight.contiguous(memory_format=torch.channels_last)
    return lambda x: functional.conv2d(x, weight, bias, layer.stride, reach)


def upconvolution(graph: Graph, layer: Layer, weight: Tensor, bias: Tensor) -> Step:
    kernels = phase_kernels(weight, torch.from_numpy(phase_matrix(graph)).to(weight))
    return lambda x: _unfold_blocks(functional.conv2d(x, kernels, bias.repeat(4), padding=1), 2, 2)


def _unfold_blocks(x: Tensor, rows: int, columns: int) -> Tensor:
    """Lay out the block of pixels that each cell holds in its channels."""
    batch, channels, height, width = x.shape
    blocks = x.permute(0, 2, 3, 1).reshape(batch, height, width, rows, channels // rows)
    return blocks.swapaxes(2, 3).reshape(batch, height * rows, width * columns, -1).permute(0, 3, 1, 2)
