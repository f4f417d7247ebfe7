"""Arrays as the tensors that are optimised, and back."""

import numpy as np
import torch
from torch import Tensor

from nst.imaging.pixels import Pixels, Samples, from_unit, size_of, to_unit
from nst.imaging.tiles import Box, crop

# VGG halves a picture four times. Narrower ones are mirrored out to this.
MIN_SIDE = 32


def to_canvas(samples: Samples, device: torch.device, margin: int = 0) -> Tensor:
    """1×C×H×W in 0..1, with a mirrored margin."""
    box = Box(0, 0, *(max(side, MIN_SIDE) for side in size_of(samples)))
    padded = crop(samples, box.grown(margin))
    return torch.from_numpy(to_unit(padded)).permute(2, 0, 1)[None].contiguous().to(device)


def from_canvas(canvas: Tensor, dtype: np.dtype[np.generic]) -> Pixels:
    values = canvas[0].permute(1, 2, 0).contiguous()
    return from_unit(values.cpu().numpy(), dtype)
