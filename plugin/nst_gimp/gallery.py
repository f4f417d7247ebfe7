"""The thumbnails that a style is picked from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gi.repository import Gtk, Pango

from nst_gimp import pixbufs

THUMBNAIL = (112, 80)
COLUMNS = 4


@dataclass(frozen=True)
class _Tile:
    child: Any
    image: Any


class Gallery:
    def __init__(self, on_pick: Callable[[str], None]) -> None:
        self._tiles: dict[str, _Tile] = {}
        self._on_pick = on_pick
        self._box = Gtk.FlowBox(
            min_children_per_line=COLUMNS,
            max_children_per_line=COLUMNS,
            homogeneous=True,
            valign=Gtk.Align.START,
        )
        self._box.connect("selected-children-changed", self._picked)
        self.widget = Gtk.ScrolledWindow(
            hscrollbar_policy=Gtk.PolicyType.NEVER, shadow_type=Gtk.ShadowType.IN, vexpand=True
        )
        self.widget.set_size_request(COLUMNS * (THUMBNAIL[0] + 10), 4 * (THUMBNAIL[1] + 30))
        self.widget.add(self._box)

    def __contains__(self, style: str) -> bool:
        return style in self._tiles

    def add(self, style: str, title: str, tooltip: str) -> None:
        image = Gtk.Image.new_from_icon_name("image-x-generic-symbolic", Gtk.IconSize.DIALOG)
        image.set_size_request(*THUMBNAIL)
        label = Gtk.Label(label=title, ellipsize=Pango.EllipsizeMode.END, max_width_chars=1)
        column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=3)
        column.add(image)
        column.add(label)
        child = Gtk.FlowBoxChild(child=column, tooltip_text=tooltip)
        self._tiles[style] = _Tile(child, image)
        self._box.add(child)
        child.show_all()

    def show(self, style: str, picture: Any) -> None:
        """The middle of the picture fills the style's tile."""
        width, height = picture.get_width(), picture.get_height()
        zoom = max(THUMBNAIL[0] / width, THUMBNAIL[1] / height)
        origin = (width * zoom - THUMBNAIL[0]) / 2, (height * zoom - THUMBNAIL[1]) / 3
        self._tiles[style].image.set_from_pixbuf(pixbufs.window(picture, THUMBNAIL, origin, zoom))

    def select(self, style: str) -> None:
        self._box.select_child(self._tiles[style].child)
        self._box.set_focus_vadjustment(self.widget.get_vadjustment())
        self._tiles[style].child.grab_focus()

    def _picked(self, _: Any) -> None:
        for style, tile in self._tiles.items():
            if tile.child.is_selected():
                return self._on_pick(style)
        return None
