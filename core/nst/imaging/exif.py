"""EXIF, reduced to the tags that still describe a picture once it is painted."""

import io
import struct
from typing import Any

import tifftools

Directory = dict[str, Any]

EXIF_IFD, GPS_IFD = 34665, 34853
# Name, caption, camera, resolution, software, date, artist, rating, copyright, Windows's fields.
MAIN_TAGS = {
    269,
    270,
    271,
    272,
    282,
    283,
    296,
    305,
    306,
    315,
    18246,
    18249,
    33432,
    *range(40091, 40096),
}
# Pixel layout and sizes, the interoperability directory, the subject's position, and gamma.
STALE_TAGS = {37121, 37122, 40962, 40963, 40965, 37396, 41492, 42240}
MAX_TAG_LENGTH = 60_000  # libvips would drop the whole block for a longer one.
MAKER_NOTE = 37500  # It can hold a preview and a location.


def parse(exif: bytes) -> Directory | None:
    """The first directory; None if the block is damaged beyond reading."""
    try:
        directory: Directory = tifftools.read_tiff(io.BytesIO(exif))["ifds"][0]
    except (tifftools.TifftoolsError, struct.error, LookupError, ValueError):
        return None
    return directory


def describing(directory: Directory, *, keep_gps: bool, keep_previews: bool) -> bytes | None:
    """An EXIF block with no orientation, thumbnail or pixel layout."""

    def kept(tags: dict[int, Any], wanted: set[int]) -> dict[int, Any]:
        return {
            tag: entry
            for tag, entry in tags.items()
            if tag in wanted and "data" in entry and len(entry["data"]) <= MAX_TAG_LENGTH
        }

    tags = kept(directory["tags"], MAIN_TAGS)
    unwanted = STALE_TAGS if keep_previews and keep_gps else STALE_TAGS | {MAKER_NOTE}
    for pointer in (EXIF_IFD, GPS_IFD) if keep_gps else (EXIF_IFD,):
        for inner, *_ in filter(None, directory["tags"].get(pointer, {}).get("ifds", [])[:1]):
            inner_tags = kept(inner["tags"], set(inner["tags"]) - unwanted)
            tags[pointer] = {"datatype": 4, "ifds": [[inner | {"tags": inner_tags}]]}
    if not tags:
        return None
    block = io.BytesIO()
    tifftools.write_tiff([directory | {"tags": tags}], block, bigtiff=False)
    return block.getvalue()
