"""The line under the preview: trouble, or a slow painting's progress with Stop and Keep."""

from collections.abc import Callable
from typing import Any

from gi.repository import Gtk

from nst_gimp.wording import time_left


class StatusBar:
    def __init__(self, stop: Callable[..., None], restart: Callable[[], None]) -> None:
        self.widget = Gtk.Box(spacing=6, hexpand=True)
        self._text = Gtk.Label(xalign=0, wrap=True, max_width_chars=1, hexpand=True)
        self._parts = {
            "bar": Gtk.ProgressBar(valign=Gtk.Align.CENTER),
            "stop": Gtk.Button.new_with_mnemonic("S_top"),
            "keep": Gtk.Button.new_with_mnemonic("_Keep"),
            "again": Gtk.Button.new_with_mnemonic("Paint _again"),
        }
        self._parts["stop"].set_tooltip_text("Give up this painting")
        self._parts["keep"].set_tooltip_text("Take the painting as it is now")
        self._parts["stop"].connect("clicked", lambda _: self._stopped(stop))
        self._parts["keep"].connect("clicked", lambda _: stop(keep=True))
        self._parts["again"].connect("clicked", lambda _: restart())
        self.widget.add(self._text)
        for part in self._parts.values():
            part.set_no_show_all(True)
            self.widget.add(part)

    def progress(self, header: dict[str, Any]) -> None:
        if header.get("done"):
            self._say("")
        elif header["slow"]:
            left = header["seconds_left"]
            self._parts["bar"].set_fraction(header["fraction"])
            self._say(time_left(left).capitalize() if left else "Preparing…", "bar", "stop", "keep")
        elif (header["seconds_left"] or 0) > 0.5 or self._text.get_text():
            self._say("Painting…")

    def error(self, message: str) -> None:
        self._say(message, "again")

    def _stopped(self, stop: Callable[..., None]) -> None:
        stop(keep=False)
        self._say("Stopped. OK paints from the start.", "again")

    def _say(self, text: str, *shown: str) -> None:
        self._text.set_text(text)
        for name, part in self._parts.items():
            part.set_visible(name in shown)
