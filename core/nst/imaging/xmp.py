"""XMP, reduced to the properties that still describe a picture once it is painted."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
XML = "{http://www.w3.org/XML/1998/namespace}"
# Descriptive schemas. The rest hold develop settings, depth maps, gain maps and flight data.
SCHEMAS = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "cc": "http://creativecommons.org/ns#",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "xmpGImg": "http://ns.adobe.com/xap/1.0/g/img/",
    "rdf": RDF[1:-1],
    "x": "adobe:ns:meta/",
}
STALE = (
    "Orientation|Image(Width|Length)|Pixel.Dimension|DocumentAncestors|ICCProfile|ColorMode|format"
)
# Dublin Core properties: their container, IPTC record number and PNG keyword.
CAPTIONS = {
    "title": ("Alt", 5, "Title"),
    "description": ("Alt", 120, "Description"),
    "rights": ("Alt", 116, "Copyright"),
    "creator": ("Seq", 80, "Author"),
    "subject": ("Bag", 25, "Keywords"),
}

for _prefix, _schema in SCHEMAS.items():
    ElementTree.register_namespace(_prefix, _schema)


def describing(
    xmp: bytes | None,
    iptc: bytes | None,
    texts: Mapping[str, str],
    *,
    keep_gps: bool,
    keep_previews: bool,
) -> bytes | None:
    """A packet that also has the captions of `iptc` and `texts`, which few formats can hold."""
    root = _parse(xmp or b"")
    unwanted = STALE + "|GPS.*" * (not keep_gps) + "|Thumbnails" * (not keep_previews)
    _prune(root, re.compile(unwanted))

    for name, (container, record, keyword) in CAPTIONS.items():
        tag = f"{{{SCHEMAS['dc']}}}{name}"
        values = _iptc_values(iptc or b"", record) or ([texts[keyword]] if keyword in texts else [])
        if values and not any(tag == each.tag or tag in each.attrib for each in root.iter()):
            description = SubElement(root, f"{RDF}Description", {f"{RDF}about": ""})
            items = SubElement(SubElement(description, tag), RDF + container)
            language = {f"{XML}lang": "x-default"} if container == "Alt" else {}
            for value in values:
                SubElement(items, f"{RDF}li", language).text = re.sub(r"[\0-\b\v-\x1f]", " ", value)

    return _packet(root) if len(root) else None


def within(xmp: bytes, limit: int) -> bytes:
    """The packet without its longest properties, as far as it takes to fit `limit` bytes."""
    root = _parse(xmp)
    properties = [
        (len(ElementTree.tostring(each, "utf-8")), parent, each)
        for parent in root
        for each in parent
    ]
    properties.sort(key=lambda each: each[0])
    while len(xmp) > limit and properties:
        _, parent, longest = properties.pop()
        parent.remove(longest)
        xmp = _packet(root)
    return xmp


def _packet(root: Element) -> bytes:
    (wrapper := Element(f"{{{SCHEMAS['x']}}}xmpmeta")).append(root)
    body = ElementTree.tostring(wrapper, "unicode")
    opening = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    return f'{opening}{body}<?xpacket end="w"?>'.encode()


def _parse(xmp: bytes) -> Element:
    """The RDF element. A damaged packet counts as empty: it could not be cleared of a location."""
    try:
        return next(ElementTree.fromstring(xmp.strip(b"\0 \r\n")).iter(f"{RDF}RDF"))
    except (ElementTree.ParseError, StopIteration):
        return Element(f"{RDF}RDF")


def _prune(element: Element, unwanted: re.Pattern[str]) -> None:
    def wanted(name: str) -> bool:
        schema, _, local = name.lstrip("{").rpartition("}")
        return (schema in SCHEMAS.values() or name.startswith(XML)) and not unwanted.fullmatch(
            local
        )

    element.attrib = {name: value for name, value in element.attrib.items() if wanted(name)}
    element[:] = [child for child in element if wanted(child.tag)]
    for child in element:
        _prune(child, unwanted)


def _iptc_values(records: bytes, number: int) -> list[str]:
    values, start = [], 0
    while records[start : start + 1] == b"\x1c":
        end = start + 5 + int.from_bytes(records[start + 3 : start + 5])
        if records[start + 1 : start + 3] == bytes([2, number]):
            values.append(records[start + 5 : end])
        start = end
    try:
        return [value.decode() for value in values]
    except UnicodeDecodeError:  # Older programs write Windows's code page without saying so.
        return [value.decode("cp1252", "replace") for value in values]
