"""What identifies a way of painting, from one run and one release to the next."""

import hashlib
import json
import re
from dataclasses import fields
from pathlib import Path

from nst import Painter

# These do not change the picture, or are recorded by their content instead.
UNRECORDED = {"device", "threads", "style", "weight", "mask", "backend"}
MAX_LABEL_BYTES = 80


def digest(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()


def recipe_of(painter: Painter) -> str:
    """Defaults are left out and built-in styles go by name, so a new release changes nothing."""
    settings = painter.settings
    record = {
        field.name: float(value) if type(value) is int else value
        for field in fields(settings)
        if field.name not in UNRECORDED
        and (value := getattr(settings, field.name)) != field.default
    }
    record["styles"] = [
        [
            style.name if style.kind == "built-in" else digest(style.source.read_bytes()),
            round(share, 6),
        ]
        for style, share in zip(painter.styles, settings.shares, strict=True)
    ]
    record["masks"] = [digest(Path(mask).expanduser().read_bytes()) for mask in settings.masks]
    if painter.slow:
        record["backend"] = settings.picture_backend
    return digest(json.dumps(record, sort_keys=True).encode())


def label_of(painter: Painter) -> str:
    """The STYLE in STEM-STYLE.EXT, in characters that any disk allows."""
    label = re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", "+".join(style.name for style in painter.styles))
    return label.encode(errors="replace")[:MAX_LABEL_BYTES].decode(errors="ignore")
