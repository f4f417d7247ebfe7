"""What the filter can ask for. Each request ends with a reply marked `done`."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any

import numpy as np

from nst import Cancelled, Monitor, NstError, Painter, Settings, catalogue
from nst.api import painter_for
from nst.imaging.pixels import Pixels, with_depth
from nst.imaging.resample import shrink_to
from nst.imaging.sources import load_frame
from nst_cli.worker.rasters import for_screen, in_place_of, to_frame, to_samples
from nst_cli.worker.session import KEPT_AHEAD, Job, Session, unfinished
from nst_gimp import wire

REPORT_SECONDS = 0.1
# Painting ahead waits for the user to pause, so that it does not slow a slider.
PAUSE_SECONDS = 0.8
# Thumbnails are painted this small, which is quick and makes their strokes visible.
THUMBNAIL_WORK, THUMBNAIL_THREADS = 192, 2

_sessions: dict[str, Session] = {}


@dataclass(frozen=True)
class Request:
    connection: Connection
    header: dict[str, Any]
    rasters: dict[str, wire.Raster]

    def reply(self, rasters: wire.Rasters | None = None, **header: Any) -> None:
        wire.send(self.connection, header, rasters)

    def check(self) -> None:
        """The filter sends nothing after its request, so anything to read is it hanging up."""
        if self.connection.poll():
            raise Cancelled("Cancelled.")

    @property
    def session(self) -> Session:
        if self.header["session"] not in _sessions:
            raise NstError("The nst worker was restarted. Try again.")
        return _sessions[self.header["session"]]

    def settings(self) -> Settings:
        """A style that names one of the request's rasters is that picture."""
        values = self.header["settings"]
        styles = [to_frame(self.rasters[s]) if s in self.rasters else s for s in values["style"]]
        return Settings.from_mapping(values | {"style": styles})

    def key(self) -> str:
        """Equal for requests that differ only in how the painting is laid over the layer."""
        values = self.header["settings"]
        identity = vars(unfinished(Settings.from_mapping(values)))
        digest = hashlib.sha256(json.dumps(identity).encode())
        for name in sorted(self.rasters.keys() & values["style"]):
            for strip in self.rasters[name].strips:
                digest.update(strip)
        return digest.hexdigest()


def styles(request: Request) -> None:
    keys = ("name", "title", "credit")
    found = [{key: getattr(style, key) for key in keys} for style in catalogue.styles()]
    request.reply(styles=found, done=True)


def open_session(request: Request) -> None:
    """Keep a layer for previews, for as long as this connection lasts."""
    selection = request.rasters.pop("selection", None)
    token, frame = secrets.token_hex(8), to_frame(request.rasters.pop("layer"))
    _sessions[token] = Session(
        frame, with_depth(to_samples(selection), np.uint8) if selection else None
    )
    try:
        request.reply(session=token, done=True)
        request.connection.poll(None)
    finally:
        _sessions.pop(token).stop()


def thumbnails(request: Request) -> None:
    """The session's layer in each style. A picture shows itself instead."""
    frame, side = request.session.shrunk(THUMBNAIL_WORK), request.header["side"]

    def thumbnail(name: str) -> wire.Raster | None:
        with suppress(NstError):  # It is explained if the user picks it.
            style = catalogue.find(name)
            if style.kind == "picture":
                picture = load_frame(style.source)
            else:
                painter = Painter(Settings(style, stroke_size="native", threads=1))
                picture = painter.paint(frame, Monitor())
            return for_screen(shrink_to(picture, side))
        return None

    # Loading a style takes as long as painting with it, and uses only one core.
    pool, names = ThreadPoolExecutor(THUMBNAIL_THREADS), request.header["styles"]
    try:
        for name, picture in zip(names, pool.map(thumbnail, names), strict=True):
            request.check()
            if picture:
                request.reply({"picture": picture}, style=name)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    request.reply(done=True)


def original(request: Request) -> None:
    """The session's layer, `side` pixels long, or whole if that is null."""
    frame = request.session.shrunk(request.header["side"])
    request.reply({"picture": for_screen(frame)}, done=True)


def preview(request: Request) -> None:
    """As `original`, but painted. A slow backend's pictures are sent as they come."""
    session, settings, side = request.session, request.settings(), request.header["side"]
    painter, shown = Painter(settings), None
    job = session.painting(settings, request.key(), side)

    kind = {"slow": painter.slow, "tunable": any(s.kind == "picture" for s in painter.styles)}

    def view(painting: Pixels) -> wire.Rasters:
        return {"picture": for_screen(session.view(painter, painting, side))}

    for progress in _watch(request, job):
        latest = job.progress.preview
        fresh = view(latest) if latest is not None and latest is not shown and side else None
        request.reply(fresh, **kind, **progress)
        shown = latest
    request.check()
    request.reply(view(job.result()), **kind, done=True)


def ahead(request: Request) -> None:
    """Paint each named style alone, so that picking one shows it at once."""
    request.connection.poll(PAUSE_SECONDS)
    for style in catalogue.styles()[:KEPT_AHEAD]:
        request.check()
        if style.kind == "picture":  # It could start a download.
            continue
        alone = request.header["settings"] | {"style": [style.name], "weight": [1.0]}
        each = replace(request, header=request.header | {"settings": alone})
        request.session.paint_ahead(each.settings(), each.key(), request.header["side"])
    request.reply(done=True)


def stop(request: Request) -> None:
    """End the session's slow painting. With `keep`, what there is becomes its result."""
    if job := request.session.job:
        job.finish.set() if request.header["keep"] else request.session.stop()
    request.reply(done=True)


def paint(request: Request) -> None:
    """The result, in the layer's own format. A `session`'s slow painting is not made twice."""
    layer, settings = request.rasters["layer"], request.settings()
    frame, painter = to_frame(layer), painter_for(settings)
    reused = painter.slow and _sessions.get(request.header.get("session") or "")
    if reused and reused.frame.size == frame.size:
        job = reused.painting(settings, request.key(), None)
        result = painter.finish(frame, _wait(request, job))
    else:
        with _running(lambda monitor: painter.paint(frame, monitor).colour) as job:
            result = frame.with_colour(_wait(request, job))
    request.reply({"picture": in_place_of(layer, result)}, done=True)


@contextmanager
def _running(work: Callable[[Monitor], Pixels]) -> Iterator[Job]:
    job = Job(None)
    Thread(target=job.run, args=(work, Lock()), daemon=True).start()
    try:
        yield job
    finally:
        job.cancel.set()


def _watch(request: Request, job: Job) -> Iterator[dict[str, Any]]:
    while not job.ended.wait(REPORT_SECONDS):
        request.check()
        yield {"fraction": job.progress.fraction, "seconds_left": job.progress.seconds_left}


def _wait(request: Request, job: Job) -> Pixels:
    for progress in _watch(request, job):
        request.reply(**progress)
    return job.result()


REQUESTS: dict[str, Callable[[Request], None]] = {
    "styles": styles,
    "open": open_session,
    "thumbnails": thumbnails,
    "original": original,
    "preview": preview,
    "ahead": ahead,
    "stop": stop,
    "paint": paint,
}
