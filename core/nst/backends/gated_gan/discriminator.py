"""The patch discriminator and style classifier, as small heads on frozen networks' features.

Those already tell paint from photographs, so the heads are useful within a hundred steps.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from threading import Lock

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from nst.backends.gated_gan.collection import Collection
from nst.backends.gated_gan.survey import TRAITS
from nst.perceptual.vgg import Features

# Each map's share of the verdict, and the spots that it judges. A deep map has few cells.
HEADS = {
    "pixels": (0.07, 768),
    "relu1_2": (0.06, 768),
    "relu2_2": (0.09, 768),
    "relu3_2": (0.12, 768),
    "relu4_2": (0.13, 512),
    "layer2": (0.13, 512),
    "layer3": (0.21, 256),
    "layer4": (0.19, 96),
}
WIDTH, RATE = 160, 2e-3
# A head learns from this many of the newest spots, and as many from the pool of earlier ones.
LESSON_SPOTS, POOL = 128, 12
CLASS_SPOTS, CLASS_LEARNING, CLASS_WEIGHT = 32, 0.3, 0.25
# Beyond this cross-entropy a spot is let be, or greens would vanish from a collection with few.
HOPELESS = 1.2
# The few traits would be lost among hundreds of features.
PLACE_GAIN = 2


class _Head(nn.Module):
    """Gives each row a real-or-fake score and a class logit for each collection."""

    mean: Tensor
    spread: Tensor

    def __init__(self, real: Tensor, collections: int) -> None:
        super().__init__()
        self.register_buffer("mean", real.mean(0))
        self.register_buffer("spread", real.std(0) + real.std(0).mean() / 2 + 1e-4)
        self.first = spectral_norm(nn.Linear(real.shape[1] + TRAITS, WIDTH))
        self.second = spectral_norm(nn.Linear(WIDTH, WIDTH))
        self.last = nn.Linear(WIDTH, 2 * collections)

    def forward(self, rows: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        x = torch.cat([(rows - self.mean) / self.spread, PLACE_GAIN * places], 1)
        for layer in (self.first, self.second):
            x = functional.leaky_relu(layer(x), 0.2)
        # A copy, since the other lane may change the weights before this one's backward pass.
        return functional.linear(x, self.last.weight.clone(), self.last.bias).chunk(2, 1)


class Discriminator:
    def __init__(self, collections: Sequence[Collection]) -> None:
        self._collections = collections
        real = self._classes(1024)
        self._heads = nn.ModuleDict({name: _Head(real[name], len(collections)) for name in HEADS})
        self._heads.to(real["traits"].device)
        self._optimisers = {
            name: torch.optim.Adam(head.parameters(), RATE, (0.5, 0.99), fused=True)
            for name, head in self._heads.items()
        }
        self._locks = {name: Lock() for name in HEADS}
        self._pools: dict[object, deque[tuple[Tensor, ...]]] = defaultdict(
            lambda: deque(maxlen=POOL)
        )
        self.state = self._heads.state_dict(prefix="discriminator.")

    def error(self, index: int, fake: Features, real: Features, places: Tensor) -> Tensor:
        """Learn from these rows, then say how unlike collection `index` the fake ones are."""
        classes, errors = self._classes(CLASS_SPOTS), []
        for name, (share, count) in HEADS.items():
            rows, head = fake[name][:count], self._heads[name]
            newest = tuple(
                x[: min(count, LESSON_SPOTS)] for x in (rows.detach(), real[name], places)
            )
            with self._locks[name]:
                self._learn(name, index, newest, classes[name])
                scores, logits = head.requires_grad_(False)(rows, places[:count])
            shortfall = (1 - scores[:, index]).relu().square().mean()
            confusion = (-logits.log_softmax(1)[:, index]).clamp(max=HOPELESS).mean()
            errors.append(share * (shortfall + CLASS_WEIGHT * confusion))
        return torch.stack(errors).sum()

    def _learn(self, name: str, index: int, newest: tuple[Tensor, ...], classes: Tensor) -> None:
        (pool := self._pools[name, index]).append(newest)
        earlier = [torch.cat(each) for each in zip(*pool, strict=True)]
        chosen = torch.randint(len(earlier[0]), (LESSON_SPOTS,), device=classes.device)
        fake, real, places = (
            torch.cat([new, old[chosen]]) for new, old in zip(newest, earlier, strict=True)
        )
        # The classifier gets random places, and so learns to do without them.
        anywhere = torch.randn(len(classes), TRAITS, device=classes.device)
        scores, logits = self._heads[name].requires_grad_()(
            torch.cat([fake, real, classes]), torch.cat([places, places, anywhere])
        )
        faked, true = scores[: -len(classes), index].chunk(2)
        labels = torch.arange(len(classes), device=classes.device) // CLASS_SPOTS
        confusion = functional.cross_entropy(logits[-len(classes) :], labels)
        self._optimisers[name].zero_grad()
        (faked.square().mean() + (true - 1).square().mean() + CLASS_LEARNING * confusion).backward()
        self._optimisers[name].step()

    def _classes(self, count: int) -> Features:
        """That many real rows from each collection, one collection after another."""
        samples = [each.sample(count) for each in self._collections]
        return {name: torch.cat([each[name] for each in samples]) for name in samples[0]}
