"""From the bytes of a photo to the bytes of its painting."""

from dataclasses import dataclass, replace

from nst.imaging import readers, writers
from nst.imaging.metadata import inherited
from nst.imaging.picture import Picture
from nst.imaging.resample import shrink_to
from nst.painter import Painter
from nst.progress import Monitor
from nst.settings import Settings


@dataclass(frozen=True)
class Photo:
    """A decoded file, and the format that its painting will have."""

    picture: Picture
    format: str


def open_photo(data: bytes, settings: Settings) -> Photo:
    """Raises PictureError if the file is not whole, or its painting could not be stored."""
    kind, picture = readers.decode(data)
    picture = replace(
        picture, frames=[shrink_to(each, settings.max_size) for each in picture.frames]
    )
    name = settings.format or writers.natural_format(kind, picture)
    writers.check_fits(picture, name)
    return Photo(picture, name)


def paint_photo(photo: Photo, painter: Painter, monitor: Monitor) -> bytes:
    settings = painter.settings
    choices = {"keep_gps": settings.keep_gps, "keep_previews": settings.keep_previews}
    picture = replace(photo.picture, metadata=inherited(photo.picture.metadata, **choices))
    return writers.encode(
        painter.paint_picture(picture, monitor), photo.format, settings.jpeg_quality
    )
