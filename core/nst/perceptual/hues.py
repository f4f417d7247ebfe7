"""Where each of a painting's colours belongs in a photo."""

import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.losses import points

# Colours are matched in cells of this many pixels, and compared in cells this much wider again.
CELL, COMPARED = 4, 4
TURNS = 6
RANGE_SHARE = 0.8
# Added to the variances, so that a grey painting's faint tints do not count as hues.
FLOOR = 2e-3


class Hues:
    """The target is the photo with the painting's whole range of colours, seen from afar.

    Asked only for that range, a network would scatter the rare colours as blobs and halos. Asked
    only for the target, it would play safe with dull ones. So it is asked for both.
    """

    def __init__(self, crops: Tensor) -> None:
        self._colours = _colours(crops).cpu()
        variances, axes = torch.linalg.eigh(self._colours.T.cov())
        # Gaps are whitened, or light and shade would outweigh every hue.
        self._whitening = axes / (variances + FLOOR).sqrt()

    def error(self, pictures: Tensor, photos: Tensor) -> Tensor:
        colours = _colours(pictures)
        placed, ranged = (
            (colours - self._transported(each.cpu()).to(colours)) @ self._whitening.to(colours)
            for each in (_colours(photos), colours.detach())
        )
        cells = placed.view(len(pictures), -1, pictures.shape[3] // CELL, 3).permute(0, 3, 1, 2)
        misplaced = functional.avg_pool2d(cells, COMPARED).square().mean()
        return misplaced.add(ranged.square().mean(), alpha=RANGE_SHARE)

    def _transported(self, colours: Tensor) -> Tensor:
        """Pitié et al.'s iterative distribution transfer: match ranks along ever new axes."""
        targets = self._colours[torch.randint(len(self._colours), (len(colours),))]
        for _ in range(TURNS):
            axes = torch.linalg.qr(torch.randn(3, 3))[0]
            ours, theirs = colours @ axes, (targets @ axes).sort(0).values
            colours = torch.empty_like(ours).scatter_(0, ours.argsort(0), theirs) @ axes.T
        return colours


def _colours(pictures: Tensor) -> Tensor:
    return points(functional.avg_pool2d(pictures, CELL)).flatten(0, 1)
