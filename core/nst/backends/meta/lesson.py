"""Teaching the meta network: each step paints two crops in the style of another painting."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.backends.meta import writer
from nst.backends.meta.study import Study
from nst.backends.meta.swatches import as_picture
from nst.backends.meta.variations import SIDE, variation
from nst.backends.meta.writer import GRAPH
from nst.networks.graph import SWATCH_SIDES, Weights
from nst.networks.torch_graph import TorchGraph
from nst.perceptual.losses import opponent
from nst.perceptual.texture import Scrutiny
from nst.perceptual.vgg import Vgg
from nst.training.crops import normalise_together
from nst.training.initial import random_noise, random_weights, rejuvenated
from nst.training.loop import Tensors
from nst.training.painting import Manner
from nst.training.photos import Source, as_tensor, photo_pair
from nst.training.practice import Practice
from nst.training.target import Target, practice_on

MANNER = Manner(shapes=0.26, edges=0.005, calm=0.02, hues=0.2, grain=1.1)
# A painting serves too few steps for critics, and its swatches already keep the surface honest.
SCRUTINY = Scrutiny(slices=0.4, patches=0.06, grain=0.3, own=0.15, far=0.2, lines=48, criticised=())
PHOTO_USES, PAINTING_USES, KEPT_PAINTINGS, USUAL_PAINTINGS = 6, 5, 150, 32
# The network starts by passing this much of each swatch. A style loss alone would not find the way.
FIRST_SHARE, FITTING_STEPS, FITTING_SIDE = 0.5, 80, 80


class MetaLesson:
    """`start` is a transform network, such as the mean of a family."""

    rate = 3e-3

    def __init__(self, paintings: Source, photos: Source, vgg: Vgg, start: Weights) -> None:
        self._paintings, self._vgg = paintings, vgg
        self._photos = practice_on(photos, vgg, PHOTO_USES)
        self._styles = Practice(self._style, PAINTING_USES, KEPT_PAINTINGS)
        random = np.random.default_rng(0)
        usual = [self._study(random) for _ in range(USUAL_PAINTINGS)]
        first = _passing_swatches(rejuvenated(GRAPH, start), usual, photos)
        meta = writer.untrained(first, torch.stack([study.statistics for study in usual]))
        self.state = {
            name: each.to(vgg.device).requires_grad_(not name.startswith("usual."))
            for name, each in meta.items()
        }

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        study, target = self._styles.draw(random)
        return target.error(GRAPH, study.network(state), self._photos.draw(random), step, random)

    def _study(self, random: np.random.Generator) -> Study:
        whole = replace(MANNER, size=SIDE, part=(0, 0, 1, 1))
        return Study.of(variation(self._paintings, random), whole, self._vgg)

    def _style(self, random: np.random.Generator) -> tuple[Study, Target]:
        study = self._study(random)
        return study, Target(study.crops, MANNER, self._vgg, SCRUTINY)


def _passing_swatches(start: Weights, studies: list[Study], photos: Source) -> dict[str, Tensor]:
    """`start`, with the layers that take the swatches fitted to let them through."""
    own = {name: torch.tensor(each) for name, each in start.items()}
    new = {
        n: 0 * w for n, w in random_weights(GRAPH).items() if n in writer.WRITTEN and n not in own
    }
    fitted = {name: each.clone().requires_grad_(each.dim() > 1) for name, each in new.items()}
    optimiser, random = torch.optim.Adam(fitted.values(), 0.02), np.random.default_rng(0)
    for step in range(FITTING_STEPS):
        shown = as_tensor(photo_pair(photos, FITTING_SIDE, random))
        given = {name: studies[step % len(studies)].given[name].cpu() for name in SWATCH_SIDES}
        noise = random_noise(GRAPH, given, shown)
        without, passed = (
            TorchGraph(GRAPH, own | each, torch.float32)(shown, noise, normalise_together)
            for each in (new, fitted)
        )
        wanted = FIRST_SHARE * as_picture(noise[-2] + noise[-1])
        optimiser.zero_grad()
        torch.autograd.backward(functional.l1_loss(opponent(passed - without), wanted))
        optimiser.step()
    return own | {name: each.detach() for name, each in fitted.items()}
