"""A limit on the finest detail. VGG takes speckle for paint, and people do not."""

import torch
from torch import Tensor

from nst.perceptual.losses import opponent

# The share of grain allowed across, down and chequered. Networks are prone to the last.
ALLOWED_GRAIN = (1, 1, 0.67)


class Grain:
    def __init__(self, crops: Tensor, share: float) -> None:
        self._limit = share * _grain(crops) * crops.new_tensor(ALLOWED_GRAIN)[:, None]

    def excess(self, pictures: Tensor) -> Tensor:
        return (_grain(pictures) / self._limit).log().relu().mean()


def _grain(pictures: Tensor) -> Tensor:
    """The strength of detail two pixels wide: across, down and chequered, in light and colour."""
    x = opponent(pictures)
    across, down = x.diff(n=2, dim=3), x.diff(n=2, dim=2)
    bands = (across, down, across.diff(n=2, dim=2))
    return torch.stack([(band.square().mean((0, 2, 3)) + 1e-6).sqrt() for band in bands])
