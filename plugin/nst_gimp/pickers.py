"""Asking for a style that is not in the gallery."""

from collections.abc import Callable, Iterator
from typing import Any

from gi.repository import Gimp, Gtk, Pango

from nst_gimp.choices import layer_style

STYLE_PATTERNS = ("*.safetensors", "*.pth", "*.pt", "*.model")


def file_button(on_pick: Callable[[str], None]) -> Any:
    button = Gtk.Button.new_with_mnemonic("From a _file…")
    button.set_tooltip_text("Any picture, a style file, or a fast_neural_style checkpoint")

    def ask(_: Any) -> None:
        usable, anything = Gtk.FileFilter(), Gtk.FileFilter()
        usable.set_name("Pictures and styles")
        usable.add_mime_type("image/*")
        for pattern in STYLE_PATTERNS:
            usable.add_pattern(pattern)
        anything.set_name("All files")
        anything.add_pattern("*")
        chooser = Gtk.FileChooserNative(title="Choose a style", transient_for=button.get_toplevel())
        chooser.add_filter(usable)
        chooser.add_filter(anything)
        if chooser.run() == Gtk.ResponseType.ACCEPT and chooser.get_filename():
            on_pick(chooser.get_filename())

    button.connect("clicked", ask)
    return button


def layer_button(on_pick: Callable[[str], None]) -> Any:
    button = Gtk.Button.new_with_mnemonic("From a la_yer…")
    button.set_tooltip_text("A layer of any open image")

    def ask(_: Any) -> None:
        menu = Gtk.Menu(attach_widget=button)
        for image in Gimp.get_images():
            for layer in _all(image.get_layers()):
                item = Gtk.MenuItem(label=f"{image.get_name()}: {layer.get_name()}")
                item.get_child().set_properties(
                    ellipsize=Pango.EllipsizeMode.MIDDLE, max_width_chars=60
                )
                item.connect("activate", lambda _, style: on_pick(style), layer_style(layer))
                menu.append(item)
        menu.show_all()
        menu.popup(None, None, None, None, 0, Gtk.get_current_event_time())

    button.connect("clicked", ask)
    return button


def _all(layers: list[Any]) -> Iterator[Any]:
    for layer in layers:
        yield layer
        yield from _all(layer.get_children() if layer.is_group() else [])
