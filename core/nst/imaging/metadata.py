"""What a painting inherits from the photo's metadata."""

from dataclasses import replace

from nst.imaging.picture import Metadata

PNG_KEYWORDS = ("Title", "Author", "Description", "Copyright", "Creation Time", "Source", "Comment")


def inherited(metadata: Metadata, *, keep_gps: bool, keep_previews: bool) -> Metadata:
    """Descriptions are kept. The location and pictures of the original go, unless asked for."""
    choices = {"keep_gps": keep_gps, "keep_previews": keep_previews}
    kept = replace(
        metadata,
        texts={key: text for key, text in metadata.texts.items() if key in PNG_KEYWORDS},
        thumbnail=metadata.thumbnail if keep_previews else None,
    )
    if metadata.exif:
        from nst.imaging import exif

        directory = exif.parse(metadata.exif)
        kept = replace(kept, exif=exif.describing(directory, **choices) if directory else None)
    if metadata.xmp or metadata.iptc or metadata.texts:
        from nst.imaging import xmp

        packet = xmp.describing(metadata.xmp, metadata.iptc, metadata.texts, **choices)
        kept = replace(kept, xmp=packet)
    return kept
