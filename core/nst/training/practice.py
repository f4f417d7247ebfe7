"""Crops to practise on. Each serves several times, since VGG's view of it is dear."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from nst.imaging.pixels import Pixels

# Until the first of these numbers is kept, each exercise is new.
FEWEST, MOST = 16, 800
CHOICES = 4


@dataclass
class Exercise:
    """N×side×side×3 crops that stand for one picture, and the features that must survive."""

    crops: Pixels
    features: Tensor
    served: int = 0


class Practice:
    """Hands out each exercise `uses` times on average, to any thread."""

    def __init__(self, make: Callable[[np.random.Generator], Exercise], uses: float) -> None:
        self._make, self._uses = make, uses
        self._kept: deque[Exercise] = deque(maxlen=MOST)

    def draw(self, random: np.random.Generator) -> Exercise:
        if len(self._kept) < FEWEST or random.random() < 1 / self._uses:
            self._kept.append(exercise := self._make(random))
        else:  # The least used of a few, or the first ones would serve far more than the rest.
            choices = (self._kept[at] for at in random.integers(len(self._kept), size=CHOICES))
            exercise = min(choices, key=lambda each: each.served)
        exercise.served += 1
        return exercise
