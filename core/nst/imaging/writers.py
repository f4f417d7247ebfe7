"""Encoding pictures."""

import io
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pyvips

from nst.errors import PictureError
from nst.imaging.colour import in_srgb
from nst.imaging.formats import WRITTEN, Format
from nst.imaging.picture import Frame, Metadata, Picture
from nst.imaging.pixels import as_rgb, to_array, to_vips, white, with_depth

MM_AN_INCH = 25.4
DEPTHS = {8: np.uint8, 16: np.uint16}
LOSSY_QUALITY = 90
PAGE_DELAY = 1000
PNG_HEADER_BYTES = 33
JPEG_XMP_BYTES = 59_000  # libvips leaves out a packet that is much longer.
# A painting has little to compress: harder settings take several times as long to save 5%.
ZLIB_LEVEL = 1


def natural_format(kind: str, picture: Picture) -> str:
    """The file's own format where that suits a painting, else one that loses nothing of it."""
    if kind == "gif":
        return "gif" if picture.delays else "png"
    if kind in ("heic", "jxl"):
        first = picture.frames[0]
        if len(picture.frames) > 1 or first.colour.dtype == np.float32:
            return "tiff"
        return "png" if first.alpha is not None or picture.bits > 8 else "jpeg"
    return {"apng": "png", "bmp": "png", "avis": "avif"}.get(kind, kind)


def check_fits(picture: Picture, name: str) -> None:
    """Raise PictureError if the format would lose frames, or cannot hold the size."""
    kind, sizes = WRITTEN[name], {frame.size for frame in picture.frames}
    if len(picture.frames) > 1 and name != "tiff" and not (kind.animation and len(sizes) == 1):
        fitting = "png, webp or gif" if picture.delays else "tiff"
        raise PictureError(
            f"{kind.title} cannot hold its {len(picture.frames)} frames; use {fitting}"
        )
    if max(map(max, sizes)) > kind.max_side:
        raise PictureError(f"{kind.title} holds at most {kind.max_side} pixels a side; use png")


def encode(picture: Picture, name: str, jpeg_quality: int = 95) -> bytes:
    """The bytes of a file in one of the WRITTEN formats."""
    check_fits(picture, name)
    picture = replace(picture, frames=[_fitted(frame, WRITTEN[name]) for frame in picture.frames])
    if name == "tiff":
        return _tiff(picture)
    if len(picture.frames) > 1:
        picture = replace(picture, delays=picture.delays or (PAGE_DELAY,) * len(picture.frames))
        if name in ("png", "avif"):
            return _pillow_animation(picture, name)

    image = _described(_strip(picture), picture.frames[0], picture.metadata, name)
    deep = image.format == "ushort"
    options: dict[str, dict[str, Any]] = {
        "jpeg": {"Q": jpeg_quality, "subsample_mode": "off"},
        "png": {"compression": ZLIB_LEVEL, "filter": "up", "bitdepth": 16 if deep else 8},
        "webp": {"Q": LOSSY_QUALITY, "lossless": picture.lossless, "exact": True, "effort": 2},
        "gif": {"keep_duplicate_frames": True, "effort": 4},
        "avif": {"Q": 80, "compression": "av1", "effort": 1, "subsample_mode": "off"}
        | {"bitdepth": (10 if picture.bits <= 10 else 12) if deep else 8},
    }
    save = getattr(image, f"{'heif' if name == 'avif' else name}save_buffer")
    data = bytes(save(**options[name]))
    return _with_png_texts(data, picture.metadata) if name == "png" else data


def _with_png_texts(data: bytes, metadata: Metadata) -> bytes:
    """libvips puts texts and XMP in Latin-1 chunks, where other programs misread them."""
    xmp = {"XML:com.adobe.xmp": metadata.xmp} if metadata.xmp else {}
    chunks = []
    for keyword, text in (
        {key: text.encode() for key, text in metadata.texts.items()} | xmp
    ).items():
        body = b"iTXt" + keyword.encode() + bytes(5) + text
        chunks.append((len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4))
    return b"".join([data[:PNG_HEADER_BYTES], *chunks, memoryview(data)[PNG_HEADER_BYTES:]])


