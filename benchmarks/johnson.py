"""The peer: Johnson et al.'s network in eager PyTorch, laid out as pytorch/examples saves it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__()
        self.conv2d = nn.Conv2d(
            inputs, outputs, kernel, stride, kernel // 2, padding_mode="reflect"
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.conv2d(x)


def norm(channels: int) -> nn.Module:
    return nn.InstanceNorm2d(channels, affine=True)


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1, self.in1 = Convolution(channels, channels, 3), norm(channels)
        self.conv2, self.in2 = Convolution(channels, channels, 3), norm(channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.in2(self.conv2(self.in1(self.conv1(x)).relu()))


class Johnson(nn.Module):
    """N×3×H×W in 0..255 to the same."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.conv1, self.in1 = Convolution(3, width, 9), norm(width)
        self.conv2, self.in2 = Convolution(width, 2 * width, 3, 2), norm(2 * width)
        self.conv3, self.in3 = Convolution(2 * width, 4 * width, 3, 2), norm(4 * width)
        self.res1, self.res2, self.res3, self.res4, self.res5 = (Block(4 * width) for _ in range(5))
        self.deconv1, self.in4 = Convolution(4 * width, 2 * width, 3), norm(2 * width)
        self.deconv2, self.in5 = Convolution(2 * width, width, 3), norm(width)
        self.deconv3 = Convolution(width, 3, 9)

    def forward(self, x: Tensor) -> Tensor:
        x = self.in1(self.conv1(x)).relu()
        x = self.in2(self.conv2(x)).relu()
        x = self.in3(self.conv3(x)).relu()
        x = self.res5(self.res4(self.res3(self.res2(self.res1(x)))))
        x = self.in4(self.deconv1(functional.interpolate(x, scale_factor=2))).relu()
        x = self.in5(self.deconv2(functional.interpolate(x, scale_factor=2))).relu()
        return self.deconv3(x)


def to_tensor(pixels: np.ndarray) -> Tensor:
    return torch.tensor(pixels).permute(2, 0, 1)[None].float().contiguous()


def to_pixels(x: Tensor) -> np.ndarray:
    return x[0].clamp(0, 255).permute(1, 2, 0).to(torch.uint8).cpu().numpy()


@torch.no_grad()
def paint(net: Johnson, pixels: np.ndarray) -> np.ndarray:
    return to_pixels(net(to_tensor(pixels).to(next(net.parameters()).device)))
