"""Drawn outlines. A discriminator misses them, but cannot tell a network where they belong."""

import torch
from torch import Tensor

from nst.perceptual.blur import gaussian
from nst.perceptual.losses import opponent

# Below the first skew pictures count as painted, and above the second as drawn.
PAINTED, DRAWN = 0.09, 0.16
SLOPE_WIDTH, RIDGE_WIDTH = 1.45, 1.6
# The slopes between which a contour comes to be drawn.
FAINT, CLEAR = 0.011, 0.024


def drawnness(crops: Tensor) -> float:
    """From 0 to 1: how much of the finest detail is dark lines on a light ground."""
    light = opponent(crops)[:, :1]
    fine = light - gaussian(light, 1.5)
    skew = (-(fine**3).mean((1, 2, 3)) / (fine.square().mean((1, 2, 3)) + 1e-5) ** 1.5).mean()
    return ((skew - PAINTED) / (DRAWN - PAINTED)).clamp(0, 1).item()


def contours(photos: Tensor) -> Tensor:
    """N×1×H×W: 1 along the crests of the slopes in light and colour."""
    slopes = torch.gradient(gaussian(opponent((photos + 0.02) ** 0.6), SLOPE_WIDTH), dim=(2, 3))
    steepness: Tensor = torch.cat(slopes, 1).norm(dim=1, keepdim=True)
    crest = steepness / (gaussian(steepness, RIDGE_WIDTH) + 1e-4)
    return ((crest - 1.1) / 0.13).clamp(0, 1) * ((steepness - FAINT) / (CLEAR - FAINT)).clamp(0, 1)


def uninked(pictures: Tensor, photos: Tensor) -> Tensor:
    """How far the finest detail is from ink along the photos' contours, and none elsewhere."""
    light = opponent(pictures)[:, :1]
    flat = gaussian(light.detach(), 1.3)
    gap = light - flat * (1 - contours(photos))
    return (gap - gaussian(gap, 2.5)).square().mean()
