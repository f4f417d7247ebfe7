"""HEIC, through pillow-heif."""

import io
from typing import Any

import numpy as np
import pillow_heif

from nst.imaging.picture import Frame, Picture, check_pixels
from nst.imaging.readers.frames import full_range, tagged
from nst.imaging.readers.pillow import metadata_of
from nst.imaging.signals import apply_cicp


def read(data: bytes, kind: str) -> Picture:
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_pixels(sum(image.size[0] * image.size[1] for image in file))
    images = sorted(file, key=lambda image: not image.info["primary"])
    return Picture(
        [_frame(each) for each in images], metadata_of(file.info), file.info["bit_depth"]
    )


def _frame(image: Any) -> Frame:
    """libheif has already turned it upright."""
    samples = full_range(np.atleast_3d(np.array(image)), image.info["bit_depth"])
    frame = tagged(samples, image.info.get("icc_profile"))
    if codes := image.info.get("nclx_profile"):
        return apply_cicp(frame, codes["color_primaries"], codes["transfer_characteristics"])
    return frame
