"""A decoded picture."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nst.errors import PictureError
from nst.imaging.pixels import Samples, Size, size_of, to_array, to_vips

MAX_PIXELS = 500_000_000


@dataclass(frozen=True, eq=False)
class Frame:
    """One upright picture, page or frame of an animation.

    Attributes:
        colour: H×W×3, or H×W×1 for grey. Not multiplied by alpha.
        alpha: H×W×1, of the same type.
        profile: the ICC profile of `colour`; None means sRGB.
        linear: `colour` is linear light with sRGB's primaries, and may pass 1.
    """

    colour: Samples
    alpha: Samples | None = None
    profile: bytes | None = None
    linear: bool = False

    @classmethod
    def split(cls, samples: Samples, **encoding: Any) -> "Frame":
        """From grey, grey and alpha, RGB, or RGBA."""
        if samples.shape[2] in (1, 3):
            return cls(samples, **encoding)
        image = to_vips(samples)
        return cls(to_array(image[:-1]), np.ascontiguousarray(samples[..., -1:]), **encoding)

    @property
    def size(self) -> Size:
        return size_of(self.colour)

    def joined(self) -> Samples:
        if self.alpha is None:
            return self.colour
        return to_array(to_vips(self.colour).bandjoin(to_vips(self.alpha)))

    def with_colour(self, colour: Samples) -> "Frame":
        return replace(self, colour=colour)


@dataclass(frozen=True)
class Metadata:
    """As found in the file. `exif` starts at its TIFF header; `iptc` is a list of IIM records."""

    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    texts: dict[str, str] = field(default_factory=dict)
    thumbnail: bytes | None = None
    dpi: tuple[float, float] | None = None


@dataclass(frozen=True)
class Picture:
    """The frames of a file, with all that must be written again beside them.

    Attributes:
        bits: the significant bits of a sample in the file.
        delays: milliseconds that each frame shows; empty unless it is an animation.
        plays: how many times the animation plays; 0 is for ever.
        lossless: a format with both modes used the lossless one.
    """

    frames: list[Frame]
    metadata: Metadata = field(default_factory=Metadata)
    bits: int = 8
    delays: tuple[int, ...] = ()
    plays: int = 0
    lossless: bool = False


def check_pixels(count: int) -> None:
    """Refuse a picture, by its header, that holds too many pixels over all its frames."""
    if count > MAX_PIXELS:
        raise PictureError(
            f"it holds {count / 1e6:,.0f} megapixels; the limit is {MAX_PIXELS // 10**6}"
        )
