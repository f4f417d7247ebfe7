"""Neural style transfer: `nst.stylize("photo.jpg", "starry-night", strength=0.8)`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from nst.errors import Cancelled, NstError, PictureError, SettingsError, StyleError
from nst.progress import Monitor, Progress
from nst.settings import Settings

if TYPE_CHECKING:
    from nst.api import stylize
    from nst.catalogue import styles
    from nst.painter import Painter

__version__ = "0.1.0"
__all__ = [
    "Cancelled",
    "Monitor",
    "NstError",
    "Painter",
    "PictureError",
    "Progress",
    "Settings",
    "SettingsError",
    "StyleError",
    "styles",
    "stylize",
]

# Loaded on first use, so that a command's help needs no numerical library.
_HOMES = {"stylize": "nst.api", "styles": "nst.catalogue", "Painter": "nst.painter"}

# PyTorch then puts large tensors in huge pages, which spares most page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# Its threads otherwise spin so long for each other that a busy machine slows them tenfold.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nst' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
