"""Doubling a painting as if a brush were drawn along its strokes. The detail network copies this.

Enlarged faithfully, a network's pixel noise turns into a blocky weave. Smoothing along the strokes
(line integral convolution) removes it, keeps the edges, and combs noise into bristle marks.
"""

import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.blur import gaussian

# Gaussian widths: in pixels of the painting, and then of its double.
SOFTENING = 0.45
SLOPE_WIDTH, FLOW_WIDTH, STROKE_WIDTH, SHARPENING_WIDTH = 0.8, 2.6, 2.0, 1.2
SHARPENING, TAPS = 1.35, 7
# Bristle marks are faint in flat colour, and reach full strength where slopes are this steep.
FAINT_BRISTLES, FULL_BRISTLES, STEEP = 0.006, 0.06, 0.025


def doubled(pictures: Tensor, noise: Tensor) -> Tensor:
    """N×3×H×W to N×3×2H×2W, with N×1×2H×2W of unit noise."""
    large = functional.interpolate(gaussian(pictures, SOFTENING), scale_factor=2, mode="bicubic")
    flow, steepness = _flow(large)
    sharp = large + SHARPENING * (large - gaussian(large, SHARPENING_WIDTH))
    colours, streaks = torch.split(_along(torch.cat([sharp, noise], 1), flow), [3, 1], 1)
    bristles = FAINT_BRISTLES + FULL_BRISTLES * (steepness / STEEP).tanh()
    return colours + bristles * (streaks - gaussian(streaks, SHARPENING_WIDTH))


def _flow(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """From the structure tensor: N×H×W×2 directions of least change, and the slopes' strength."""
    down, across = torch.gradient(gaussian(pictures, SLOPE_WIDTH), dim=(2, 3))
    products = torch.stack([across * across, across * down, down * down], 1).sum(2)
    xx, xy, yy = gaussian(products, FLOW_WIDTH).unbind(1)
    angle = torch.atan2(2 * xy, xx - yy) / 2
    return torch.stack([-angle.sin(), angle.cos()], 3), (xx + yy).sqrt()[:, None]


def _along(x: Tensor, flow: Tensor) -> Tensor:
    identity = torch.eye(2, 3).to(x).expand(len(x), 2, 3)
    grid = functional.affine_grid(identity, list(x.shape), align_corners=False)
    step = flow * STROKE_WIDTH * 2 / x.new_tensor([x.shape[3], x.shape[2]])
    offsets, total = torch.linspace(-1.8, 1.8, TAPS).to(x), torch.zeros_like(x)
    for offset, share in zip(offsets, (-offsets.square() / 2).softmax(0), strict=True):
        total += share * functional.grid_sample(
            x, grid + offset * step, "bilinear", "border", False
        )
    return total
