"""Colour described by numbers instead of a profile: CICP codes, PNG gamma and linear light."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from nst.imaging.picture import Frame
from nst.imaging.pixels import Samples, from_unit, strips, to_unit, white

Unit = NDArray[Any]

# Codes of ITU-T H.273.
DISPLAY_P3, BT2020, LINEAR, PQ, HLG = 12, 9, 8, 16, 18
TO_SRGB_PRIMARIES = {
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
PAPER_WHITE_NITS = 203
SHOULDER = 0.6


def srgb_to_linear(values: Unit) -> Unit:
    return np.where(values <= 0.04045, values / 12.92, ((values.clip(0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: Unit) -> Unit:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def _pq_to_linear(values: Unit) -> Unit:
    root = values ** (1 / 78.84375)
    nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return np.asarray(nits / PAPER_WHITE_NITS)


def _hlg_to_linear(values: Unit) -> Unit:
    bright = (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(values <= 0.5, values**2 / 3, bright) ** 1.2 * (1000 / PAPER_WHITE_NITS)


def tone_mapped(light: Unit) -> Unit:
    """Roll highlights off toward 1. The brightest channel sets the gain, which keeps the hue."""
    brightest = np.maximum(light.max(2, keepdims=True), SHOULDER)
    excess = (brightest - SHOULDER) / (1 - SHOULDER)
    return np.asarray(light * ((SHOULDER + (1 - SHOULDER) * excess / (1 + excess)) / brightest))


def apply_cicp(frame: Frame, primaries: int, transfer: int) -> Frame:
    """The frame with the colours that its codes mean; HDR becomes ordinary sRGB."""
    curves = {PQ: _pq_to_linear, HLG: _hlg_to_linear, LINEAR: lambda values: values}
    if transfer not in curves:
        if frame.profile or primaries not in TO_SRGB_PRIMARIES:
            return frame
        if primaries == DISPLAY_P3:
            return replace(frame, profile=bytes(pyvips.Image.profile_load("p3")))
    curve = curves.get(transfer, srgb_to_linear)
    return _to_srgb(frame, curve, TO_SRGB_PRIMARIES.get(primaries), hdr=transfer in (PQ, HLG))


def apply_gamma(frame: Frame, gamma: float) -> Frame:
    """Re-encode a PNG that states an unusual gamma. Viewers take one near 1/2.2 to mean sRGB."""
    if frame.profile or gamma <= 0 or abs(gamma * 2.2 - 1) < 0.05:
        return frame
    return _to_srgb(
        frame, lambda values: srgb_to_linear(values ** (1 / (2.2 * gamma))), None, hdr=False
    )


def _to_srgb(
    frame: Frame, curve: Callable[[Unit], Unit], matrix: list[list[float]] | None, *, hdr: bool
) -> Frame:
    dtype = frame.colour.dtype
    table = curve(to_unit(np.arange(white(dtype) + 1, dtype=dtype)))
    result: Samples = np.empty_like(frame.colour)
    for rows in strips(frame.size):
        light = table[frame.colour[rows]]
        if matrix and light.shape[2] == 3:
            light = light @ np.array(matrix, np.float32).T
        result[rows] = from_unit(linear_to_srgb(tone_mapped(light) if hdr else light), dtype)
    return replace(frame, colour=result, profile=None)
