"""Finding the pictures in a folder."""

import os
from collections.abc import Callable, Collection, Iterator
from enum import Enum, auto
from pathlib import Path

from nst.imaging.formats import RAW_SUFFIXES, format_of_suffix, identify

LITTER = frozenset({"thumbs.db", "desktop.ini", "@eadir", "__macosx", "$recycle.bin", "#recycle"})
UNFINISHED = (".part", ".crdownload", ".download", ".tmp", "~")


class Kind(Enum):
    PICTURE = auto()
    RAW = auto()
    OTHER = auto()


def is_litter(name: str) -> bool:
    """Hidden files, and what systems and downloads leave about."""
    name = name.lower()
    return name.startswith(".") or name in LITTER or name.endswith(UNFINISHED)


def kind_of(path: Path, *, named: bool = False) -> Kind:
    """By the extension; by content for a file that has none or that the user named."""
    if path.suffix.lower() in RAW_SUFFIXES:
        return Kind.RAW
    if format_of_suffix(path.suffix):
        return Kind.PICTURE
    if path.suffix[1:].isalpha() and not named:
        return Kind.OTHER
    try:
        with path.open("rb") as file:
            return Kind.PICTURE if identify(file.read(64)) else Kind.OTHER
    except OSError:
        return Kind.PICTURE if named else Kind.OTHER


def walk(
    folder: str, excluded: Collection[str], on_error: Callable[[OSError], None]
) -> Iterator[os.DirEntry[str]]:
    """The ordinary files below a folder, in order. Links are followed, each folder once.

    `excluded` holds the real paths of folders to stay out of.
    """
    seen, waiting = {os.path.realpath(folder)}, [folder]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as listing:
                entries = sorted(
                    (each for each in listing if not is_litter(each.name)), key=lambda e: e.name
                )
        except OSError as error:
            on_error(error)
            continue
        inner = []
        for entry in entries:
            try:
                if entry.is_file():
                    yield entry
                elif entry.is_dir() and (real := os.path.realpath(entry)) not in seen:
                    seen.add(real)
                    if not any(Path(real).is_relative_to(each) for each in excluded):
                        inner.append(entry.path)
            except OSError as error:
                on_error(error)
        waiting += reversed(inner)
