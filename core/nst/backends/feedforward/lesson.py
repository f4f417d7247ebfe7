"""Teaching the transform network to paint like one painting."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nst.imaging.pixels import Pixels
from nst.imaging.resample import resize, scaled
from nst.networks.graph import NORM_EPSILON, Layer
from nst.networks.torch_graph import TorchGraph
from nst.networks.transform import transform_graph
from nst.perceptual import texture
from nst.perceptual.losses import decorrelation, layout_error, out_of_range
from nst.perceptual.texture import Texture, halved
from nst.perceptual.vgg import Features, Vgg
from nst.training.initial import random_noise, random_weights
from nst.training.photos import Source, photo_pair

GRAPH = transform_graph()
# The loss sees a crop, and the network sees this much more of the photo on each side.
CROP, CONTEXT = 128, 24
# Content is a deep correlation, which keeps shapes and does not mind strokes, plus a squared
# error. Without that the network keeps some parts as photographs and gives up others. It is
# taken at half size, so that the finest detail is left to the brush.
SHAPE_LAYER, EDGE_LAYER = "relu4_2", "relu2_2"
RANGE_WEIGHT = 10
# Reproductions often show a strip of frame.
TRIM = 0.015


@dataclass(frozen=True)
class Manner:
    """How to learn a painting.

    Attributes:
        size: the painting's long side, which sets the size of its strokes.
        shapes, edges: the weights of the two content losses.
        layout: the weight that keeps light and colour where the photo has them.
        rarity: colours further than this many deviations from the painting's usual ones are
            toned down. The network would otherwise scatter them as blobs.
    """

    size: int = 768
    shapes: float = 0.3
    edges: float = 0.2
    layout: float = 0.04
    rarity: float = 3.5


class StyleLesson:
    rate = 7e-3

    def __init__(
        self,
        painting: Pixels,
        manner: Manner,
        photos: Source,
        vgg: Vgg,
        start: Mapping[str, Tensor] | None = None,
    ) -> None:
        self._manner, self._photos, self._vgg = manner, photos, vgg
        self._texture = Texture(vgg, painting_crops(painting, manner).to(vgg.device))
        self._energy = 0.0
        self.state = {
            name: each.to(vgg.device, copy=True).requires_grad_()
            for name, each in (start or _untrained()).items()
        }

    def loss(self, step: int, random: np.random.Generator) -> Tensor:
        side = CROP + 2 * CONTEXT + GRAPH.grid
        photos = photo_pair(self._photos, side, random).to(self._vgg.device)
        network = TorchGraph(GRAPH, self.state, self._vgg.dtype)
        whole = network(photos, random_noise(GRAPH, photos), _normalise)
        # A random offset keeps the network's grid from lining up with VGG's, which breeds lattices.
        top, left = CONTEXT + random.integers(GRAPH.grid + 1, size=2)
        window = np.s_[:, :, top : top + CROP, left : left + CROP]
        painted, photos = whole[window].float(), photos[window]

        near = self._vgg(painted, (*texture.LAYERS, SHAPE_LAYER))
        far = self._vgg(halved(painted), texture.FAR_LAYERS)
        shapes = decorrelation(near[SHAPE_LAYER], self._vgg(photos, [SHAPE_LAYER])[SHAPE_LAYER])
        return (
            self._texture.error(painted, photos, near, far)
            + self._manner.shapes * shapes
            + self._manner.edges * self._edge_error(far, halved(photos))
            + self._manner.layout * layout_error(painted, photos)
            + RANGE_WEIGHT * out_of_range(painted)
        )

    def _edge_error(self, features: Features, photos: Tensor) -> Tensor:
        """The squared error, over the running mean square of the photos' features."""
        wanted = self._vgg(photos, [EDGE_LAYER])[EDGE_LAYER].float()
        energy = wanted.square().mean().item()
        self._energy = 0.98 * (self._energy or energy) + 0.02 * energy
        return (features[EDGE_LAYER].float() - wanted).square().mean() / self._energy


def _normalise(layer: Layer, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    """Instance norm over both crops, as parts of one picture.

    Borders are left out: given the chance, the network steers its statistics through them.
    """
    border = CONTEXT // int(layer.scale)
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


def _prepared(painting: Pixels, manner: Manner) -> Tensor:
    """3×H×W in 0..1, from 8 bits. A narrow painting is mirrored out to a crop's size."""
    height, width = painting.shape[:2]
    top, left = int(TRIM * height), int(TRIM * width)
    trimmed = painting[top : height - top, left : width - left]
    small = resize(trimmed, scaled(trimmed.shape[:2], manner.size / max(height, width)))
    missing = [(0, max(CROP - side, 0)) for side in small.shape[:2]]
    colours = torch.from_numpy(np.pad(small, [*missing, (0, 0)], "symmetric")) / 255

    mean = colours.mean((0, 1))
    variances, axes = torch.linalg.eigh(colours.flatten(0, 1).T.cov())
    tints = (colours - mean) @ axes[:, :2]  # The third axis is light and shade.
    distance = (tints / (variances[:2] + 3e-4).sqrt()).norm(dim=2, keepdim=True)
    excess: Tensor = tints * (1 - manner.rarity / distance.clamp(manner.rarity)) @ axes[:, :2].T
    return (colours - excess).clamp(0, 1).permute(2, 0, 1)


def painting_crops(painting: Pixels, manner: Manner) -> Tensor:
    """N×3×CROP×CROP, which cover the painting evenly."""
    whole = _prepared(painting, manner)
    tops, lefts = (
        np.linspace(0, side - CROP, side // 96 + 1, dtype=int) for side in whole.shape[1:]
    )
    return torch.stack([whole[:, y : y + CROP, x : x + CROP] for y in tops for x in lefts])
