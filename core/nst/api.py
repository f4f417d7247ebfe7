"""The one call that most programs need."""

import os
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import fields
from threading import Event, Lock
from typing import Any

import numpy as np

from nst import catalogue
from nst.imaging.colour import in_srgb
from nst.imaging.picture import Frame
from nst.imaging.pixels import with_depth
from nst.imaging.sources import load_frame
from nst.painter import Painter
from nst.progress import Monitor, Progress
from nst.settings import Settings, Source

KEPT_PAINTERS = 4

_painters: OrderedDict[str, Painter] = OrderedDict()
_painters_lock = Lock()


def stylize(
    picture: Source,
    style: Source | Settings = None,
    *,
    settings: Settings | None = None,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
    finish: Event | None = None,
    **options: Any,
) -> Any:
    """Paint one picture.

    Args:
        picture: a path, a PIL image, or an H×W or H×W×C array of uint8, uint16 or floats in 0..1.
        style: a name, a file or a picture; a list of them to blend; or the settings.
        progress: called with a `Progress` as the work goes on.
        cancel: set it, from any thread, to make the call raise `Cancelled`.
        finish: set it to make a slow backend return what it has.
        **options: fields of `Settings`, which replace those of `settings`.

    Returns:
        For an array, an array of the same type; otherwise an upright 8-bit PIL image, with the
        picture's RGB profile if it has one. Alpha is unchanged.

    Raises:
        NstError: with a message for the user.
    """
    if isinstance(style, Settings):
        settings = style
    elif style is not None:
        options["style"] = style
    chosen = Settings.from_mapping(vars(settings or Settings()) | options)
    (painter := painter_for(chosen)).refuse_idle_options()
    frame = painter.paint(load_frame(picture), Monitor(progress, cancel, finish))
    if isinstance(picture, np.ndarray):
        result = frame.joined()
        kind = picture.dtype if picture.dtype.kind != "b" else np.float32
        result = result.astype(
            kind, copy=np.may_share_memory(result, picture) or not result.flags.writeable
        )
        return result[..., 0] if picture.ndim == 2 and result.shape[2] == 1 else result
    return _to_image(frame)


def painter_for(settings: Settings) -> Painter:
    """A painter, reused while the settings and the files that they name stay the same."""
    sources = [style.source for style in catalogue.styles_in(settings)] + settings.masks
    if not all(isinstance(each, str | os.PathLike) and os.path.isfile(each) for each in sources):
        return Painter(settings)
    stamps = [(stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in map(os.stat, sources)]
    key = repr((sources, stamps, [getattr(settings, field.name) for field in fields(settings)]))
    with _painters_lock:
        _painters[key] = painter = _painters.pop(key, None) or Painter(settings)
        if len(_painters) > KEPT_PAINTERS:
            _painters.popitem(last=False)
    return painter


def _to_image(frame: Frame) -> Any:
    from PIL import Image

    frame = in_srgb(frame) if frame.linear else frame
    samples = with_depth(frame.joined(), np.uint8)
    image = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    if frame.profile:
        image.info["icc_profile"] = frame.profile
    return image
