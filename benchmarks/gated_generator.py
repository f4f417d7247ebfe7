"""The peer: Chen et al.'s 64/128/256 Gated-GAN generator with one gate open, in eager PyTorch."""

from torch import Tensor, nn


def normed(convolution: nn.Module, channels: int) -> list[nn.Module]:
    return [convolution, nn.InstanceNorm2d(channels, affine=True)]


def mirrored(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2, bias=False, padding_mode="reflect")


class Block(nn.Sequential):
    def __init__(self, width: int = 256) -> None:
        first, second = (normed(mirrored(width, width, 3), width) for _ in range(2))
        super().__init__(*first, nn.ReLU(True), *second)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def generator() -> nn.Sequential:
    layers = [*normed(mirrored(3, 64, 7), 64), nn.ReLU(True)]
    for width in (128, 256):
        layers += [*normed(nn.Conv2d(width // 2, width, 3, 2, 1, bias=False), width), nn.ReLU(True)]
    layers += [Block() for _ in range(1 + 5)]  # The gate, and the decoder's five.
    for width in (128, 64):
        doubling = nn.ConvTranspose2d(2 * width, width, 3, 2, 1, 1, bias=False)
        layers += [*normed(doubling, width), nn.ReLU(True)]
    return nn.Sequential(*layers, mirrored(64, 3, 7), nn.Tanh())
