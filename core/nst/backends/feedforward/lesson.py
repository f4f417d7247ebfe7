"""Teaching the transform network to paint like one painting."""

import numpy as np
import torch
from torch import Tensor

from nst.imaging.pixels import Pixels
from nst.networks.graph import PALETTE, SWATCH_SIDES, Graph, Weights
from nst.perceptual.texture import Scrutiny
from nst.perceptual.vgg import Vgg
from nst.training.initial import rejuvenated
from nst.training.loop import Tensors
from nst.training.painting import Manner, crops_of, prepared
from nst.training.practice import Exercise, Practice
from nst.training.target import Target


class StyleLesson:
    rate = 5e-3

    def __init__(
        self,
        painting: Pixels,
        manner: Manner,
        practice: Practice[Exercise],
        vgg: Vgg,
        graph: Graph,
        start: Weights,
    ) -> None:
        self._graph, self._practice = graph, practice
        self._target = Target(crops_of(prepared(painting, manner)), manner, vgg, Scrutiny())
        self.state = {
            name: torch.tensor(each, device=vgg.device, requires_grad=name not in SWATCH_SIDES)
            for name, each in rejuvenated(graph, start).items()
        } | {PALETTE: torch.from_numpy(self._target.palette.rows())}

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        return self._target.error(self._graph, state, self._practice.draw(random), step, random)
