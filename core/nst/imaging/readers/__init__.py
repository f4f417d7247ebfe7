"""Decoding files, each format by the library that reads it rightly."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pyvips

from nst.errors import PictureError
from nst.imaging.formats import RAW_ADVICE, RAW_SUFFIXES, identify
from nst.imaging.picture import Picture

DAMAGED = "the file is damaged or incomplete"
READERS = {
    "jpeg": "vips",
    "png": "vips",
    "gif": "vips",
    "webp": "vips",
    "tiff": "vips",
    "avif": "vips",
    "apng": "pillow",
    "avis": "pillow",
    "bmp": "pillow",
    "heic": "heic",
    "jxl": "jxl",
}


def decode(data: bytes) -> tuple[str, Picture]:
    """The kind of file and all its pixels. Raises PictureError unless it is whole."""
    kind = identify(data)
    if kind is None:
        raise PictureError("it is not a picture in a known format" if data else "the file is empty")
    try:
        picture: Picture = import_module(f"{__name__}.{READERS[kind]}").read(data, kind)
    except (PictureError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        advice = "run install.sh, or install nst with its `formats` extra"
        raise PictureError(f"{kind.upper()} files need {error.name}: {advice}") from error
    except pyvips.Error as error:  # Its text is the whole process's, and can be another file's.
        raise PictureError(DAMAGED) from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        lines = str(error).strip().splitlines()
        cause = lines[0].strip() if lines else type(error).__name__
        raise PictureError(f"{DAMAGED} ({cause})") from error
    return kind, picture if len(picture.frames) > 1 else replace(picture, delays=())


def read_bytes(path: Path) -> bytes:
    if path.suffix.lower() in RAW_SUFFIXES:
        raise PictureError(RAW_ADVICE)
    try:
        return path.read_bytes()
    except OSError as error:
        raise PictureError(f"it cannot be read ({error.strerror})") from error


def read(path: Path) -> Picture:
    """Raises PictureError, naming the file."""
    try:
        return decode(read_bytes(path))[1]
    except PictureError as error:
        raise PictureError(f"{path}: {error}") from error
