"""Frozen VGG features, with gradients for the picture only."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nst.devices import training_dtype
from nst.networks.winograd import Winograd
from nst.perceptual.vgg_files import layer_keys

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Features = dict[str, Tensor]


def stride(layer: str) -> int:
    """Pixels to a cell of a layer's map."""
    return 1 << int(layer[4]) - 1


def standardised(pictures: Tensor, dtype: torch.dtype) -> Tensor:
    """Pictures in 0..1 as torchvision's networks take them."""
    mean, deviation = (pictures.new_tensor(v)[:, None, None] for v in (MEAN, DEVIATION))
    return ((pictures - mean) / deviation).to(dtype, memory_format=torch.channels_last)


class _Convolution:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight = weight.contiguous(memory_format=torch.channels_last)
        self.bias = bias

    @cached_property
    def forward(self) -> Winograd:
        return Winograd(self.weight, self.bias)

    @cached_property
    def backward(self) -> Winograd:
        return Winograd(self.weight.transpose(0, 1).flip(2, 3))

    def __call__(self, x: Tensor, padding: int = 1) -> Tensor:
        if Winograd.suits(self.weight):
            result: Tensor = _RectifiedWinograd.apply(x, self)
            return result
        return functional.conv2d(x, self.weight, self.bias, padding=padding).relu_()


class _RectifiedWinograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: _Convolution) -> Tensor:
        result = layer.forward(x).relu_()
        ctx.layer = layer
        ctx.save_for_backward(result)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        active = torch.ops.aten.threshold_backward(gradients[0], ctx.saved_tensors[0], 0)
        return ctx.layer.backward(active), None


class Vgg:
    """VGG-16 or VGG-19, by its weights. Maps N×3×H×W pictures in 0..1 to named feature maps.

    Args:
        weights: a torchvision state dict.
        dtype: by default bfloat16 where the hardware has it, which is twice as fast.
        frameless: repeat the picture's edge pixels instead of surrounding it with grey.
    """

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        device: torch.device,
        dtype: torch.dtype | None = None,
        *,
        pooling: str = "max",
        frameless: bool = False,
    ) -> None:
        self.device, self.dtype = device, dtype or training_dtype(device)
        self._pool = functional.max_pool2d if pooling == "max" else functional.avg_pool2d
        self._frameless = frameless
        self._scales: Features = {}
        self.layers = {
            name: _Convolution(
                *(weights[f"{key}.{part}"].to(device, self.dtype) for part in ("weight", "bias"))
            )
            for name, key in layer_keys(weights).items()
        }

    def __call__(
        self, pictures: Tensor, taps: Collection[str], check: Callable[[], None] | None = None
    ) -> Features:
        """The maps named in `taps`.

        `check` is called at each layer, forward and backward, and can raise to stop the work.
        """
        x = standardised(pictures, self.dtype)
        features: Features = {}
        for name, layer in self.layers.items():
            if len(features) == len(set(taps)):
                break
            if name == "relu1_1":
                x = (
                    layer(functional.pad(x, (1,) * 4, "replicate"), 0)
                    if self._frameless
                    else layer(x)
                )
            else:
                x = layer(self._pool(x, 2) if name.endswith("_1") else x)
            if check:
                check()
                if x.requires_grad:
                    x.register_hook(lambda _: check())  # type: ignore[no-untyped-call]
            if name in taps:
                features[name] = x * self._scales[name] if self._scales else x
        return features

    def reach(self, taps: Collection[str]) -> int:
        """How many pixels beyond its own cell a unit of the deepest tap can see."""
        return sum(stride(name) for name in self.layers if name <= max(taps))

    def normalise(self, pictures: Tensor) -> None:
        """Scale each filter to a mean activation of 1 over `pictures`, as the paper does."""
        means = {name: x.mean((0, 2, 3)) for name, x in self(pictures, self.layers).items()}
        # Filters that these few pictures hardly excite would otherwise outshout the rest.
        self._scales = {name: 1 / m.clamp(m.mean() / 4)[:, None, None] for name, m in means.items()}
