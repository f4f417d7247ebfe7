"""Muon for the inner convolutions and Adam for everything else."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import torch
from torch import Tensor

WARM_UP_STEPS = 30
# The learning rate falls to nothing over this last share of the budget.
FALLING_SHARE = 0.7
MOMENTUM = 0.9
# Kernels that read or write pixels have too few rows or columns to be worth orthogonalising.
MIN_SIDE = 16
# Those kernels, the gains and the biases move the whole picture at once, so they go slower.
ADAM_SHARE = 0.5
# Steps of a fixed length would otherwise inflate the kernels without end.
DECAY = 0.05


class Optimiser(Protocol):
    def __init__(
        self, parameters: Mapping[str, Tensor], rate: float, dtype: torch.dtype
    ) -> None: ...

    def step(self, step: int, used: float) -> None:
        """Apply and clear the gradients, when that share of the budget is used."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: Mapping[str, Any]) -> None: ...


def orthogonalised(matrices: Tensor) -> Tensor:
    """Push every singular value toward 1 by Jordan et al.'s Newton-Schulz iteration."""
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        square = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


class Muon:
    """`torch.optim.Muon` takes no kernels, and needs bfloat16, which most processors lack.

    Parameters whose names agree up to a slash have gradients in the same steps.
    """

    def __init__(self, parameters: Mapping[str, Tensor], rate: float, dtype: torch.dtype) -> None:
        self._rate, self._dtype = rate, dtype
        self._all = list(parameters.values())
        self._groups: dict[tuple[str, torch.Size], list[Tensor]] = {}
        others = []
        for name, each in parameters.items():
            if each.dim() == 4 and min(each.shape[:2]) >= MIN_SIDE:
                self._groups.setdefault((name.rpartition("/")[0], each.shape), []).append(each)
            else:
                others.append(each)
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
        self._momenta = [torch.zeros_like(_stack(group)) for group in self._groups.values()]

    @torch.no_grad()
    def step(self, step: int, used: float) -> None:
        pace = min(1, (step + 1) / WARM_UP_STEPS, (1 - used) / FALLING_SHARE)
        torch.nn.utils.clip_grad_norm_(self._all, 1.0)
        self._adam.param_groups[0]["lr"] = self._rate * pace * ADAM_SHARE
        self._adam.step()
        for group, momentum in zip(self._groups.values(), self._momenta, strict=True):
            if group[0].grad is None:
                continue
            gradient = _stack(each.grad for each in group if each.grad is not None)
            ahead = gradient.lerp_(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
            # This length gives the updates the root mean square of Adam's.
            length = self._rate * pace * 0.2 * max(ahead.shape[1:]) ** 0.5
            for kernel, update in zip(group, orthogonalised(ahead.to(self._dtype)), strict=True):
                kernel.mul_(1 - DECAY * self._rate * pace).sub_(
                    update.view_as(kernel), alpha=length
                )
        for each in self._all:
            each.grad = None

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(saved)


def _stack(kernels: Iterable[Tensor]) -> Tensor:
    return torch.stack([kernel.flatten(1) for kernel in kernels])
