"""3×3 convolution by Winograd's F(4, 3), as batched matrix products.

It needs a quarter of the multiplications, which pays for wide layers on a CPU.
"""

import torch
from torch import Tensor
from torch.nn import functional

# Direct convolutions gain more from AVX-512 than these products do.
MIN_CHANNELS = 256 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 128
# Tiles × channels in one strip: its intermediates then stay in the processor's cache.
STRIP_SIZE = 100_000

# Lavin and Gray's matrices for the points 0, ±1, ±2 and infinity.
_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_KERNEL = [
    [1 / 4, 0, 0],
    [-1 / 6, -1 / 6, -1 / 6],
    [-1 / 6, 1 / 6, -1 / 6],
    [1 / 24, 1 / 12, 1 / 6],
    [1 / 24, -1 / 12, 1 / 6],
    [0, 0, 1],
]
_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
# The output transform passes this product to all 16 pixels unscaled, so the bias joins it.
_FLAT_PRODUCT = 7


class Winograd:
    """A convolution with fixed O×I×3×3 weights. It records no gradients."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        def both_axes(rows: object) -> Tensor:
            matrix = weight.new_tensor(rows)
            return torch.kron(matrix, matrix)

        self._input, self._output = both_axes(_INPUT), both_axes(_OUTPUT)
        taps = weight.permute(2, 3, 1, 0)
        self._kernels = (both_axes(_KERNEL) @ taps.reshape(9, -1)).view(36, *taps.shape[2:])
        self._bias = bias

    @staticmethod
    def suits(weight: Tensor) -> bool:
        wide = min(weight.shape[:2]) >= MIN_CHANNELS
        return wide and weight.shape[2:] == (3, 3) and weight.is_cpu and weight.itemsize >= 4

    def __call__(self, x: Tensor, padding: str = "constant") -> Tensor:
        """N×I×H×W to N×O×H×W, channels last."""
        batch, _, height, width = x.shape
        _, inputs, outputs = self._kernels.shape
        padded = functional.pad(x, (1, 1 + -width % 4, 1, 1 + -height % 4), padding)
        tiles = padded.permute(0, 2, 3, 1).unfold(1, 6, 4).unfold(2, 6, 4)
        rows, columns = tiles.shape[1:3]
        result = x.new_empty(batch, rows, 4, columns, 4, outputs)

        # The wider the layer, the more it costs to read its kernels again for each strip.
        step = max(STRIP_SIZE // inputs, inputs) // (batch * columns) + 1
        for top in range(0, rows, step):
            strip = tiles[:, top : top + step].permute(4, 5, 0, 1, 2, 3).reshape(36, -1)
            products = (self._input @ strip).view(36, -1, inputs) @ self._kernels
            if self._bias is not None:
                products[_FLAT_PRODUCT] += self._bias
            pixels = (self._output @ products.view(36, -1)).view(4, 4, batch, -1, columns, outputs)
            result[:, top : top + step] = pixels.permute(2, 3, 0, 4, 1, 5)
        whole = result.view(batch, 4 * rows, 4 * columns, outputs)
        return whole[:, :height, :width].permute(0, 3, 1, 2)
