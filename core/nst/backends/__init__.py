"""The methods of painting. Adding one touches its own folder and this table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Backend:
    """What a method can do. Its module `nst.backends.NAME.brush` has the function `prepare`.

    Attributes:
        pictures: its styles are pictures, and not style files.
        slow: it takes seconds to minutes, heeds `quality` and shows the picture as it grows.
        regions: it can give each of several styles its own region in one run.
    """

    pictures: bool = False
    slow: bool = False
    regions: bool = False


BACKENDS = {
    "feedforward": Backend(),
    "gated-gan": Backend(),
    "meta": Backend(pictures=True),
    "gatys": Backend(pictures=True, slow=True, regions=True),
}
PICTURE_BACKEND = "meta"  # For a picture as the style, unless the settings ask for another.
