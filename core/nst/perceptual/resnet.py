"""Frozen ResNet-18 features: a view of things and scenes, at a seventh of VGG's cost."""

import torch
from torch import Tensor
from torch.nn import functional

from nst.devices import training_dtype
from nst.perceptual import downloads
from nst.perceptual.vgg import Features, standardised
from nst.progress import Monitor

STAGES = ("layer1", "layer2", "layer3", "layer4")
BATCH_NORM_EPSILON = 1e-5


class ResNet:
    """Maps N×3×H×W pictures in 0..1 to each stage's map. It is fetched on first use."""

    def __init__(self, device: torch.device, monitor: Monitor) -> None:
        weights = {
            key: torch.from_numpy(w) for key, w in downloads.read("resnet18", monitor).items()
        }
        self._dtype = training_dtype(device)
        self._layers = {}
        for name in (key.removesuffix(".weight") for key, w in weights.items() if w.dim() == 4):
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            deviation = (weights[f"{norm}.running_var"] + BATCH_NORM_EPSILON).sqrt()
            gain = weights[f"{norm}.weight"] / deviation
            kernel = weights[f"{name}.weight"] * gain[:, None, None, None]
            bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
            self._layers[name] = (
                kernel.to(device, self._dtype, memory_format=torch.channels_last),
                bias.to(device, self._dtype),
            )

    def __call__(self, pictures: Tensor) -> Features:
        x = standardised(pictures, self._dtype)
        x = functional.max_pool2d(self._convolve("conv1", x, 2).relu_(), 3, 2, 1)
        features = {}
        for stage in STAGES:
            for block in (f"{stage}.0", f"{stage}.1"):
                shrinks = f"{block}.downsample.0" in self._layers
                inner = self._convolve(f"{block}.conv1", x, 1 + shrinks).relu_()
                x = self._convolve(f"{block}.downsample.0", x, 2) if shrinks else x
                x = self._convolve(f"{block}.conv2", inner, 1).add_(x).relu_()
            features[stage] = x
        return features

    def _convolve(self, name: str, x: Tensor, stride: int) -> Tensor:
        kernel, bias = self._layers[name]
        return functional.conv2d(x, kernel, bias, stride, kernel.shape[2] // 2)
