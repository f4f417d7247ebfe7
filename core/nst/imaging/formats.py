"""File formats: how each is recognised, and what each can hold."""

import re
from dataclasses import dataclass

HEADER_BYTES = 1 << 20

# By content, since downloads and exports often carry the wrong extension. The first match wins.
SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "apng": rb"\x89PNG(?:(?!IDAT).)*?\0\0\0\x08acTL",
    "png": rb"\x89PNG",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "avis": rb"....ftypavis",
    "avif": rb"....ftyp(?:....){0,6}?avif",
    "heic": rb"....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
}
SUFFIXES = {
    "jpeg": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "png": (".png", ".apng"),
    "gif": (".gif",),
    "webp": (".webp",),
    "tiff": (".tif", ".tiff"),
    "bmp": (".bmp",),
    "avif": (".avif",),
    "heic": (".heic", ".heif", ".hif"),
    "jxl": (".jxl",),
}
_RAW = (
    ".3fr .ari .arw .cr2 .cr3 .crw .dcr .dng .erf .fff .gpr .iiq .k25 .kdc .mef .mos .mrw .nef "
    ".nrw .orf .ori .pef .raf .raw .rw2 .rwl .sr2 .srf .srw .x3f"
)
RAW_SUFFIXES = frozenset(_RAW.split())
RAW_ADVICE = "it is a camera RAW file; export it as TIFF or JPEG from your photo editor"


@dataclass(frozen=True)
class Format:
    """A format that we write."""

    title: str
    bits: int
    max_side: int
    alpha: bool = True
    animation: bool = True
    profile: bool = True


WRITTEN = {
    "jpeg": Format("JPEG", 8, 65_500, alpha=False, animation=False),
    "png": Format("PNG", 16, 10**7),
    "tiff": Format("TIFF", 32, 10**7, animation=False),
    "webp": Format("WebP", 8, 16_383),
    "gif": Format("GIF", 8, 65_535, profile=False),
    "avif": Format("AVIF", 16, 16_384),
}


def identify(header: bytes) -> str | None:
    """The key in SIGNATURES that the start of a file matches."""
    start = header[:HEADER_BYTES]
    return next(
        (kind for kind, sign in SIGNATURES.items() if re.match(sign, start, re.DOTALL)), None
    )


def format_of_suffix(suffix: str) -> str | None:
    return next((name for name, known in SUFFIXES.items() if suffix.lower() in known), None)
