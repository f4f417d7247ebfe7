"""Teaching the transform network to paint like one painting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nst.imaging.palette import Palette
from nst.imaging.pixels import Pixels
from nst.imaging.resample import resize, scaled
from nst.networks.graph import PALETTE, Weights
from nst.networks.torch_graph import recoloured
from nst.networks.transform import transform_graph
from nst.perceptual import texture
from nst.perceptual.flatness import Calm
from nst.perceptual.hues import Hues
from nst.perceptual.losses import out_of_range, straying
from nst.perceptual.texture import Texture, halved
from nst.perceptual.vgg import Features, Vgg
from nst.training.crops import CROP, SIDE, middle, paint_middle
from nst.training.initial import rejuvenated, untrained
from nst.training.loop import Tensors
from nst.training.photos import Source, as_tensor, photo_pair
from nst.training.practice import Exercise, Practice

GRAPH = transform_graph()
# Content is a deep correlation, which keeps shapes and does not mind strokes, plus a squared
# error. Without that the network keeps some parts as photographs and gives up others. It is
# mostly taken at half size, so that the finest detail is left to the brush.
SHAPE_LAYER, EDGE_LAYER = "relu4_2", "relu2_2"
# Held to the photo from the start, a network only tints it. So strokes are learned first.
FREE_STEPS = 400
RANGE_WEIGHT = 10
# The least deviation of light that results get. A photo has about 0.22.
MIN_CONTRAST, MAX_STRETCH = 0.19, 2
# Reproductions often show a strip of frame.
TRIM = 0.015


@dataclass(frozen=True)
class Manner:
    """How to learn a painting.

    Attributes:
        size: the painting's long side, which sets the size of its strokes.
        shapes, edges: the weights of the two content losses.
        crisp: take `edges` at full size, for a painting of clean lines and no brushwork.
        calm: the weight that keeps bold marks out of flat areas.
        hues: the weight that lays the painting's colours over the photo's.
        grain: the share of the painting's finest detail that is allowed. Less gives bolder strokes.
        rarity: colours further than this many deviations from the painting's usual ones are
            toned down. The network would otherwise scatter them as blobs.
        part: the left, top, right and bottom of what is learned, as shares of the painting.
    """

    size: int = 640
    shapes: float = 0.25
    edges: float = 0.04
    crisp: bool = False
    calm: float = 0.2
    hues: float = 0.3
    grain: float = 0.8
    rarity: float = 3.5
    part: Sequence[float] = (TRIM, TRIM, 1 - TRIM, 1 - TRIM)


def practice_on(photos: Source, vgg: Vgg, uses: float) -> Practice:
    def make(random: np.random.Generator) -> Exercise:
        crops = photo_pair(photos, SIDE, random)
        seen = middle(as_tensor(crops)).to(vgg.device)
        return Exercise(crops, vgg(seen, [SHAPE_LAYER])[SHAPE_LAYER].half())

    return Practice(make, uses)


class StyleLesson:
    rate = 5e-3

    def __init__(
        self,
        painting: Pixels,
        manner: Manner,
        practice: Practice,
        vgg: Vgg,
        start: Weights | None = None,
    ) -> None:
        self._manner, self._practice, self._vgg = manner, practice, vgg
        crops = painting_crops(painting, manner)
        tones = _with_contrast(crops)
        self._texture, self._hues = Texture(vgg, crops.to(vgg.device), manner.grain), Hues(tones)
        self._palette = Palette.of(tones.permute(0, 2, 3, 1).flatten(0, 1).numpy())
        self._calm, self._energy = Calm(crops), 0.0
        self.state = {
            name: torch.tensor(each, device=vgg.device, requires_grad=True)
            for name, each in (rejuvenated(GRAPH, start) if start else untrained(GRAPH)).items()
        } | {PALETTE: torch.from_numpy(self._palette.rows())}

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        exercise = self._practice.draw(random)
        recolouring = self._palette.map_from(np.concatenate(exercise.crops))
        shown = recoloured(as_tensor(exercise.crops).to(self._vgg.device), recolouring)
        painted = paint_middle(GRAPH, state, shown, self._vgg.dtype, random)
        photos = middle(shown)

        near = self._vgg(painted, (*texture.LAYERS, SHAPE_LAYER))
        far = self._vgg(halved(painted), texture.FAR_LAYERS)
        strayed = straying(near[SHAPE_LAYER], exercise.features)
        compared = (near, photos) if self._manner.crisp else (far, halved(photos))
        return (
            self._texture.error(painted, photos, near, far)
            + self._manner.shapes * min(0.5 + step / FREE_STEPS / 2, 1) * strayed
            + self._manner.edges * self._edge_error(*compared)
            + self._manner.calm * self._calm.error(painted, photos)
            + self._manner.hues * self._hues.error(painted, photos)
            + RANGE_WEIGHT * out_of_range(painted)
        )

    def _edge_error(self, features: Features, photos: Tensor) -> Tensor:
        """The squared error, over the running mean square of the photos' features."""
        wanted = self._vgg(photos, [EDGE_LAYER])[EDGE_LAYER].float()
        energy = wanted.square().mean().item()
        self._energy = 0.98 * (self._energy or energy) + 0.02 * energy
        return (features[EDGE_LAYER].float() - wanted).square().mean() / self._energy


def _with_contrast(crops: Tensor) -> Tensor:
    """A photo squeezed into a pale painting's range of tones would look washed out."""
    light = crops.mean(1, keepdim=True)
    gain = (MIN_CONTRAST / (light.std() + 1e-3)).clamp(1, MAX_STRETCH)
    return (crops + (gain - 1) * (light - light.mean())).clamp(0, 1)


def _prepared(painting: Pixels, manner: Manner) -> Tensor:
    """3×H×W in 0..1, from 8 bits. A narrow painting is mirrored out to a crop's size."""
    height, width = painting.shape[:2]
    left, top, right, bottom = np.multiply(manner.part, (width, height) * 2).round().astype(int)
    trimmed = painting[top:bottom, left:right]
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
