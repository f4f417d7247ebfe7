"""Arrays as the tensors that are optimised, and back."""

import numpy as np
import torch
from torch import Tensor

from nst.imaging.pixels import Pixels, Samples, Size, from_unit, size_of, to_unit
from nst.imaging.tiles import Box, crop

# VGG halves a picture four times. Narrower ones are mirrored out to this.
MIN_SIDE = 32


def to_canvas(samples: Samples, device: torch.device) -> Tensor:
    """1×C×H×W in 0..1."""
    padded = crop(samples, Box(0, 0, *(max(side, MIN_SIDE) for side in size_of(samples))))
    return torch.from_numpy(to_unit(padded)).permute(2, 0, 1)[None].contiguous().to(device)


def from_canvas(canvas: Tensor, size: Size, dtype: np.dtype[np.generic]) -> Pixels:
    values = canvas[0, :, : size[0], : size[1]].permute(1, 2, 0).contiguous()
    return from_unit(values.cpu().numpy(), dtype)
