"""What the filter and the worker send each other: JSON and raw samples, never pickles."""

import json
import os
import socket
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

PROTOCOL = 1
MAX_PIXELS = 500_000_000
MAX_HEADER_BYTES, MAX_STRIP_BYTES = 1 << 20, 1 << 26
# Pictures travel in strips of about this size, which keeps every copy small.
STRIP_BYTES = 1 << 21
SAMPLE_BYTES = {"uint8": 1, "uint16": 2, "float32": 4, "float64": 8}


@dataclass(frozen=True)
class Raster:
    """Grey or RGB, with or without alpha, in strips of whole rows.

    Attributes:
        sample: a key of SAMPLE_BYTES.
        profile: ICC; empty for sRGB.
    """

    width: int
    height: int
    channels: int
    sample: str
    strips: Sequence[bytes]
    profile: bytes = b""

    @property
    def row_bytes(self) -> int:
        return self.width * self.channels * SAMPLE_BYTES[self.sample]

    @property
    def strip_tops(self) -> range:
        """The first row of each strip; a multiple of GIMP's tile height where that fits."""
        rows = max(STRIP_BYTES // self.row_bytes, 1)
        tiled = rows + -rows % 128
        return range(0, self.height, tiled if tiled * self.row_bytes <= MAX_STRIP_BYTES else rows)


Rasters = Mapping[str, Raster]


def send(connection: Connection, header: Mapping[str, Any], rasters: Rasters | None = None) -> None:
    rasters = rasters or {}
    shapes = {name: [r.width, r.height, r.channels, r.sample] for name, r in rasters.items()}
    connection.send_bytes(json.dumps({**header, "rasters": shapes}).encode())
    for raster in rasters.values():
        for part in (raster.profile, *raster.strips):
            connection.send_bytes(part)


def receive(connection: Connection) -> tuple[dict[str, Any], dict[str, Raster]]:
    """Raises ValueError for a malformed message, and EOFError or OSError for a broken one."""
    try:
        header = json.loads(connection.recv_bytes(MAX_HEADER_BYTES))
        shapes = header.pop("rasters").items()
        return header, {name: _receive_raster(connection, *shape) for name, shape in shapes}
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("its header cannot be read") from error


def _receive_raster(
    connection: Connection, width: int, height: int, channels: int, sample: str
) -> Raster:
    counts = all(type(each) is int and each > 0 for each in (width, height, channels))
    if not counts or channels > 4 or width * height > MAX_PIXELS:
        raise ValueError("a picture's size is impossible")
    row_bytes = width * channels * SAMPLE_BYTES[sample]
    strips: list[bytes] = []
    raster = Raster(width, height, channels, sample, strips, connection.recv_bytes(MAX_STRIP_BYTES))
    tops = raster.strip_tops
    for top in tops:
        strips.append(connection.recv_bytes(MAX_STRIP_BYTES))
        if len(strips[-1]) != min(tops.step, height - top) * row_bytes:
            raise ValueError("a picture's samples do not fit its size")
    return raster


def meeting_place(state: Path) -> Path:
    """The private folder with the worker's socket, key and log. Homes can span machines."""
    return state / "worker" / socket.gethostname()


def address(place: Path) -> str:
    if sys.platform == "win32":
        return rf"\\.\pipe\nst-{(place / 'key').read_bytes()[:8].hex()}"
    if sys.platform == "linux":  # A socket's path holds about 100 bytes.
        return f"/proc/self/fd/{_descriptor(place, place.stat().st_ino)}/socket"
    return str(place / "socket")


@cache
def _descriptor(folder: Path, inode: int) -> int:
    return os.open(folder, os.O_RDONLY)
