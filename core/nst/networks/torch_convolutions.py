"""Each kind of convolution in a graph, in the form that PyTorch computes fastest."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.graph import Graph, Layer, phase_kernels, phase_matrix
from nst.networks.winograd import Winograd

Step = Callable[[Tensor], Tensor]

# Three output channels leave vector units idle, so such a layer makes a block of pixels at once.
BLOCK_ROWS, BLOCK_COLUMNS = 2, 4
# The taps of a 3×3 kernel that each tap of its transposed 4×4 twin adds up.
NEAREST_TAPS = ((0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 0))


def convolution(graph: Graph, layer: Layer, weight: Tensor, bias: Tensor) -> Step:
    reach = (layer.kernel - 1) // 2
    weight = weight.contiguous(memory_format=torch.channels_last)
    if graph.padding == "zeros":
        return lambda x: functional.conv2d(x, weight, bias, layer.stride, reach)
    if layer.stride == 1 and Winograd.suits(weight):
        return partial(Winograd(weight, bias), padding="reflect")
    if layer.channels == 3:
        return _in_blocks(weight, bias, reach)
    return lambda x: functional.conv2d(_reflected(x, reach), weight, bias, layer.stride)


def upconvolution(graph: Graph, layer: Layer, weight: Tensor, bias: Tensor) -> Step:
    if graph.enlargement == "bilinear":
        kernels = phase_kernels(weight, torch.from_numpy(phase_matrix()).to(weight))
        return lambda x: _unfold(functional.conv2d(x, kernels, bias.repeat(4), padding=1), 2, 2)
    taps = weight.new_tensor(NEAREST_TAPS)
    twin = (taps @ weight @ taps.T).transpose(0, 1).contiguous(memory_format=torch.channels_last)
    # Reflecting a doubled map by one cell repeats the edge of the small one.
    return lambda x: functional.conv_transpose2d(
        functional.pad(x, (1,) * 4, "replicate"), twin, bias, stride=2, padding=3
    )


def _in_blocks(weight: Tensor, bias: Tensor, reach: int) -> Step:
    rows, columns = BLOCK_ROWS, BLOCK_COLUMNS
    shifted = [
        functional.pad(weight, (column, columns - 1 - column, row, rows - 1 - row))
        for row in range(rows)
        for column in range(columns)
    ]
    kernels = torch.cat(shifted).contiguous(memory_format=torch.channels_last)

    def step(x: Tensor) -> Tensor:
        biases = bias.repeat(rows * columns)
        blocks = functional.conv2d(_reflected(x, reach), kernels, biases, (rows, columns))
        return _unfold(blocks, rows, columns)

    return step


def _reflected(x: Tensor, reach: int) -> Tensor:
    return functional.pad(x, (reach,) * 4, "reflect")


def _unfold(x: Tensor, rows: int, columns: int) -> Tensor:
    """Lay out the block of pixels that each cell holds in its channels."""
    batch, channels, height, width = x.shape
    blocks = x.permute(0, 2, 3, 1).reshape(batch, height, width, rows, channels // rows)
    pixels = blocks.swapaxes(2, 3).reshape(batch, height * rows, width * columns, -1)
    return pixels.permute(0, 3, 1, 2)
