"""A picture's colour mean and covariance, and moving a photo to those of a painting."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

# Added to a photo's covariance, so that the faint tints of a grey one are not blown up.
PHOTO_FLOOR = 1e-3


@dataclass(frozen=True)
class Palette:
    mean: Tensor
    covariance: Tensor

    @classmethod
    def of(cls, picture: Tensor, weights: Tensor | None) -> "Palette":
        """Of a 1×3×H×W picture. It is kept on the CPU, where small matrices are cheapest."""
        colours = picture[0].flatten(1).cpu()
        shares = torch.ones(colours.shape[1]) if weights is None else weights.flatten().cpu() + 1e-8
        mean = colours @ (shares := shares / shares.sum())
        centred = colours - mean[:, None]
        return cls(mean, centred * shares @ centred.T)

    @classmethod
    def mixed(cls, palettes: Sequence["Palette"], shares: Sequence[float]) -> "Palette":
        mix = torch.tensor(shares) / sum(shares)
        means, covariances = (
            torch.stack(each, -1)
            for each in zip(*((p.mean, p.covariance) for p in palettes), strict=True)
        )
        return cls(means @ mix, covariances @ mix)

    def imposed_on(self, photo: Tensor, weights: Tensor | None) -> Tensor:
        """Σ_style^½ Σ_photo^-½ (x − μ_photo) + μ_style."""
        own = Palette.of(photo, weights)
        matrix = _power(self.covariance, 0.5) @ _power(
            own.covariance + PHOTO_FLOOR * torch.eye(3), -0.5
        )
        shift = self.mean - matrix @ own.mean
        return (
            (matrix.to(photo) @ photo[0].flatten(1) + shift.to(photo)[:, None])
            .view_as(photo)
            .clamp(0, 1)
        )

    def axes(self) -> Tensor:
        """The directions in which the painting's colours vary, for scaling steps."""
        root = _power(self.covariance + 1e-5 * torch.eye(3), 0.5)
        return root / root.trace()


def _power(matrix: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    result: Tensor = vectors * values.clamp(1e-12) ** exponent @ vectors.T
    return result
