"""JPEG XL. pillow-jxl gives the profile and metadata but cuts samples to 8 bits, so the pixels
come from imagecodecs, which gives nothing else.
"""

import re

import imagecodecs
import numpy as np
import pillow_jxl

from nst.errors import PictureError
from nst.imaging.picture import Metadata, Picture, check_pixels
from nst.imaging.readers import vips
from nst.imaging.readers.frames import full_range, tagged

ASPECT_RATIOS = (None, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


def read(data: bytes, kind: str) -> Picture:
    check_pixels(_stated_pixels(data))
    is_jpeg, header, coarse, profile, boxes = pillow_jxl.Decoder()(data)
    if is_jpeg:  # A JPEG repacked without loss comes back as that JPEG.
        return vips.read(bytes(coarse), "jpeg")

    samples = imagecodecs.jpegxl_decode(data)
    if samples.size > header.width * header.height * samples.shape[-1] ** (samples.ndim > 2):
        raise PictureError("animated JPEG XL is not supported; export it as WebP, PNG or GIF")
    samples, bits = samples.reshape(header.height, header.width, -1), 8 * samples.itemsize
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32)
    elif bits == 16 and header.mode.startswith("RGB"):
        # The samples count up to the file's own white, which shows beside the 8-bit copy.
        ratio = (int(samples.max()) + 1) / (int(np.frombuffer(coarse, np.uint8).max()) + 1)
        bits = int(np.clip(8 + round(np.log2(ratio)), 9, 16))
        samples = full_range(samples << 16 - bits, bits)

    found = {bytes(box.box_type): bytes(box.data) for box in boxes}
    exif = found.get(b"Exif", b"")
    metadata = Metadata(exif=exif[4 + int.from_bytes(exif[:4]) :] or None, xmp=found.get(b"xml "))
    return Picture([tagged(samples, bytes(profile) if profile else None)], metadata, bits)


def _stated_pixels(data: bytes) -> int:
    """From the size header, which neither library reads without decoding everything."""
    start = re.search(rb"(?s)(?:^|jxlc|jxlp....)\xff\x0a", data)
    stream = int.from_bytes(data[start.end() : start.end() + 10], "little") if start else 0

    def take(count: int) -> int:
        nonlocal stream
        stream, value = divmod(stream, 1 << count)
        return value

    def side(small: int) -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    small = take(1)
    height, ratio = side(small), ASPECT_RATIOS[take(3)]
    return height * (int(height * ratio) if ratio else side(small))
