"""Teaching the transform network to paint like one or several paintings."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nst.imaging.pixels import Pixels
from nst.networks.graph import NORM_EPSILON, Layer
from nst.networks.torch_graph import TorchGraph
from nst.networks.transform import transform_graph
from nst.perceptual import texture
from nst.perceptual.losses import decorrelation, layout_error, out_of_range
from nst.perceptual.texture import Texture
from nst.perceptual.vgg import Vgg
from nst.training.initial import random_noise, random_weights
from nst.training.photos import Source, photo_pair

GRAPH = transform_graph()
CROP = 128
CONTENT_LAYER = "relu4_2"
RANGE_WEIGHT = 10
# A photo's features cost a sixth of a step, so each crop serves several steps.
USES_A_CROP, KEPT_CROPS = 3, 60
# How quickly the content weight follows the wanted likeness.
CONTROL_GAIN = 0.008


@dataclass(frozen=True)
class Subject:
    """A painting to learn.

    Attributes:
        painting: at the size at which its strokes should appear.
        likeness: the correlation with the photo's VGG features to settle at. The content
            weight is steered to hold it, so one value suits an engraving and a pastel.
        layout: the weight that keeps light and colour where the photo has them.
    """

    painting: Pixels
    likeness: float = 0.5
    layout: float = 0.1


@dataclass(frozen=True)
class _Example:
    photos: Tensor
    window: tuple[slice, ...]
    features: Tensor


class StyleLesson:
    """Subjects take turns. They share the kernels, and each has its own gain and bias in every
    layer: conditional instance normalisation (Dumoulin et al.), extended to the convolutions.
    """

    rate = 4e-3

    def __init__(
        self,
        subjects: Sequence[Subject],
        photos: Source,
        vgg: Vgg,
        start: Mapping[str, Tensor] | None = None,
    ) -> None:
        self._subjects, self._photos, self._vgg = subjects, photos, vgg
        self._textures = [Texture(vgg, _crops(each.painting).to(vgg.device)) for each in subjects]
        self._examples: deque[_Example] = deque(maxlen=KEPT_CROPS)

        weights = dict(start or _untrained())
        for layer in GRAPH.find("conv", "upconv", "norm"):
            for index in range(len(subjects)):
                weights[f"{layer.name}.gain.{index}"] = torch.ones(layer.channels)
                weights[f"{layer.name}.shift.{index}"] = torch.zeros(layer.channels)
        self.state = {
            name: each.to(vgg.device, copy=True).requires_grad_() for name, each in weights.items()
        }
        # A low start makes the network learn strokes first; from a high one it only recolours.
        self.state["content weights"] = torch.full((len(subjects),), 0.5 if start else 0.2)

    def weights(self, index: int = 0) -> dict[str, Tensor]:
        """Plain weights that paint one subject."""
        weights = {}
        for layer in GRAPH.find("conv", "upconv", "norm"):
            weight, bias, gain, shift = (
                self.state[f"{layer.name}.{part}"]
                for part in ("weight", "bias", f"gain.{index}", f"shift.{index}")
            )
            weights[f"{layer.name}.weight"] = weight * (
                gain.view(-1, 1, 1, 1) if layer.kernel else gain
            )
            weights[f"{layer.name}.bias"] = bias + shift
        return weights

    def loss(self, step: int, random: np.random.Generator) -> Tensor:
        index = step % len(self._subjects)
        subject, example = self._subjects[index], self._example(step, random)
        network = TorchGraph(GRAPH, self.weights(index), self._vgg.dtype)
        whole = network(example.photos, random_noise(GRAPH, example.photos), _normalise)
        painted = whole[example.window].float()

        features = self._vgg(painted, (*texture.LAYERS, CONTENT_LAYER))
        content = decorrelation(features[CONTENT_LAYER], example.features)
        weight = self.state["content weights"][index]
        weight.mul_(np.exp(CONTROL_GAIN * (content.item() - 1 + subject.likeness))).clamp_(0.05, 4)
        return (
            self._textures[index].error(painted, features)
            + weight.item() * content
            + subject.layout * layout_error(painted, example.photos[example.window])
            + RANGE_WEIGHT * out_of_range(painted)
        )

    def _example(self, step: int, random: np.random.Generator) -> _Example:
        if len(self._examples) > KEPT_CROPS // 3 and random.integers(USES_A_CROP):
            return self._examples[int(random.integers(len(self._examples)))]
        side = CROP + 2 * GRAPH.border + GRAPH.grid
        photos = photo_pair(self._photos, side, random).to(self._vgg.device)
        # A random offset keeps the network's grid from lining up with VGG's, which breeds lattices.
        top, left = GRAPH.border + random.integers(GRAPH.grid + 1, size=2)
        window = np.s_[:, :, top : top + CROP, left : left + CROP]
        features = self._vgg(photos[window], [CONTENT_LAYER])[CONTENT_LAYER]
        self._examples.append(_Example(photos, window, features))
        return self._examples[-1]


def _normalise(layer: Layer, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    """Instance norm over both crops, as parts of one picture.

    Borders are left out: given the chance, the network steers its statistics through them.
    """
    border = GRAPH.border // int(layer.scale)
    inner = x[:, :, border:-border, border:-border].permute(0, 2, 3, 1).flatten(0, 2).float()
    mean = inner.mean(0)
    scale = gain * ((inner - mean).square().mean(0) + NORM_EPSILON).rsqrt()
    scale, shift = (each.to(x.dtype)[:, None, None] for each in (scale, bias - mean * scale))
    return torch.addcmul(shift, x, scale)


def _untrained() -> dict[str, Tensor]:
    """Random weights that take mid grey to mid grey."""
    weights = random_weights(GRAPH)
    weights["down2.weight"] *= 3
    weights["down2.bias"] -= 0.45 * weights["down2.weight"].sum((1, 2, 3))
    weights["out.bias"] += 0.45
    return weights


def _crops(painting: Pixels) -> Tensor:
    """Crops that cover the painting evenly. A narrow one is mirrored to fill them."""
    missing = [(0, max(CROP - side, 0)) for side in painting.shape[:2]]
    whole = (
        torch.from_numpy(np.pad(painting, [*missing, (0, 0)], "symmetric")).permute(2, 0, 1) / 255
    )
    tops, lefts = (
        np.linspace(0, side - CROP, side // 96 + 1, dtype=int) for side in whole.shape[1:]
    )
    return torch.stack([whole[:, y : y + CROP, x : x + CROP] for y in tops for x in lefts])
