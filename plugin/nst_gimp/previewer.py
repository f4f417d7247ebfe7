"""Keeping the dialog's pictures in step with its controls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gi.repository import GLib

from nst_gimp import choices, pixbufs
from nst_gimp.client import Call, FilterError
from nst_gimp.lane import Lane
from nst_gimp.layers import Snapshot
from nst_gimp.wire import Raster, Rasters

# Changes closer together than this, as from a slider being dragged, make one request.
SETTLE_MILLISECONDS = 10
THUMBNAIL_SIDE = 180


@dataclass(frozen=True)
class Audience:
    """Who is told what.

    Attributes:
        side: the long side that a fitted picture should have.
        progress: takes the header of each reply to a preview.
    """

    side: Callable[[], int]
    picture: Callable[[Any], None]
    thumbnail: Callable[[str, Any], None]
    progress: Callable[[dict[str, Any]], None]
    error: Callable[[str], None]


class Previewer:
    def __init__(self, config: Any, audience: Audience) -> None:
        self._config, self._audience = config, audience
        self._snapshot: Snapshot | None = None
        self._session: str | None = None
        self._style_layers: dict[str, Raster] = {}
        self._wanted: list[str] = []
        self._pictures: dict[str, Any] = {}
        self._timer, self._zoomed, self._before, self._slow = 0, False, False, False
        self._ahead: Callable[[], Call] | None = None
        self._tiled = False
        self._opening = Lane(self._lost)
        self._lanes = {
            name: Lane(audience.error) for name in ("before", "after", "tiles", "ahead", "stop")
        }

    def open(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        rasters = {"layer": snapshot.raster}
        rasters |= {"selection": snapshot.selection} if snapshot.selection else {}
        self._opening.start(partial(Call, "open", rasters), self._opened, held=True)

    def refresh(self, *_: Any) -> None:
        """Paint the preview anew, soon."""
        self._timer = self._timer or GLib.timeout_add(SETTLE_MILLISECONDS, self._refresh)

    def want_thumbnails(self, styles: list[str]) -> None:
        self._wanted += styles
        if self._session:
            call = self._call("thumbnails", styles=list(self._wanted), side=THUMBNAIL_SIDE)
            self._lanes["tiles"].start(call, self._got_thumbnail)

    def zoom(self, zoomed: bool) -> None:
        self._zoomed = zoomed
        self.refresh()

    def show_before(self, before: bool) -> None:
        self._before = before
        self._show()

    def stop(self, *, keep: bool) -> None:
        if not keep:
            self._lanes["after"].drop()
        self._lanes["stop"].start(self._call("stop", keep=keep), lambda *_: None)

    def slow_session(self) -> tuple[str | None, Snapshot | None]:
        """The session whose slow painting the result can reuse, and what that is a painting of."""
        return (self._session, self._snapshot) if self._slow else (None, None)

    def hush(self) -> None:
        """Drop all but the session."""
        if self._timer:
            GLib.source_remove(self._timer)
        for lane in self._lanes.values():
            lane.drop()

    def close(self) -> None:
        self._opening.drop()

    def _call(self, op: str, rasters: Rasters | None = None, **more: Any) -> Callable[[], Call]:
        return partial(Call, op, rasters, session=self._session, **more)

    def _opened(self, header: dict[str, Any], _: Rasters) -> None:
        self._session = header["session"]
        self._refresh()
        self.want_thumbnails([])

    def _lost(self, message: str) -> None:
        """The next change opens a new session, and with it a new worker."""
        self._session = ""
        self._audience.error(message)

    def _refresh(self) -> None:
        self._timer = 0
        if self._session == "" and self._snapshot:
            self._session = None
            self.open(self._snapshot)
        if not self._session:
            return
        side, self._ahead = self._audience.side(), None
        self._lanes["ahead"].drop()
        self._ask("before", "original", side)
        try:
            choice = choices.read(self._config, self._style_layers)
        except FilterError as error:
            self._lanes["after"].drop()
            self._audience.error(str(error))
        else:
            self._ask("after", "preview", side, rasters=choice.rasters, settings=choice.settings)

    def _ask(self, name: str, op: str, side: int | None, **more: Any) -> None:
        """At 100% the fitted picture comes first, and stands in until the whole one is there."""

        def got(header: dict[str, Any], rasters: Rasters) -> None:
            if rasters:
                self._pictures[name] = pixbufs.from_raster(rasters["picture"])
                self._show()
            if name == "after":
                self._slow = header["slow"]
                self._audience.progress(header)
            if header.get("done") and side and self._zoomed:
                self._ask(name, op, None, **more)
            elif header.get("done") and side and name == "after":
                self._ahead = self._call("ahead", side=side, settings=more["settings"])
                self._use_idle_time()

        self._lanes[name].start(self._call(op, side=side, **more), got)

    def _use_idle_time(self) -> None:
        if self._ahead and self._tiled:
            self._lanes["ahead"].start(self._ahead, lambda *_: None)

    def _show(self) -> None:
        order = ("before",) if self._before else ("after", "before")
        if name := next((each for each in order if each in self._pictures), None):
            self._audience.picture(self._pictures[name])

    def _got_thumbnail(self, header: dict[str, Any], rasters: Rasters) -> None:
        self._tiled = bool(header.get("done"))
        self._use_idle_time()
        if rasters and header["style"] in self._wanted:
            self._wanted.remove(header["style"])
            self._audience.thumbnail(header["style"], pixbufs.from_raster(rasters["picture"]))
