"""Putting paintings into the image, as one step of its history."""

from typing import Any

from gi.repository import Gegl, Gimp

from nst_gimp.client import FilterError
from nst_gimp.layers import Snapshot, holds_pixels, is_locked, mask_format, rectangles
from nst_gimp.wire import Raster


def write(image: Any, paintings: list[tuple[Snapshot, Raster]], *, to_new: bool) -> None:
    """A painting goes to a new layer wherever writing over the old one would lose something."""
    if not image.is_valid():
        raise FilterError("The image was closed while it was being painted.")
    ready = [
        (snapshot, painting, _shadowed(snapshot, painting) if not to_new else False)
        for snapshot, painting in paintings
    ]
    image.undo_group_start()
    try:
        for snapshot, painting, shadowed in ready:
            if shadowed and snapshot.layer.merge_shadow(True):
                snapshot.layer.update(0, 0, painting.width, painting.height)
            else:
                _add_layer(image, snapshot, painting)
    finally:
        image.undo_group_end()
    Gimp.displays_flush()


def _shadowed(snapshot: Snapshot, painting: Raster) -> bool:
    """Put the painting in the layer's shadow, if the layer is still fit to take it."""
    layer = snapshot.layer
    if not layer.is_valid() or not holds_pixels(layer) or is_locked(layer):
        return False
    if (layer.get_width(), layer.get_height()) != (painting.width, painting.height):
        return False
    _fill(layer.get_shadow_buffer(), painting, snapshot.encoding)
    return snapshot.is_current()


def _add_layer(image: Any, snapshot: Snapshot, painting: Raster) -> None:
    old = snapshot.layer if snapshot.layer.is_valid() else None
    kinds = (Gimp.ImageType.RGBA_IMAGE, Gimp.ImageType.GRAYA_IMAGE, Gimp.ImageType.INDEXEDA_IMAGE)
    opacity, mode = (old.get_opacity(), old.get_mode()) if old else (100, Gimp.LayerMode.NORMAL)
    mode = Gimp.LayerMode.NORMAL if mode == Gimp.LayerMode.PASS_THROUGH else mode
    size, kind = (painting.width, painting.height), kinds[image.get_base_type()]
    layer = Gimp.Layer.new(image, f"{snapshot.name} (painted)", *size, kind, opacity, mode)
    layer.set_offsets(*snapshot.offsets)
    _fill(layer.get_buffer(), painting, snapshot.encoding)
    below = old
    while below and is_locked(below.get_parent()):  # Its mask could not be written in there.
        below = below.get_parent()
    position = max(image.get_item_position(below), 0) if below else 0
    image.insert_layer(layer, below.get_parent() if below else None, position)

    if snapshot.selection:
        _fill(_add_mask(layer).get_buffer(), snapshot.selection, mask_format(snapshot.selection))
        layer.remove_mask(Gimp.MaskApplyMode.APPLY)
    if old and old.get_mask() and old.get_apply_mask():
        source, target = old.get_mask().get_buffer(), _add_mask(layer).get_buffer()
        source.copy(source.get_extent(), Gegl.AbyssPolicy.NONE, target, target.get_extent())
        target.flush()
        layer.set_edit_mask(False)
    layer.update(0, 0, *size)


def _add_mask(layer: Any) -> Any:
    layer.add_mask(mask := layer.create_mask(Gimp.AddMaskType.WHITE))
    return mask


def _fill(buffer: Any, raster: Raster, encoding: str) -> None:
    for rectangle, strip in zip(rectangles(raster), raster.strips, strict=True):
        buffer.set(rectangle, encoding, strip)
    buffer.flush()
