"""Bringing what a decoder returns into the few forms that a Frame takes."""

from dataclasses import replace

import numpy as np
import pyvips

from nst.imaging.colour import device_to_srgb, is_reversible
from nst.imaging.picture import Frame
from nst.imaging.pixels import Samples, to_array, to_vips

PROFILE_SPACES = {1: b"GRAY", 3: b"RGB "}


def upright(samples: Samples, orientation: int) -> Samples:
    """Turn as an EXIF orientation says."""
    if orientation not in range(2, 9):
        return samples
    image = to_vips(samples)
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return to_array(image.autorot())


def tagged(samples: Samples, profile: bytes | None) -> Frame:
    """A frame that keeps an RGB profile. Grey and one-way profiles are converted to sRGB.

    As in viewers, a profile for other channels than the picture's is ignored.
    """
    frame = Frame.split(samples)
    channels = frame.colour.shape[2]
    if not profile or profile[16:20] != PROFILE_SPACES[channels]:
        return frame
    if channels == 3 and is_reversible(profile):
        return replace(frame, profile=profile)
    if samples.dtype == np.float32:
        return frame
    image = to_vips(frame.colour)
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    converted = device_to_srgb(image)
    return frame.with_colour(to_array(converted if channels == 3 else converted[1]))


def full_range(samples: Samples, bits: int) -> Samples:
    """16-bit samples from ones that hold `bits` bits at the top, so that opaque is opaque."""
    return samples | samples >> bits if 8 < bits < 16 else samples
