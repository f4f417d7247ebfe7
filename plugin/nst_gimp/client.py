"""Reaching the worker, and starting it when it is not there."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from threading import Lock
from typing import Any

from nst_gimp import wire

# Written by `nst install-gimp`: the worker's command, its state folder and its environment.
LINK = Path(__file__).parent.with_name("link.json")
# GIMP's bundles set PYTHONHOME, LD_PRELOAD and the like, which would break another Python.
INHERITED = re.compile(
    r"HOME|USER|LANG|LC_.*|TE?MP(DIR)?|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA"
    r"|.*_PROXY|HF_.*|SSL_CERT_.*|CUDA_VISIBLE_DEVICES",
    re.IGNORECASE,
)
START_SECONDS, SERVICE_SECONDS, POLL_SECONDS = 60, 3, 0.02
REINSTALL = "Run install.sh again, or `nst install-gimp`. `nst doctor` checks the installation."

Reply = tuple[dict[str, Any], dict[str, wire.Raster]]

_starting = Lock()


class FilterError(Exception):
    """Its text is for the user."""


class Call:
    """One request and its replies. Closing it, or dying, stops the work that it asked for."""

    def __init__(self, op: str, rasters: wire.Rasters | None = None, **arguments: Any) -> None:
        self._connection = _connect()
        with suppress(OSError):  # The first read then tells why.
            wire.send(self._connection, {"op": op, **arguments}, rasters)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def ready(self, seconds: float) -> bool:
        return self._connection.poll(seconds)

    def read(self) -> Reply:
        try:
            header, rasters = wire.receive(self._connection)
        except (EOFError, OSError, ValueError) as error:
            advice = "It may have run out of memory. Try again; it restarts by itself."
            raise FilterError(f"The nst worker stopped. {advice}") from error
        if "error" in header:
            raise FilterError(header["error"])
        return header, rasters

    def __iter__(self) -> Iterator[Reply]:
        """The replies, up to the one marked `done`."""
        while True:
            yield (reply := self.read())
            if reply[0].get("done"):
                return


def _connect() -> Connection:
    try:
        link = json.loads(LINK.read_bytes())
    except (OSError, ValueError) as error:
        raise FilterError(f"The filter does not know where nst is. {REINSTALL}") from error
    place = wire.meeting_place(Path(link["state"]))
    with _starting:
        return _attempt(place) or _start(link, place)


def _attempt(place: Path) -> Connection | None:
    """None if there is no worker, or it is leaving."""
    try:
        connection = Client(wire.address(place), authkey=(place / "key").read_bytes())
        protocol = wire.receive(connection)[0]["protocol"]
    except (OSError, EOFError, AuthenticationError):
        return None
    if protocol != wire.PROTOCOL:
        raise FilterError(f"The filter and nst are of different versions. {REINSTALL}")
    return connection


def _start(link: Mapping[str, Any], place: Path) -> Connection:
    sandboxed = os.path.exists("/.flatpak-info") or "SNAP" in os.environ
    worker = None if sandboxed else _spawn(link, place)
    deadline = time.monotonic() + (SERVICE_SECONDS if sandboxed else START_SECONDS)
    while time.monotonic() < deadline and not (worker and worker.poll()):
        if connection := _attempt(place):
            return connection
        time.sleep(POLL_SECONDS)
    if sandboxed:
        raise FilterError(
            "This GIMP runs in a sandbox, so it cannot start nst itself. "
            "Run `nst service install --gimp` in a terminal once, and try again."
        )
    lines = (place / "log").read_text(errors="replace").splitlines() or ["it does not answer"]
    raise FilterError(f"The nst worker cannot start ({lines[-1]}). {REINSTALL}")


def _spawn(link: Mapping[str, Any], place: Path) -> subprocess.Popen[bytes]:
    inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
    try:
        place.mkdir(0o700, parents=True, exist_ok=True)
        with (place / "log").open("wb") as log:
            return subprocess.Popen(
                link["command"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=place,
                env={"PATH": os.defpath, **inherited, **link["environment"]},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise FilterError(f"nst cannot be started ({error}). {REINSTALL}") from error
