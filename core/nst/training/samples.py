"""The few free photos that ship with nst."""

from functools import cache

from nst import places
from nst.imaging import readers
from nst.imaging.pixels import Pixels, as_rgb


@cache
def sample_photos() -> list[Pixels]:
    return [
        as_rgb(readers.read(path).frames[0].colour) for path in sorted(places.PHOTOS.glob("*.jpg"))
    ]
