"""A painting's surface without its subject, quilted into squares that tile.

No network trained for an hour can imagine every kind of stroke, but it can lay down real ones.
"""

import torch
from torch import Tensor
from torch.nn import functional

from nst.networks.graph import SWATCH_SIDES
from nst.perceptual.blur import blurred
from nst.perceptual.losses import opponent

# In cells of two pixels.
PATCH, OVERLAP, SEARCH_STEP = 22, 7, 3
# Shapes wider than about this many pixels belong to the subject.
WIDEST = 17
# With the patches in order of how much of the subject they show, the span that each draws on.
SPANS = {"calm.swatch": (0.03, 0.45), "busy.swatch": (0.35, 0.85)}
# The rest are uneven, like a signature or an eye, and would be recognised.
EVEN_SHARE = 0.5
# Contours are toned down to this many times a swatch's usual contrast.
LOUDEST = 2.5
# Brings a swatch to about the strength of the noise maps.
GAIN = 8


def swatches(painting: Tensor) -> dict[str, Tensor]:
    """From 3×H×W in 0..1. The same painting always gives the same swatches."""
    colours = opponent(painting[None, :, : painting.shape[1] & ~1, : painting.shape[2] & ~1])
    half = functional.avg_pool2d(colours, 2)
    broad = blurred(blurred(half, WIDEST // 2 | 1), WIDEST // 4 | 1)
    light = colours[:, :1] - functional.interpolate(broad[:, :1], scale_factor=2, mode="bilinear")
    surface = torch.cat([functional.pixel_unshuffle(light, 2), (half - broad)[:, 1:]], 1)[0]

    def pooled(x: Tensor) -> Tensor:
        return functional.avg_pool2d(x, PATCH, SEARCH_STEP).flatten(1)

    energy = blurred(surface.square().mean(0, keepdim=True), 3)
    subject = (pooled(broad[0] ** 2) - pooled(broad[0]) ** 2).sum(0) + pooled(energy)[0]
    unevenness = (pooled(energy**2) / (pooled(energy) ** 2 + 1e-12))[0]
    corners = torch.cartesian_prod(
        *(torch.arange(0, side - PATCH + 1, SEARCH_STEP) for side in surface.shape[1:])
    )
    order, quilts = subject.argsort(stable=True), {}
    for name, (low, high) in SPANS.items():
        span = order[int(low * len(order)) : int(high * len(order)) + 1]
        even = span[unevenness[span].argsort(stable=True)[: int(EVEN_SHARE * len(span)) + 1]]
        quilts[name] = GAIN * _quilt(surface, corners[even], SWATCH_SIDES[name])
    return quilts


def _quilt(surface: Tensor, corners: Tensor, side: int) -> Tensor:
    """Patches fade into each other so that the contrast stays the same across the joins."""
    count, random = side // (PATCH - OVERLAP) + 1, torch.Generator().manual_seed(side)
    chosen = corners[torch.randint(len(corners), (count**2,), generator=random)].tolist()
    patches = torch.stack([surface[:, y : y + PATCH, x : x + PATCH] for y, x in chosen])
    # Half a turn keeps a stroke's slant, and makes repeats harder to spot.
    patches[::2] = patches[::2, [3, 2, 1, 0, 4, 5]].flip(2, 3)
    limit = LOUDEST * patches.square().mean((2, 3)).median(0).values.sqrt()[:, None, None] + 1e-4

    steps = torch.arange(PATCH)
    ramp = ((torch.minimum(steps, steps.flip(0)) + 0.5) / OVERLAP).clamp(max=1)
    window = torch.outer(ramp, ramp)
    # Jitter keeps the joins from lining up.
    starts = torch.cartesian_prod(*[torch.arange(count) * side // count] * 2)
    starts += torch.randint(OVERLAP // 2, starts.shape, generator=random)
    rows, columns = ((starts[:, axis, None] + steps) % side for axis in (0, 1))
    cells = (rows[:, :, None] * side + columns[:, None]).flatten()
    faded = (limit * (patches / limit).tanh() * window).swapaxes(0, 1).flatten(1)
    total = torch.zeros(len(surface), side**2).index_add_(1, cells, faded)
    weight = torch.zeros(side**2).index_add_(0, cells, window.square().flatten().repeat(count**2))
    return (total / weight.sqrt()).view(-1, side, side)


def as_picture(swatch: Tensor) -> Tensor:
    """N×6×H×W as the N×3×2H×2W of light and tints that it stands for."""
    tints = functional.interpolate(swatch[:, 4:], scale_factor=2, mode="bilinear")
    return torch.cat([functional.pixel_shuffle(swatch[:, :4], 2), tints], 1) / GAIN
