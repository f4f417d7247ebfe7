"""Keeping a painting's boldest marks out of skies and walls, the cheapest place to put them."""

from torch import Tensor
from torch.nn import functional

from nst.perceptual.blur import blurred
from nst.perceptual.losses import opponent

# A photo counts as half flat where its detail is this strong.
HALF_FLAT = 0.012


def detail(photos: Tensor) -> Tensor:
    """The local strength of fine detail, in cells of 8 pixels."""
    grey = photos.mean(1, keepdim=True)
    return blurred(functional.avg_pool2d((grey - blurred(grey, 5)).abs(), 8), 3)


class Calm:
    """Measured against the painting's own marks, so that one weight suits every painting."""

    def __init__(self, crops: Tensor) -> None:
        self._boldness = _marks(crops).square().mean().item() + 1e-5
        self._roughness = _specks(crops).mean().item() + 1e-5

    def error(self, pictures: Tensor, photos: Tensor) -> Tensor:
        """Added marks, and specks louder than the painting's grain, where the photos are flat."""
        flat = 1 / (1 + (detail(photos) / HALF_FLAT).square())
        marks = (_marks(pictures) - _marks(photos)).square().mean(1, keepdim=True) / self._boldness
        specks = (_specks(pictures) / self._roughness - 1).relu()
        error: Tensor = (flat * functional.avg_pool2d(marks + specks, 2)).mean()
        return error


def _marks(pictures: Tensor) -> Tensor:
    """Light and colour in shapes of about 8 to 40 pixels, which show from afar."""
    small = opponent(functional.avg_pool2d(pictures, 4))
    return small - blurred(small, 9)


def _specks(pictures: Tensor) -> Tensor:
    """The energy of the finest detail, in cells of 4 pixels."""
    grey = pictures.mean(1, keepdim=True)
    return functional.avg_pool2d((grey - blurred(grey, 3)).square(), 4)
