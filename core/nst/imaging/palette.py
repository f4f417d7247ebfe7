"""A picture's colour mean and covariance, and moving a photo to those of a painting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nst.imaging.pixels import Samples, to_unit, white

# Added to a photo's covariance, so that the faint tints of a grey one are not blown up.
PHOTO_FLOOR = 1e-3
# About this many pixels stand for a large picture.
SAMPLED_PIXELS = 60_000


@dataclass(frozen=True)
class Palette:
    """`spread` is the symmetric square root of the covariance, with white at 1."""

    mean: NDArray[Any]
    spread: NDArray[Any]

    @classmethod
    def of(cls, picture: Samples, weights: Samples | None = None) -> "Palette":
        """Of H×W×3, where each pixel counts by its H×W×1 weight."""
        step = max(int((picture.size / 3 / SAMPLED_PIXELS) ** 0.5), 1)
        planes = np.moveaxis(picture[::step, ::step], 2, 0).astype(float, order="C").reshape(3, -1)
        shares = None if weights is None else to_unit(weights[::step, ::step]).ravel() + 1e-8
        planes -= (mean := np.average(planes, 1, shares))[:, None]
        weighted = planes if shares is None else planes * (shares / shares.mean())
        # A matrix product would wake threads that then spin, and slow the network down.
        covariance = np.einsum("in,jn->ij", weighted, planes) / planes.shape[1]
        peak = white(picture.dtype)
        return cls(mean / peak, _power(covariance / peak**2, 0.5))

    @classmethod
    def mixed(cls, palettes: Sequence["Palette"], shares: Sequence[float]) -> "Palette":
        return cls(
            np.average([each.mean for each in palettes], 0, shares),
            np.average([each.spread for each in palettes], 0, shares),
        )

    @classmethod
    def from_rows(cls, rows: NDArray[Any]) -> "Palette":
        return cls(rows[0].astype(float), rows[1:].astype(float))

    def rows(self) -> NDArray[np.float32]:
        """4×3, as a style file holds it."""
        return np.vstack([self.mean, self.spread], dtype=np.float32)

    def map_from(self, photo: Samples, weights: Samples | None = None) -> NDArray[np.float32]:
        """Σ_style^½ Σ_photo^-½ (x − μ_photo) + μ_style, as a 3×4 matrix on (r, g, b, 1)."""
        own = Palette.of(photo, weights)
        matrix = self.spread @ _power(own.spread @ own.spread + PHOTO_FLOOR * np.eye(3), -0.5)
        return np.column_stack([matrix, self.mean - matrix @ own.mean]).astype(np.float32)


def _power(matrix: NDArray[Any], exponent: float) -> NDArray[Any]:
    values, vectors = np.linalg.eigh(matrix)
    result: NDArray[Any] = vectors * values.clip(1e-12) ** exponent @ vectors.T
    return result
