"""The loss that teaches a transform network to paint like one painting."""

import numpy as np
from torch import Tensor

from nst.networks.graph import Graph
from nst.networks.torch_graph import recoloured
from nst.perceptual import texture
from nst.perceptual.artefacts import lattice
from nst.perceptual.flatness import Calm
from nst.perceptual.hues import Hues
from nst.perceptual.losses import out_of_range, straying
from nst.perceptual.texture import Scrutiny, Texture, halved
from nst.perceptual.vgg import Features, Vgg
from nst.training.crops import GRID, SIDE, middle, paint_middle
from nst.training.loop import Tensors
from nst.training.painting import Manner, palette_of, with_contrast
from nst.training.photos import Source, as_tensor, photo_pair
from nst.training.practice import Exercise, Practice

# Content is a deep correlation, which keeps shapes and does not mind strokes, plus a squared
# error. Without that the network keeps some parts as photographs and gives up others. It is
# mostly taken at half size, so that the finest detail is left to the brush.
SHAPE_LAYER, EDGE_LAYER = "relu4_2", "relu2_2"
# Held to the photo from the start, a network only tints it. So strokes are learned first.
FREE_STEPS = 400
RANGE_WEIGHT, LATTICE_WEIGHT = 10, 6


def practice_on(photos: Source, vgg: Vgg, uses: float) -> Practice[Exercise]:
    def make(random: np.random.Generator) -> Exercise:
        crops = photo_pair(photos, SIDE, random)
        seen = middle(as_tensor(crops)).to(vgg.device)
        return Exercise(crops, vgg(seen, [SHAPE_LAYER])[SHAPE_LAYER].half())

    return Practice(make, uses)


class Target:
    """For N×3×CROP×CROP of a prepared painting."""

    def __init__(self, crops: Tensor, manner: Manner, vgg: Vgg, scrutiny: Scrutiny) -> None:
        self._manner, self._vgg, self.palette = manner, vgg, palette_of(crops)
        self._texture = Texture(vgg, crops.to(vgg.device), manner.grain, scrutiny)
        self._hues, self._calm, self._energy = Hues(with_contrast(crops)), Calm(crops), 0.0

    def error(
        self,
        graph: Graph,
        weights: Tensors,
        exercise: Exercise,
        step: int,
        random: np.random.Generator,
    ) -> Tensor:
        recolouring = self.palette.map_from(np.concatenate(exercise.crops))
        shown = recoloured(as_tensor(exercise.crops).to(self._vgg.device), recolouring)
        painted = paint_middle(graph, weights, shown, self._vgg.dtype, random)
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
            + LATTICE_WEIGHT * lattice(painted, GRID)
            + RANGE_WEIGHT * out_of_range(painted)
        )

    def _edge_error(self, features: Features, photos: Tensor) -> Tensor:
        """The squared error, over the running mean square of the photos' features."""
        wanted = self._vgg(photos, [EDGE_LAYER])[EDGE_LAYER].float()
        energy = wanted.square().mean().item()
        self._energy = 0.98 * (self._energy or energy) + 0.02 * energy
        return (features[EDGE_LAYER].float() - wanted).square().mean() / self._energy
