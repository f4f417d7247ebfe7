"""Between GIMP's rasters and the core's frames."""

from dataclasses import replace

import numpy as np

from nst.imaging.colour import in_srgb
from nst.imaging.finish import greyed
from nst.imaging.picture import Frame
from nst.imaging.pixels import Samples, with_depth
from nst.imaging.readers.frames import tagged
from nst_gimp.wire import Raster


def to_samples(raster: Raster) -> Samples:
    flat = np.concatenate([np.frombuffer(strip, raster.sample) for strip in raster.strips])
    return flat.reshape(raster.height, raster.width, raster.channels)


def to_frame(raster: Raster) -> Frame:
    samples = to_samples(raster)
    single = samples.astype(np.float32, copy=False) if samples.dtype.kind == "f" else samples
    return tagged(single, raster.profile or None)


def to_raster(samples: Samples) -> Raster:
    height, width, channels = samples.shape
    shape = Raster(width, height, channels, samples.dtype.name, ())
    tops = shape.strip_tops
    return replace(shape, strips=[samples[top : top + tops.step].tobytes() for top in tops])


def in_place_of(original: Raster, frame: Frame) -> Raster:
    """A painted frame in the original's format, with the original's own alpha."""
    if original.channels < 3:
        frame = frame.with_colour(greyed(frame.colour))
    if original.sample != "float64":
        return to_raster(frame.joined())
    samples = to_samples(original)
    samples[..., : frame.colour.shape[2]] = frame.colour
    return to_raster(samples)


def for_screen(frame: Frame) -> Raster:
    """8-bit sRGB, with alpha if the frame has it."""
    return to_raster(with_depth(in_srgb(frame).joined(), np.uint8))
