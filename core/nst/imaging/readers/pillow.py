"""BMP, animated PNG and animated AVIF, and pictures that are already open in Pillow."""

import io
from typing import Any

import numpy as np
import pyvips
from PIL import AvifImagePlugin, BmpImagePlugin, ExifTags, Image, ImageSequence, PngImagePlugin

from nst.imaging.colour import device_to_srgb
from nst.imaging.picture import Frame, Metadata, Picture, check_pixels
from nst.imaging.pixels import to_array, to_vips
from nst.imaging.readers.frames import tagged, upright

# Opened by class, so that our pixel limit applies and not Pillow's lower one.
FILES: dict[str, Any] = {
    "bmp": BmpImagePlugin.BmpImageFile,
    "apng": PngImagePlugin.PngImageFile,
    "avis": AvifImagePlugin.AvifImageFile,
}


def read(data: bytes, kind: str) -> Picture:
    file = FILES[kind](io.BytesIO(data))
    check_pixels(file.width * file.height * getattr(file, "n_frames", 1))
    frames, delays = [], []
    for image in ImageSequence.Iterator(file):
        frames.append(frame_of(image))
        delays.append(round(image.info.get("duration", 0)))
    poster = int(file.info.get("default_image", False))  # Shown only where APNG is unknown.
    return Picture(
        frames[poster:],
        metadata_of(file.info),
        delays=tuple(delays[poster:]),
        plays=file.info.get("loop", 0),
    )


def metadata_of(info: dict[str, Any]) -> Metadata:
    exif, dpi = info.get("exif"), info.get("dpi")
    return Metadata(
        exif=exif and exif.removeprefix(b"Exif\0\0"),
        xmp=info.get("xmp"),
        dpi=dpi if dpi and min(dpi) > 0 else None,
    )


def frame_of(image: Image.Image) -> Frame:
    """The current frame, upright."""
    image.load()
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK":
        inks = to_vips(np.asarray(image)).copy(interpretation="cmyk")
        if profile:
            inks.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        samples, profile = to_array(device_to_srgb(inks)), None
    elif image.mode.startswith("I"):
        samples = np.asarray(image).clip(0, 65535).astype(np.uint16)
    elif image.mode == "F":
        samples = np.asarray(image)
    else:
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        samples = np.asarray(image.convert(mode + "A" * image.has_transparency_data))
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return tagged(upright(np.atleast_3d(samples), orientation), profile)
