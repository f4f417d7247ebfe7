"""Reading layers, and knowing which can be painted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gi.repository import Babl, Gegl, Gimp, GLib

from nst_gimp.client import FilterError
from nst_gimp.wire import MAX_PIXELS, Raster

# These go as they are stored, with their profile. All others go as floating-point sRGB, which
# keeps colours outside its gamut.
STORED = {Gimp.Precision.U8_NON_LINEAR: "uint8", Gimp.Precision.U16_NON_LINEAR: "uint16"}
BABL_TYPES = {"uint8": "u8", "uint16": "u16", "float32": "float", "float64": "double"}
BABL_MODELS = {1: "Y'", 2: "Y'A", 3: "R'G'B'", 4: "R'G'B'A"}

Pause = Callable[[], None]


def chosen_layers(image: Any, drawables: list[Any], *, writing: bool) -> list[Any]:
    """The layers to paint. Raises FilterError with the reason if that cannot be done."""
    if not image.is_valid() or not all(each.is_valid() for each in drawables):
        raise FilterError("The layer has been closed or deleted.")
    if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
        raise FilterError("An indexed image cannot be painted. Choose Image > Mode > RGB first.")
    found = [Gimp.Layer.from_mask(each) if each.is_layer_mask() else each for each in drawables]
    if not found or not all(each.is_layer() for each in found):
        raise FilterError("Select a layer to paint.")
    layers = [layer for layer in dict.fromkeys(found) if layer.mask_intersect()[0]]
    if not layers:
        raise FilterError(
            "The selection does not touch the layer. Choose Select > None, or move it."
        )
    for layer in layers:
        if writing and holds_pixels(layer) and is_locked(layer):
            raise FilterError(
                f'The pixels of "{layer.get_name()}" are locked. '
                "Unlock them, or put the result on a new layer."
            )
    return layers


def holds_pixels(layer: Any) -> bool:
    """False for groups, and for text, vector and link layers, which painting would destroy."""
    return layer.__gtype__.name == "GimpLayer" and not (layer.is_group() or layer.is_text_layer())


def is_locked(item: Any) -> bool:
    return bool(item and (item.get_lock_content() or is_locked(item.get_parent())))


def read_pixels(layer: Any, pause: Pause = lambda: None) -> Raster:
    return _read(layer.get_buffer(), (0, 0), *_format_of(layer), pause)


def mask_format(selection: Raster) -> str:
    return f"Y {BABL_TYPES[selection.sample]}"


def read_selection(layer: Any) -> Raster | None:
    """The selection over the layer, or None if there is none. 8 bits need no conversion."""
    image = layer.get_image()
    if Gimp.Selection.is_empty(image):
        return None
    sample = "uint8" if image.get_precision().value_nick.startswith("u8") else "float32"
    shape = Raster(layer.get_width(), layer.get_height(), 1, sample, ())
    buffer = image.get_selection().get_buffer()
    return _read(buffer, layer.get_offsets()[1:], shape, mask_format(shape), lambda: None)


@dataclass(frozen=True)
class Snapshot:
    """A layer as it was when painting began.

    Attributes:
        encoding: the babl format of `raster`.
        selection: in its `mask_format`.
    """

    layer: Any
    name: str
    offsets: tuple[int, int]
    raster: Raster
    encoding: str
    selection: Raster | None

    @classmethod
    def take(cls, layer: Any, pause: Pause = lambda: None) -> "Snapshot":
        name, offsets, encoding = layer.get_name(), layer.get_offsets()[1:], _format_of(layer)[1]
        selection = read_selection(layer)
        return cls(layer, name, offsets, read_pixels(layer, pause), encoding, selection)

    def is_current(self) -> bool:
        """Whether the layer, its place and the selection are still the same."""
        layer = self.layer
        if not layer.is_valid() or layer.get_image().get_item_position(layer) < 0:
            return False
        return replace(Snapshot.take(layer), name=self.name) == self


def _format_of(layer: Any) -> tuple[Raster, str]:
    """The shape to read a layer in, and the name of that format."""
    image, width, height = layer.get_image(), layer.get_width(), layer.get_height()
    if width * height > MAX_PIXELS:
        raise FilterError(f"The layer has more than {MAX_PIXELS // 10**6} megapixels.")
    precision, profile, grey = image.get_precision(), image.get_color_profile(), layer.is_gray()
    channels = (1 if grey else 3) + layer.has_alpha()
    icc = bytes(profile.get_icc_profile()) if profile and not grey else b""
    if precision in STORED and not layer.is_indexed() and not (grey and profile):
        stored = Babl.get_name(layer.get_format())
        return Raster(width, height, channels, STORED[precision], (), icc), stored
    wide = precision.value_nick.startswith(("u32", "double"))
    sample = "float64" if wide else "float32"
    unconverted = icc if icc and not _babl_converts(profile) else b""
    name = f"{BABL_MODELS[channels]} {BABL_TYPES[sample]}"
    return Raster(width, height, channels, sample, (), unconverted), name


def _babl_converts(profile: Any) -> bool:
    """Profiles made of look-up tables are beyond it."""
    try:
        return bool(profile.get_space(Gimp.ColorRenderingIntent.RELATIVE_COLORIMETRIC))
    except GLib.Error:
        return False


def rectangles(shape: Raster, origin: tuple[int, int] = (0, 0)) -> list[Any]:
    """Where each strip lies."""
    tops, (x, y) = shape.strip_tops, origin
    return [
        Gegl.Rectangle.new(x, y + top, shape.width, min(tops.step, shape.height - top))
        for top in tops
    ]


def _read(buffer: Any, origin: tuple[int, int], shape: Raster, name: str, pause: Pause) -> Raster:
    strips = []
    for rectangle in rectangles(shape, origin):
        strips.append(buffer.get(rectangle, 1.0, name, Gegl.AbyssPolicy.NONE))
        pause()
    return replace(shape, strips=strips)
