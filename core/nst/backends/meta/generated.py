"""The style file that the meta network makes of a picture. Each is made once, and kept."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from nst import __version__, places, stylefile
from nst.backends.contract import Scene
from nst.backends.style_picture import read_picture
from nst.catalogue import Style
from nst.errors import StyleError
from nst.imaging.pixels import Pixels, with_depth
from nst.imaging.resample import scaled
from nst.progress import Monitor

META_NETWORK = places.WEIGHTS / "meta.safetensors"
# The painting's long side as it is studied, which sets the size of its strokes.
SIZE = 480
# Enlarged beyond this, a painting would teach blur.
MAX_ENLARGEMENT = 1.5
KEPT_FILES = 40
FILLS = 40


def generated(style: Style, monitor: Monitor, size: int = SIZE, threads: int | None = None) -> Path:
    """A feed-forward style file in the cache. PyTorch is needed only if it is not there yet."""
    painting = _counted_part(read_picture(style), size)
    identity = hashlib.sha256(
        painting.tobytes() + repr((painting.shape, _family(), __version__)).encode()
    )
    (folder := places.cache() / "styles").mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{identity.hexdigest()[:32]}.safetensors"
    with FileLock(folder / ".lock"):
        with suppress(StyleError):  # It is missing or damaged.
            stylefile.read_header(path)
            path.touch()
            return path
        from nst.backends.meta.maker import make

        data = make(painting, META_NETWORK, _family(), monitor, threads)
        with (partial := folder / ".part").open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        partial.replace(path)
        for old in sorted(folder.glob("[!.]*"), key=os.path.getmtime)[:-KEPT_FILES]:
            with suppress(OSError):
                old.unlink()
    return path


@cache
def _family() -> str:
    """Networks that one meta network wrote can be averaged."""
    return hashlib.sha256(META_NETWORK.read_bytes()).hexdigest()[:16]


def _counted_part(scene: Scene, size: int) -> Pixels:
    """8 bits, at the size to study. Transparent parts are covered with pieces of the others."""
    factor = min(size / max(scene.size), MAX_ENLARGEMENT)
    if scene.visible is not None:
        solid = scene.visible[..., 0] > scene.visible.max() // 2
        rows, columns = (np.flatnonzero(solid.any(axis)) for axis in (1, 0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        scene = Scene(np.array(scene.pixels[box]), np.array(scene.visible[box]))
    small = scene.resized(scaled(scene.size, factor))
    pixels = np.array(with_depth(small.pixels, np.uint8))
    if small.visible is not None:
        source, shown = pixels.copy(), small.visible[..., 0] > small.visible.max() // 2
        missing = ~shown
        for shift in np.random.default_rng(0).integers(small.size, size=(FILLS, 2)):
            filled = missing & np.roll(shown, shift, (0, 1))
            pixels[filled] = np.roll(source, shift, (0, 1))[filled]
            missing &= ~filled
    return pixels
