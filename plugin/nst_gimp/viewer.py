"""The large preview: fitted or at 100%, where dragging pans."""

from collections.abc import Callable
from typing import Any

from gi.repository import Gdk, GLib, Gtk

from nst_gimp import pixbufs

MIN_SIZE = (600, 420)


class Viewer:
    """Shows pictures of any resolution that cover a layer of `size`, width first."""

    def __init__(self, size: tuple[int, int], on_resize: Callable[[], None]) -> None:
        self._size, self._on_resize = size, on_resize
        self._picture: Any = None
        self._zoomed, self._room = False, MIN_SIZE
        self._centre = [side / 2 for side in size]
        self._pointer = (0.0, 0.0)

        self._image = Gtk.Image()
        self.widget = Gtk.Layout(hexpand=True, vexpand=True)
        self.widget.set_size_request(*MIN_SIZE)
        self.widget.put(self._image, 0, 0)
        self.widget.add_events(Gdk.EventMask.BUTTON_PRESS_MASK | Gdk.EventMask.BUTTON1_MOTION_MASK)
        self.widget.connect("size-allocate", self._resized)
        self.widget.connect("button-press-event", self._pressed)
        self.widget.connect("motion-notify-event", self._dragged)

    @property
    def fitted_side(self) -> int:
        """The long side of a picture that fills the view, in the screen's own pixels."""
        return max(round(max(self._size) * self._fit() * self.widget.get_scale_factor()), 1)

    def show(self, picture: Any) -> None:
        self._picture = picture
        self._draw()

    def zoom(self, zoomed: bool) -> None:
        self._zoomed = zoomed
        grab = Gdk.Cursor.new_from_name(self.widget.get_display(), "grab")
        self.widget.get_bin_window().set_cursor(grab if zoomed else None)
        self._draw()

    def _fit(self) -> float:
        return min(room / side for room, side in zip(self._room, self._size, strict=True))

    def _draw(self) -> None:
        if not self._picture:
            return
        scale, shown, origin = 1 if self._zoomed else self._fit(), [], []
        for axis, (room, side) in enumerate(zip(self._room, self._size, strict=True)):
            shown.append(max(min(room, round(side * scale)), 1))
            half = shown[axis] / 2
            if self._zoomed:
                self._centre[axis] = min(max(self._centre[axis], half), side - half)
            origin.append(self._centre[axis] - half if self._zoomed else 0)
        zoom = scale * max(self._size) / max(self._picture.get_width(), self._picture.get_height())
        zoom = 1 if abs(zoom - 1) < 0.002 else zoom
        part = pixbufs.window(self._picture, (shown[0], shown[1]), (origin[0], origin[1]), zoom)
        self._image.set_from_pixbuf(part)
        margins = ((room - side) // 2 for room, side in zip(self._room, shown, strict=True))
        self.widget.move(self._image, *margins)

    def _resized(self, _: Any, allocation: Any) -> None:
        if (room := (allocation.width, allocation.height)) != self._room:
            self._room = room
            GLib.idle_add(self._draw)
            self._on_resize()

    def _pressed(self, _: Any, event: Any) -> None:
        self._pointer = event.x_root, event.y_root

    def _dragged(self, widget: Any, event: Any) -> None:
        if self._zoomed:
            self._centre[0] -= event.x_root - self._pointer[0]
            self._centre[1] -= event.y_root - self._pointer[1]
            self._pressed(widget, event)
            self._draw()
