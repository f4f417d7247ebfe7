"""Learning several styles at once: each is a common parent plus differences of its own.

Most of what a style has to learn, such as finding edges and faces, is the same for all. The
parent learns that from every step.
"""

import hashlib
from collections.abc import Collection, Mapping

import numpy as np
import torch
from torch import Tensor

from nst.training.loop import Lesson, Tensors

PARENT = "parent"
# The parent moves at every step, so it moves by less. Its tensors are stored divided by this.
PARENT_PACE = 0.5


class Family:
    """A lesson made of lessons that take turns. The parent begins as the mean of their weights.

    The tensors named in `common` are the parent's alone, and so the same in every member.
    """

    def __init__(
        self, members: Mapping[str, Lesson], rate: float, common: Collection[str] = ()
    ) -> None:
        self._members, self.rate = members, rate
        first = next(iter(members.values())).state
        self._learned = [key for key, each in first.items() if each.requires_grad]
        parent = {
            key: torch.stack([each.state[key].detach() for each in members.values()]).mean(0)
            for key in self._learned
        }
        self.state = {
            f"{PARENT}/{key}": (mean / PARENT_PACE).requires_grad_() for key, mean in parent.items()
        } | {
            f"{name}/{key}": (member.state[key].detach() - parent[key]).requires_grad_()
            for name, member in members.items()
            for key in self._learned
            if key not in common
        }

    def weights(self, name: str, state: Tensors) -> dict[str, Tensor]:
        return self._members[name].state | {
            key: state.get(f"{name}/{key}", 0) + PARENT_PACE * state[f"{PARENT}/{key}"]
            for key in self._learned
        }

    def fingerprint(self) -> str:
        """Tells this parent from that of any other run."""
        parent = (self.state[f"{PARENT}/{key}"].detach().cpu().numpy() for key in self._learned)
        return hashlib.sha256(b"".join(each.tobytes() for each in parent)).hexdigest()[:16]

    def loss(self, state: Tensors, step: int, random: np.random.Generator) -> Tensor:
        turn, place = divmod(step, len(self._members))
        name = list(self._members)[place]
        return self._members[name].loss(self.weights(name, state), turn, random)
