"""Sharing the cores between files."""

import math
from dataclasses import replace

import pyvips

from nst import Painter, Settings, devices

# With this many files for each place, the last few no longer decide the time.
CROWD = 4


def side_by_side(settings: Settings) -> int:
    """How many files to have under way, so that reading, painting and writing overlap."""
    cores = settings.threads or devices.cores()
    return 1 if cores == 1 else min(cores // 3 + 2, 6)


def limit_codecs(settings: Settings) -> None:
    """libvips has one number of threads for the whole process."""
    pyvips.concurrency_set(settings.threads or devices.cores())


def is_heavy(painter: Painter) -> bool:
    """Whether its files need so much memory that they take turns."""
    return painter.slow or any(style.kind == "checkpoint" for style in painter.styles)


def for_crowd(painter: Painter, files: int) -> Settings:
    """In a crowd each file gets its own few cores, which is faster than all sharing all."""
    settings = painter.settings
    places = side_by_side(settings)
    if is_heavy(painter) or files < CROWD * places:
        return settings
    return replace(settings, threads=math.ceil((settings.threads or devices.cores()) / places))
