"""The dialog."""

import os
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from gi.repository import Gimp, GimpUi, GLib, GObject, Gtk, Pango

from nst_gimp import choices, pickers
from nst_gimp.client import Call, FilterError
from nst_gimp.gallery import THUMBNAIL, Gallery
from nst_gimp.lane import Lane
from nst_gimp.layers import Snapshot, holds_pixels, is_locked
from nst_gimp.previewer import Audience, Previewer
from nst_gimp.status_bar import StatusBar
from nst_gimp.viewer import Viewer
from nst_gimp.wording import TITLE

STROKE_RANGE = (0.4, 3)


def ask(procedure: Any, config: Any, layer: Any, stack: ExitStack) -> Previewer | None:
    """Let the user set `config`; None if they cancel. The session lasts as long as `stack`."""
    GimpUi.init(procedure.get_name())
    dialog = _Dialog(procedure, config, layer)
    stack.callback(dialog.previewer.close)
    return dialog.previewer if dialog.run() else None


class _Dialog:
    def __init__(self, procedure: Any, config: Any, layer: Any) -> None:
        self._config, self._layer = config, layer
        self._window = GimpUi.ProcedureDialog.new(procedure, config, TITLE)
        self._viewer = Viewer((layer.get_width(), layer.get_height()), self._refresh)
        self._gallery = Gallery(partial(self._set, "style"))
        self._status = StatusBar(lambda keep: self.previewer.stop(keep=keep), self._refresh)
        audience = Audience(
            side=lambda: self._viewer.fitted_side,
            picture=self._viewer.show,
            thumbnail=self._gallery.show,
            progress=self._progress,
            error=self._status.error,
        )
        self.previewer = Previewer(config, audience)
        self._listing, self._listed = Lane(self._status.error), False
        self._second = Gtk.ComboBoxText(hexpand=True)
        self._second.get_cells()[0].set_property("ellipsize", Pango.EllipsizeMode.END)
        self._second.append("", "Nothing")
        self._second.connect("changed", lambda box: self._set("second-style", box.get_active_id()))
        self._blend = self._slider("blend", percent=True)
        quality = self._control("quality")
        caption = Gtk.Label(label="_Quality", use_underline=True, mnemonic_widget=quality)
        self._quality = _row(caption, quality)
        self._window.get_content_area().pack_start(self._body(), True, True, 0)

    def run(self) -> bool:
        for name in ("style", "second-style"):
            self._set(name, choices.located(self._config.get_property(name) or ""))
        self._listing.start(partial(Call, "styles"), self._list)
        handler = self._config.connect("notify", self._changed)
        self._window.get_content_area().show_all()
        _enable(self._quality, False)
        if help_button := self._window.get_widget_for_response(Gtk.ResponseType.HELP):
            help_button.hide()  # GIMP's manual has no page for this filter.
        self._window.set_resizable(True)
        reading = GLib.timeout_add(20, self._read_layer)
        accepted = bool(self._window.run())
        self._config.disconnect(handler)
        if GLib.main_context_default().find_source_by_id(reading):
            GLib.source_remove(reading)
        self._listing.drop()
        self.previewer.hush()
        self._window.destroy()
        _breathe()
        return accepted

    def _body(self) -> Any:
        pick = partial(self._set, "style")
        others = _row(pickers.file_button(pick), pickers.layer_button(pick), homogeneous=True)
        left = _column(self._gallery.widget, others, hexpand=False)

        before = Gtk.ToggleButton.new_with_mnemonic("_Before")
        before.set_tooltip_text("Show the layer as it is")
        before.connect("toggled", lambda button: self.previewer.show_before(button.get_active()))
        zoom = Gtk.ToggleButton.new_with_mnemonic("_100%")
        zoom.set_tooltip_text("Show the real pixels; drag to look around")
        zoom.connect("toggled", self._zoom)

        new_layer = self._control("new-layer")
        if not holds_pixels(self._layer) or is_locked(self._layer):
            new_layer = Gtk.CheckButton(label="Result on a new layer", active=True, sensitive=False)
            new_layer.set_tooltip_text("This layer is locked, or is not made of pixels")
        stroke = self._slider("stroke-size", percent=False)
        stroke.set_scale_limits(*STROKE_RANGE)
        cells = [
            (self._slider("strength", percent=True), stroke),
            (_row(Gtk.Label(label="Blend with"), self._second), self._blend),
            (_row(self._control("preserve-color"), self._quality, spacing=18), new_layer),
        ]
        controls = [_row(*pair, homogeneous=True, spacing=12) for pair in cells]
        right = _column(self._viewer.widget, _row(before, zoom, self._status.widget), *controls)
        return _row(left, right, spacing=12, border_width=12)

    def _control(self, name: str) -> Any:
        if name == "quality":
            return GimpUi.prop_choice_combo_box_new(self._config, name)
        return self._window.get_widget(name, GObject.TYPE_NONE)

    def _slider(self, name: str, *, percent: bool) -> Any:
        slider = self._window.get_spin_scale(name, 100.0 if percent else 1.0)
        slider.set_digits(0 if percent else 2)
        slider.set_increments(*((1, 10) if percent else (0.05, 0.25)))
        return slider

    def _set(self, name: str, value: object) -> None:
        if value is not None and self._config.get_property(name) != value:
            self._config.set_property(name, value)

    def _refresh(self) -> None:
        self.previewer.refresh()

    def _read_layer(self) -> None:
        try:
            self.previewer.open(Snapshot.take(self._layer, _breathe))
        except FilterError as error:
            self._status.error(str(error))

    def _list(self, header: dict[str, Any], _: object) -> None:
        for style in header["styles"]:
            tooltip = "\n".join(filter(None, (style["title"], style["credit"])))
            self._offer(style["name"], style["title"], tooltip)
        self.previewer.want_thumbnails([style["name"] for style in header["styles"]])
        self._listed = True
        self._show_choice()

    def _offer(self, style: str, title: str, tooltip: str) -> None:
        self._gallery.add(style, title, tooltip)
        self._second.append(style, title)

    def _offer_other(self, style: str) -> None:
        """A file or a layer joins the gallery for as long as the dialog is open."""
        if not style.startswith(choices.LAYER_PREFIX):
            self._offer(style, os.path.basename(style), style)
            self.previewer.want_thumbnails([style])
            return
        self._offer(style, style.split(":", 2)[-1], "An open layer")
        with suppress(FilterError):  # The preview says that it has gone.
            layer, side = choices.style_layer(style), 2 * THUMBNAIL[0]
            if picture := layer.get_thumbnail(side, side, Gimp.PixbufTransparency.SMALL_CHECKS):
                self._gallery.show(style, picture)

    def _show_choice(self) -> None:
        first, second = (self._config.get_property(n) or "" for n in ("style", "second-style"))
        for style in (first, second):
            if style and style not in self._gallery:
                self._offer_other(style)
        if first:
            self._gallery.select(first)
        self._second.set_active_id(second)
        _enable(self._blend, bool(second))

    def _changed(self, _: Any, parameter: Any) -> None:
        if self._listed and parameter.name.endswith("style"):
            self._show_choice()
        if parameter.name != "new-layer":
            self._refresh()

    def _progress(self, header: dict[str, Any]) -> None:
        _enable(self._quality, header["tunable"])
        self._status.progress(header)

    def _zoom(self, button: Any) -> None:
        self._viewer.zoom(button.get_active())
        self.previewer.zoom(button.get_active())


def _breathe() -> None:
    """Let the window draw and answer in the middle of long work."""
    while Gtk.events_pending():
        Gtk.main_iteration()


def _enable(widget: Any, enabled: bool) -> None:
    """GIMP's sliders look the same when they are off."""
    widget.set_sensitive(enabled)
    widget.set_opacity(1 if enabled else 0.45)


def _row(*children: Any, **properties: Any) -> Any:
    box = Gtk.Box(**{"spacing": 6} | properties)
    for child in children:
        box.add(child)
    return box


def _column(*children: Any, **properties: Any) -> Any:
    return _row(*children, orientation=Gtk.Orientation.VERTICAL, **properties)
