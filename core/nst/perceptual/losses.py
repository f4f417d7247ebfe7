"""Gram matrices and content losses on N×C×H×W feature maps."""

from typing import Any

import torch
from torch import Tensor

# Luminance, red against green, and yellow against blue.
OPPONENT_AXES = ((0.299, 0.587, 0.114), (0.7, -0.7, 0), (0.4, 0.4, -0.8))
LIKENESS_FLOOR = 0.1


def points(features: Tensor) -> Tensor:
    """N×M×C: one row for each position."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


class _Gram(torch.autograd.Function):
    """Symmetry halves the work of the backward pass."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        ctx.save_for_backward(rows)
        return rows.mT @ rows / rows.shape[-2]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        rows: Tensor = ctx.saved_tensors[0]
        return rows @ ((gradients[0] + gradients[0].mT) / rows.shape[-2])


def gram(rows: Tensor) -> Tensor:
    """FᵀF / M for …×M×C."""
    matrix: Tensor = _Gram.apply(rows)
    return matrix


def decorrelation(features: Tensor, target: Tensor) -> Tensor:
    """1 − the correlation of two batches, with each channel's mean removed."""
    clouds = (points(each).flatten(0, 1).float() for each in (features, target))
    ours, theirs = (rows - rows.mean(0) for rows in clouds)
    return (
        1 - (ours * theirs).mean() / (ours.square().mean() * theirs.square().mean() + 1e-9).sqrt()
    )


def opponent(pictures: Tensor) -> Tensor:
    return (pictures.permute(0, 2, 3, 1) @ pictures.new_tensor(OPPONENT_AXES).T).permute(0, 3, 1, 2)


def straying(features: Tensor, target: Tensor) -> Tensor:
    """Minus the logarithm of the correlation, which pulls hardest on what strays most."""
    return -((1 - decorrelation(features, target)).relu() + LIKENESS_FLOOR).log()


def out_of_range(pictures: Tensor) -> Tensor:
    """How far values stray outside 0..1."""
    return (pictures - pictures.clamp(0, 1)).square().mean()


def total_variation(pictures: Tensor) -> Tensor:
    """The squared differences of neighbours, across and down, for each value."""
    squares = pictures.diff(dim=2).square().sum() + pictures.diff(dim=3).square().sum()
    return squares / pictures.numel()
