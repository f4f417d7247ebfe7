"""Blurring N×C×H×W without changing its size."""

import torch
from torch import Tensor
from torch.nn import functional


def blurred(x: Tensor, side: int) -> Tensor:
    return functional.avg_pool2d(x, side, 1, side // 2, count_include_pad=False)


def gaussian(x: Tensor, width: float) -> Tensor:
    reach, channels = round(2.5 * width), x.shape[1]
    taps = (-(torch.arange(-reach, reach + 1).to(x) / width).square() / 2).softmax(0)
    x = functional.pad(x, (reach,) * 4, "replicate")
    for kernel in (taps[None], taps[:, None]):
        x = functional.conv2d(x, kernel.expand(channels, 1, -1, -1), groups=channels)
    return x
