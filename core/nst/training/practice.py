"""Crops to practise on. Each serves several times, since VGG's view of it is dear."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from nst.imaging.pixels import Pixels

# Until this many are kept, each one is new.
FEWEST = 16
CHOICES = 4

Item = TypeVar("Item")


@dataclass
class Exercise:
    """N×side×side×3 crops that stand for one picture, and the features that must survive."""

    crops: Pixels
    features: Tensor


@dataclass
class _Kept(Generic[Item]):
    item: Item
    served: int = 0


class Practice(Generic[Item]):
    """Hands out each item `uses` times on average, to any thread. It keeps the newest `most`."""

    def __init__(
        self, make: Callable[[np.random.Generator], Item], uses: float, most: int = 800
    ) -> None:
        self._make, self._uses = make, uses
        self._kept: deque[_Kept[Item]] = deque(maxlen=most)

    def draw(self, random: np.random.Generator) -> Item:
        if len(self._kept) < FEWEST or random.random() < 1 / self._uses:
            self._kept.append(kept := _Kept(self._make(random)))
        else:  # The least used of a few, or the first ones would serve far more than the rest.
            choices = (self._kept[at] for at in random.integers(len(self._kept), size=CHOICES))
            kept = min(choices, key=lambda each: each.served)
        kept.served += 1
        return kept.item
