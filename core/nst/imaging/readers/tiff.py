"""What a TIFF's tags say, and libvips passes over."""

import io
from typing import Any, NamedTuple

import tifftools

from nst.errors import PictureError
from nst.imaging.exif import describing
from nst.imaging.formats import RAW_ADVICE

SUBFILE_TYPE, BITS, COMPRESSION, PHOTOMETRIC = 254, 258, 259, 262
SUB_IFDS, EXTRA_SAMPLES, DNG_VERSION = 330, 338, 50706
SENSOR_DATA = (32803, 34892)
THUMBNAIL_OR_MASK = 0b101
UNREAD_COMPRESSIONS = {34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA", 50000: "Zstandard"}
READ_BITS = (1, 2, 4, 8, 16, 32, 64)


class Page(NamedTuple):
    """`extras` says of each channel after the colours whether it is alpha, or a saved selection."""

    number: int
    extras: list[bool]


def contents(data: bytes) -> tuple[list[Page], bytes | None]:
    """The real pages, and the descriptive tags as EXIF."""
    directories = tifftools.read_tiff(io.BytesIO(data))["ifds"]
    tags = directories[0]["tags"]
    inner = [each for chain in tags.get(SUB_IFDS, {}).get("ifds", []) for each in chain]
    sensor = any(_values(each, PHOTOMETRIC)[0] in SENSOR_DATA for each in directories + inner)
    if sensor or DNG_VERSION in tags or data[8:11] == b"CR\x02":
        raise PictureError(RAW_ADVICE)
    kinds = [_values(each, SUBFILE_TYPE)[0] for each in directories]
    numbers = [number for number, kind in enumerate(kinds) if not kind & THUMBNAIL_OR_MASK]
    pages = [_page(number, directories[number]) for number in numbers or [0]]
    return pages, describing(directories[0], keep_gps=True, keep_previews=True)


def _page(number: int, directory: Any) -> Page:
    if name := UNREAD_COMPRESSIONS.get(_values(directory, COMPRESSION)[0]):
        raise PictureError(f"TIFF with {name} compression is not supported; save it with LZW")
    if (bits := _values(directory, BITS)[0] or 1) not in READ_BITS:
        raise PictureError(f"TIFF of {bits} bits is not supported; save it with 16")
    extras = _values(directory, EXTRA_SAMPLES) if EXTRA_SAMPLES in directory["tags"] else []
    return Page(number, list(map(bool, extras)))


def _values(directory: Any, tag: int) -> list[int]:
    return list(map(int, directory["tags"].get(tag, {}).get("data", [0])))
