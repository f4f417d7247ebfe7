"""Finding styles: built in, the user's own, or any file or picture."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from nst import places, stylefile
from nst.backends import BACKENDS, PICTURE_BACKEND
from nst.errors import StyleError
from nst.imaging.formats import HEADER_BYTES, RAW_SUFFIXES, format_of_suffix, identify
from nst.settings import Settings

MAX_SCALE = 4
KEEP_PICTURE = "Give the painting's file, or add that with `nst styles add --keep-picture`."


@dataclass(frozen=True, eq=False)
class Style:
    """A style, not yet loaded.

    Attributes:
        source: a path, or a picture in memory.
        kind: built-in, own, file (a style file elsewhere), checkpoint or picture.
        family: styles with the same one blend inside their backend; None blends with no other.
        scale: the stroke size that suits it, by which the one in the settings is multiplied.
    """

    name: str
    backend: str
    source: Any
    kind: str
    family: str | None = None
    title: str = ""
    credit: str = ""
    scale: float = 1


def styles() -> list[Style]:
    """The built-in styles, then the user's own. A damaged file is left out."""
    found = []
    for path, kind in places.style_files().values():
        with suppress(StyleError):
            found.append(from_file(path, kind))
    return found


def built_in(backend: str) -> list[Style]:
    """A backend's shipped styles, whatever the user's own are named."""
    found = (from_file(path, "built-in") for path in sorted(places.BUILT_IN_STYLES.glob("[!.]*")))
    return [style for style in found if style.backend == backend]


def find(source: Any, backend: str | None = None) -> Style:
    """The style that a name, a path or a picture stands for. Raises StyleError."""
    named = places.style_files()
    if isinstance(source, Style):
        style = source
    elif isinstance(source, str) and source in named:
        style = from_file(*named[source])
    elif not isinstance(source, str | os.PathLike):
        style = Style("picture", PICTURE_BACKEND, source, "picture", "pictures")
    elif os.path.isfile(path := Path(os.path.expanduser(source))):
        style = from_file(path)
    elif str(source) and os.path.isdir(path):
        raise StyleError(
            f"{source} is a folder. `nst train` makes a style of a folder's paintings."
        )
    else:
        raise StyleError(f"There is no style or file named {str(source)!r}. {suggestion(source)}")
    if style.kind == "picture" and backend and BACKENDS[backend].pictures:
        return replace(style, backend=backend)
    if backend not in (None, style.backend):
        advice = KEEP_PICTURE * BACKENDS[str(backend)].pictures
        advice += "`nst styles add` makes a style file of it." * (style.kind == "picture")
        raise StyleError(
            f"{style.name} is for the {style.backend} backend, not {backend}. {advice}".strip()
        )
    return style


def suggestion(name: object) -> str:
    """A sentence for a name that is no style's."""
    nearest = get_close_matches(str(name).lower(), places.style_files(), n=1)
    return f"Did you mean {nearest[0]}?" if nearest else "`nst styles` lists the names."


def styles_in(settings: Settings) -> list[Style]:
    """Each style that the settings name, with the backend that will paint it."""
    found = [find(each, settings.backend) for each in settings.styles]
    return [
        find(each, settings.picture_backend) if each.kind == "picture" else each for each in found
    ]


def from_file(path: Path, kind: str = "file") -> Style:
    try:
        with path.open("rb") as file:
            start = file.read(HEADER_BYTES)
    except OSError as error:
        raise StyleError(f"{path} cannot be read ({error.strerror}).") from error
    if start[8:9] == b"{":  # Safetensors: a length, then JSON.
        return _described(path, kind, stylefile.read_header(path))
    if identify(start) or format_of_suffix(path.suffix) or path.suffix.lower() in RAW_SUFFIXES:
        return Style(path.stem, PICTURE_BACKEND, path, "picture", "pictures", path.stem)
    return Style(path.stem, "feedforward", path, "checkpoint", title=path.stem)


def _described(path: Path, kind: str, header: dict[str, str]) -> Style:
    if header.get("backend") not in BACKENDS or BACKENDS[header["backend"]].pictures:
        raise StyleError(
            f"{path} needs a backend that this version of nst lacks; upgrade to use it."
        )
    credit = ", ".join(filter(None, (header.get("artist"), header.get("year"))))
    title = header.get("title") or path.stem
    family, scale = header.get("family"), _scale(path, header)
    return Style(path.stem, header["backend"], path, kind, family, title, credit, scale)


def _scale(path: Path, header: dict[str, str]) -> float:
    with suppress(ValueError):
        if 1 <= (scale := float(header.get("scale", 1))) <= MAX_SCALE:
            return scale
    raise StyleError(f"{path} is damaged: its scale is not a number from 1 to {MAX_SCALE}.")
