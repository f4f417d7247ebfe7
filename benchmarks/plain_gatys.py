"""The peer: Gatys et al. in plain eager PyTorch, at one scale, from the photo, with L-BFGS."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nst import Monitor
from nst.perceptual import vgg_files
from nst.perceptual.vgg import DEVIATION, MEAN

WIDTHS = (64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512, 512, 512, 0, 512)
STYLE_LAYERS, CONTENT_LAYER = (1, 6, 11, 18, 25), 20  # relu1_1 to relu5_1, and relu4_2.
STYLE_WEIGHT = 20


def to_tensor(pixels: np.ndarray) -> Tensor:
    return (torch.tensor(pixels).permute(2, 0, 1)[None] / 255).contiguous()


class PlainGatys:
    def __init__(self, photo: np.ndarray, painting: np.ndarray, device: str = "cpu") -> None:
        self._vgg, inputs = nn.Sequential(), 3
        for width in WIDTHS:
            layers = (
                [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(True)]
                if width
                else [nn.MaxPool2d(2)]
            )
            self._vgg.extend(layers)
            inputs = width or inputs
        weights = vgg_files.load("vgg16", Monitor())
        self._vgg.load_state_dict(
            {key: weights[f"features.{key}"] for key in self._vgg.state_dict()}
        )
        self._vgg.requires_grad_(False).to(device)
        self._content = self._features(to_tensor(photo).to(device))[0]
        self._grams = self._features(to_tensor(painting).to(device))[1]
        self.picture = to_tensor(photo).to(device).requires_grad_()

    def run(self, iterations: int) -> np.ndarray:
        limits = {
            "max_iter": iterations,
            "max_eval": iterations,
            "tolerance_grad": -1,
            "tolerance_change": -1,
        }
        torch.optim.LBFGS([self.picture], **limits).step(self.evaluate)
        return (
            (self.picture[0].detach().clamp(0, 1) * 255)
            .round()
            .byte()
            .cpu()
            .permute(1, 2, 0)
            .numpy()
        )

    def evaluate(self) -> Tensor:
        self.picture.grad = None
        (loss := self.loss(self.picture)).backward()
        return loss

    def loss(self, picture: Tensor, photo: Tensor | None = None) -> Tensor:
        content, grams = self._features(picture)
        wanted = self._content if photo is None else self._features(photo)[0]
        style = sum(map(functional.mse_loss, grams, self._grams))
        return functional.mse_loss(content, wanted) + STYLE_WEIGHT * style

    def _features(self, picture: Tensor) -> tuple[Tensor, list[Tensor]]:
        mean, deviation = (picture.new_tensor(each)[:, None, None] for each in (MEAN, DEVIATION))
        x = (picture - mean) / deviation
        maps = [(x := layer(x)) for layer in self._vgg]
        rows = [maps[index][0].flatten(1) for index in STYLE_LAYERS]
        return maps[CONTENT_LAYER], [each @ each.T / each.shape[1] for each in rows]
