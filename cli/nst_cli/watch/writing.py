"""Telling whether a file is, or was, only half written."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from nst_cli.pipeline.recipe import digest

HOLE_BYTES, MAX_HOLES = 4096, 256

Stamp = str
Outline = dict[str, Any]


def stamp_of(status: os.stat_result) -> Stamp:
    """Changes whenever the file does."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def has_coarse_clock(status: os.stat_result) -> bool:
    """On memory cards and some shares, two writes a second apart can leave the same stamp."""
    return not status.st_ctime_ns % 10**7


def is_open_for_writing(path: Path) -> bool:
    """Linux tells this of our own local files by refusing a lease. SIGIO must be ignored."""
    if sys.platform != "linux":
        return False
    import fcntl

    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def outline_of(data: bytes, status: os.stat_result) -> Outline:
    """Enough to know later whether the file was then still to be completed."""
    return {
        "inode": status.st_ino,
        "size": len(data),
        "digest": digest(data),
        "holes": _holes(data),
    }


def completes(data: bytes, status: os.stat_result, earlier: Outline) -> bool:
    """Whether the same file has only been added to: at its end, or where it held zeros."""
    if status.st_ino != earlier["inode"] or len(data) < earlier["size"]:
        return False
    old = bytearray(data[: earlier["size"]])
    for start, end in earlier["holes"]:
        old[start:end] = bytes(end - start)
    return bool(digest(old) == earlier["digest"] != digest(data))


def ends_in_a_hole(outline: Outline) -> bool:
    return any(end == outline["size"] >= start + HOLE_BYTES for start, end in outline["holes"])


def _holes(data: bytes) -> list[tuple[int, int]]:
    """Long runs of zeros, and any at the end."""
    step = HOLE_BYTES // 2
    blocks = np.frombuffer(data, np.uint8, len(data) // step * step).reshape(-1, step)
    edges = np.flatnonzero(np.diff(blocks.any(1), prepend=True, append=True)) * step
    holes = []
    for start, end in edges.reshape(-1, 2).tolist():
        before, after = data[max(start - step, 0) : start], data[end : end + step]
        start -= len(before) - len(before.rstrip(b"\0"))
        holes.append((start, end + len(after) - len(after.lstrip(b"\0"))))
    if data.endswith(b"\0"):
        holes.append((len(data.rstrip(b"\0")), len(data)))
    return sorted(set(holes), key=lambda hole: hole[0] - hole[1])[:MAX_HOLES]
