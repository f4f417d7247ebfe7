"""Adding styles to the user's own folder, and taking them out."""

import re
import time
from pathlib import Path

from nst import catalogue, places, stylefile
from nst.backends.meta.generated import generated
from nst.errors import StyleError
from nst.imaging import readers
from nst.painter import Painter
from nst.progress import Monitor
from nst.settings import Settings

MAX_NAME_BYTES = 80


def check_name(name: str, *, overwrite: bool) -> None:
    """Raise StyleError unless a style can be stored under this name on any disk."""
    if not re.fullmatch(r'(?![-. ])[^<>:"/\\|?*]+(?<![. ])', name) or not name.isprintable():
        raise StyleError(f"{name!r} cannot be a style's name. Use letters, digits and hyphens.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise StyleError(f"A style's name has at most {MAX_NAME_BYTES} letters.")
    kinds = {style.kind for style in catalogue.styles() if style.name.lower() == name.lower()}
    if "built-in" in kinds:
        raise StyleError(f"{name} is a built-in style. Choose another name.")
    if _files(name) and not overwrite:
        raise StyleError(f"You have a style named {name}. Choose another name, or --overwrite.")


def add(file: Path, name: str, *, keep_picture: bool, overwrite: bool) -> Path:
    """Copy a file that has been found to work as a style, or the network made of a picture."""
    check_name(name, overwrite=overwrite)
    style = catalogue.from_file(file)
    if style.kind == "picture" and not keep_picture:
        return store(generated(style, Monitor()).read_bytes(), name)
    if style.kind == "picture":
        readers.read(file)
    else:
        Painter(Settings(style=file, device="cpu")).prepare()
    suffixes = {"picture": file.suffix or ".picture", "checkpoint": ".pth"}
    return store(file.read_bytes(), name, suffixes.get(style.kind, stylefile.SUFFIX))


def store(data: bytes, name: str, suffix: str = stylefile.SUFFIX) -> Path:
    """A style that had the name is set aside."""
    path = places.own_styles() / f"{name}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    (partial := path.with_name(f".{name}.part")).write_bytes(data)
    if _files(name):
        remove(name)
    return partial.replace(path)


def remove(name: str) -> Path:
    """Set a style aside, since it may be the only copy of long training. Returns where."""
    if not (files := _files(name)):
        raise StyleError(f"You have no style of your own named {name!r}.")
    folder = places.data() / "removed styles"
    folder.mkdir(exist_ok=True)
    moved = [file.rename(folder / f"{name}-{time.time_ns()}{file.suffix}") for file in files]
    return moved[0]


def _files(name: str) -> list[Path]:
    return [path for path in places.own_styles().glob("[!.]*") if path.stem == name]