def _fitted(frame: Frame, kind: Format) -> Frame:
    if (frame.linear and kind.bits < 32) or (frame.profile and not kind.profile):
        frame = in_srgb(frame)
    if frame.alpha is not None and not kind.alpha:
        peak = white(frame.colour.dtype)
        flat = to_vips(frame.joined()).flatten(background=peak, max_alpha=peak)
        frame = replace(frame, colour=to_array(flat), alpha=None)
    if 8 * frame.colour.itemsize > kind.bits:
        depth = DEPTHS[kind.bits]
        alpha = None if frame.alpha is None else with_depth(frame.alpha, depth)
        frame = replace(frame, colour=with_depth(frame.colour, depth), alpha=alpha)
    return frame


def _strip(picture: Picture) -> Any:
    """libvips takes an animation as its frames one above the other."""
    if len(picture.frames) == 1:
        return to_vips(picture.frames[0].joined())
    frames = [frame.with_colour(as_rgb(frame.colour)).joined() for frame in picture.frames]
    image = to_vips(np.concatenate(frames))
    image.set_type(pyvips.GValue.gint_type, "page-height", picture.frames[0].size[0])
    image.set_type(pyvips.GValue.gint_type, "loop", picture.plays)
    image.set_type(pyvips.GValue.array_int_type, "delay", list(picture.delays))
    return image


def _described(image: Any, frame: Frame, metadata: Metadata, name: str) -> Any:
    iptc = metadata.iptc
    if iptc and name == "jpeg":
        iptc = (
            b"Photoshop 3.0\08BIM\x04\x04\0\0"
            + len(iptc).to_bytes(4)
            + iptc
            + b"\0" * (len(iptc) % 2)
        )
    packet = None if name == "png" else metadata.xmp
    if packet and name == "jpeg" and len(packet) > JPEG_XMP_BYTES:
        from nst.imaging import xmp

        packet = xmp.within(packet, JPEG_XMP_BYTES)
    blobs = {
        "icc-profile-data": frame.profile,
        "exif-data": metadata.exif and b"Exif\0\0" + metadata.exif,
        "xmp-data": packet,
        "iptc-data": iptc,
        "jpeg-thumbnail-data": metadata.thumbnail,
    }
    for field, blob in blobs.items():
        if blob:
            image.set_type(pyvips.GValue.blob_type, field, blob)
    if metadata.dpi:
        return image.copy(xres=metadata.dpi[0] / MM_AN_INCH, yres=metadata.dpi[1] / MM_AN_INCH)
    # Setting EXIF has set the resolution, if that states one.
    return image if image.xres != 1 else image.copy(xres=72 / MM_AN_INCH, yres=72 / MM_AN_INCH)


def _tiff(picture: Picture) -> bytes:
    """libvips writes neither EXIF nor pages of different sizes, so tifftools joins the parts."""
    import tifftools

    from nst.imaging import exif

    pages = []
    for frame in picture.frames:
        image = _described(to_vips(frame.joined()), frame, picture.metadata, "tiff")
        predictor = "float" if image.format == "float" else "horizontal"
        page = image.tiffsave_buffer(
            compression="deflate",
            level=ZLIB_LEVEL,
            predictor=predictor,
            resunit="inch",
            bigtiff=frame.colour.nbytes > 2**31,
        )
        pages.append(tifftools.read_tiff(io.BytesIO(page))["ifds"][0])
    if described := exif.parse(picture.metadata.exif or b""):
        pages[0]["tags"] = described["tags"] | pages[0]["tags"]
    tifftools.write_tiff(pages, file := io.BytesIO())
    return file.getvalue()


def _pillow_animation(picture: Picture, name: str) -> bytes:
    from PIL import Image

    frames = (
        with_depth(each.with_colour(as_rgb(each.colour)).joined(), np.uint8)
        for each in picture.frames
    )
    first, *others = map(Image.fromarray, frames)
    metadata = picture.metadata
    options: dict[str, Any] = {
        "icc_profile": picture.frames[0].profile,
        "exif": metadata.exif and b"Exif\0\0" + metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
    }
    first.save(
        file := io.BytesIO(),
        name,
        save_all=True,
        append_images=others,
        duration=list(picture.delays),
        loop=picture.plays,
        quality=LOSSY_QUALITY,
        compress_level=ZLIB_LEVEL,
        **{key: value for key, value in options.items() if value},
    )
    return _with_png_texts(file.getvalue(), metadata) if name == "png" else file.getvalue()
