"""Two cheap tricks by which a network passes for a painter with other networks."""

from torch import Tensor
from torch.nn import functional

from nst.perceptual.blur import blurred
from nst.perceptual.losses import opponent


def lattice(pictures: Tensor, period: int) -> Tensor:
    """The strength of any pattern that keeps in step with the network's grid."""
    fine = pictures - blurred(pictures, period + 1)
    cell = functional.pixel_unshuffle(fine, period).mean((0, 2, 3))
    return (cell.square().mean() + 1e-7).sqrt()


def confetti(pictures: Tensor) -> Tensor:
    """The strength of specks of colour, in cells of 4 pixels."""
    tints = opponent(pictures)[:, 1:]
    energy = functional.avg_pool2d((tints - blurred(tints, 5)).square().sum(1), 4)
    return (energy + 1e-6).sqrt()
