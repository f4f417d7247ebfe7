"""JPEG, PNG, GIF, WebP, TIFF and still AVIF, through libvips."""

import io
import re
import struct
from dataclasses import replace
from typing import Any

import pyvips

from nst.imaging.colour import device_to_srgb
from nst.imaging.picture import Frame, Metadata, Picture, check_pixels
from nst.imaging.pixels import to_array
from nst.imaging.readers.frames import full_range, tagged, upright
from nst.imaging.signals import apply_cicp, apply_gamma

LOADERS = {"avif": "heif"}
MM_AN_INCH = 25.4
# By default these refuse a layered TIFF, or a picture of many tiles. `check_pixels` is our limit.
UNLIMITED = ("tiff", "avif", "jpeg")


def read(data: bytes, kind: str) -> Picture:
    def load(**options: int) -> Any:
        loader = getattr(pyvips.Image, f"{LOADERS.get(kind, kind)}load_buffer")
        options |= {"unlimited": True} if kind in UNLIMITED else {}
        return loader(data, access="sequential", fail_on="error", **options)

    exif = None
    if kind == "tiff":
        from nst.imaging.readers import tiff

        pages, exif = tiff.contents(data)
        images = [_without_spare_channels(load(page=each.number), each.extras) for each in pages]
    elif kind == "avif" and (count := _field(load(), "n-pages")) > 1:
        images = [load(page=page) for page in range(count)]
    else:
        images = [load(n=-1) if kind in ("gif", "webp") else load()]
    check_pixels(sum(image.width * image.height for image in images))
    if kind == "gif":
        _check_gif(data)

    first = images[0]
    frames = [_signalled(frame, data, kind) for image in images for frame in _frames(image)]
    metadata = _metadata(first)
    if metadata.texts:
        metadata = replace(metadata, texts=metadata.texts | _png_texts(data))
    return Picture(
        frames,
        replace(metadata, exif=exif or metadata.exif),
        bits=_field(first, "bits-per-sample") or 8,
        delays=tuple(_field(first, "delay") or ()),
        plays=_field(first, "loop") or 0,
        lossless=kind == "webp" and b"VP8 " not in data,
    )


def _field(image: Any, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None


def _frames(image: Any) -> list[Frame]:
    profile, orientation = _field(image, "icc-profile-data"), _field(image, "orientation")
    count, bits = image.height // image.get_page_height(), _field(image, "bits-per-sample") or 8
    if image.interpretation == "cmyk":
        image, profile = device_to_srgb(image), None
    elif image.interpretation in ("lab", "labs", "labq", "xyz"):
        image, profile = image.colourspace("srgb" if bits <= 8 else "rgb16"), None
    elif image.format in ("float", "double"):
        image = image.cast("float")
    elif image.format not in ("uchar", "ushort"):  # Signed or 32-bit counts from an instrument.
        counts = image.copy_memory()
        image = ((counts - counts.min()) * (65535 / max(counts.max() - counts.min(), 1))).cast(
            "ushort"
        )

    samples = to_array(image[:4] if image.bands > 4 else image)
    if _field(image, "vips-loader") == "heifload_buffer":
        samples = full_range(samples, bits)
    pages = samples.reshape(count, -1, *samples.shape[1:])
    frames = [tagged(upright(page, orientation), profile) for page in pages]
    if image.format == "float" and _is_linear(frames[0].profile):
        return [replace(frame, linear=True) for frame in frames]
    return frames


def _is_linear(profile: bytes | None) -> bool:
    """Floating-point files hold linear light, unless a profile gives them a curve."""
    if not profile:
        return True
    grey = pyvips.Image.black(1, 1).new_from_image([128] * 3).copy(interpretation="srgb")
    grey.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return bool(device_to_srgb(grey).avg() > 180)


def _signalled(frame: Frame, data: bytes, kind: str) -> Frame:
    """Obey the colour chunks and boxes that libvips passes over."""
    if kind not in ("png", "avif"):
        return frame
    header = data[: data.find(b"IDAT" if kind == "png" else b"mdat")]
    if codes := re.search(rb"(?s)\0\0\0\x04cICP(.)(.)|colrnclx\0(.)\0(.)", header):
        return apply_cicp(frame, *(code[0] for code in codes.groups() if code))
    if b"\0\0\0\x01sRGB" not in header and (
        gamma := re.search(rb"(?s)\0\0\0\x04gAMA(....)", header)
    ):
        return apply_gamma(frame, int.from_bytes(gamma[1]) / 100_000)
    return frame


def _without_spare_channels(image: Any, extras: list[bool]) -> Any:
    colours = image.bands - len(extras)
    if not extras or colours < 1:
        return image
    if not any(extras):
        return image[:colours]
    return image[:colours].bandjoin(image[colours + extras.index(True)])


def _check_gif(data: bytes) -> None:
    """libvips takes an animation that is cut short for a shorter one."""
    if not data.endswith(b"\0;"):
        from PIL import GifImagePlugin

        file = GifImagePlugin.GifImageFile(io.BytesIO(data))
        file.seek(file.n_frames - 1)
        file.load()


def _metadata(image: Any) -> Metadata:
    texts = {
        match[1]: image.get(name)
        for name in image.get_fields()
        if (match := re.fullmatch(r"png-comment-\d+-(.+)", name))
    }
    # ImageMagick and older editors store these blocks in a PNG as a name, a length and hex.
    raw = {
        key.split()[-1].lower(): bytes.fromhex(
            "".join(re.findall(r"\b(?:[0-9a-fA-F]{2})+\b", text.split("\n", 3)[-1]))
        )
        for key, text in texts.items()
        if key.startswith("Raw profile type")
    }
    exif = _field(image, "exif-data") or raw.get("exif") or raw.get("app1")
    dpi = (image.xres * MM_AN_INCH, image.yres * MM_AN_INCH)
    return Metadata(
        exif=exif and exif.removeprefix(b"Exif\0\0"),
        xmp=_field(image, "xmp-data") or raw.get("xmp"),
        iptc=_iim_records(_field(image, "iptc-data") or raw.get("iptc") or b""),
        texts=texts,
        thumbnail=_field(image, "jpeg-thumbnail-data"),
        # libvips gives one pixel a millimetre when a file states nothing.
        dpi=None
        if image.xres == 1
        else dpi[::-1]
        if (_field(image, "orientation") or 1) > 4
        else dpi,
    )


def _png_texts(data: bytes) -> dict[str, str]:
    """Those before the pixels, from Pillow: libvips garbles the Latin-1 of the older chunks."""
    from PIL import PngImagePlugin

    try:
        found = PngImagePlugin.PngImageFile(io.BytesIO(data)).info
    except (ValueError, SyntaxError, OSError):  # Pillow is stricter about chunks that viewers skip.
        return {}
    return {str(key): str(text) for key, text in found.items() if isinstance(text, str)}


def _iim_records(block: bytes) -> bytes | None:
    """In a JPEG they are one of Photoshop's resources, beside its previews."""
    if block.startswith(b"\x1c"):
        return block
    if found := re.search(rb"8BIM\x04\x04", block):
        start = found.end() + (block[found.end()] + 2 & ~1)
        (length,) = struct.unpack_from(">I", block, start)
        return block[start + 4 : start + 4 + length]
    return None
