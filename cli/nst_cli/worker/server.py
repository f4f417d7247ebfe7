"""Listening for GIMP: one connection is one request."""

import os
import secrets
import time
import traceback
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock, Timeout

import nst
from nst import places
from nst_cli.worker import grammar
from nst_cli.worker.requests import REQUESTS, Request
from nst_gimp import wire

IDLE_SECONDS = 600
HANDOVER_SECONDS = 10


def serve(idle_seconds: float = IDLE_SECONDS) -> None:
    """Return when idle, when nst has been upgraded, or if another worker is serving."""
    os.umask(0o077)
    place = wire.meeting_place(places.state())
    place.mkdir(parents=True, exist_ok=True)
    place.chmod(0o700)
    server = _Server(place)
    with suppress(Timeout), FileLock(place / "lock", timeout=HANDOVER_SECONDS):
        server.listen(idle_seconds)
    for thread in server.busy():
        thread.join()


class _Server:
    def __init__(self, place: Path) -> None:
        self._place, self._release = place, _release()
        self._threads: list[Thread] = []
        self._leaving, self._used = Event(), time.monotonic()

    def listen(self, idle_seconds: float) -> None:
        (self._place / "socket").unlink(missing_ok=True)
        (self._place / "key").write_bytes(key := secrets.token_bytes(32))
        listener = Listener(wire.address(self._place), backlog=16, authkey=key)
        Thread(target=self._accept, args=(listener,), daemon=True).start()
        while not self._leaving.wait(min(idle_seconds, 5)):
            if not self.busy() and time.monotonic() - self._used > idle_seconds:
                self._leaving.set()
        listener.close()

    def busy(self) -> list[Thread]:
        return [thread for thread in self._threads if thread.is_alive()]

    def _accept(self, listener: Listener) -> None:
        while not self._leaving.is_set():
            with suppress(OSError, EOFError, AuthenticationError):
                connection, self._used = listener.accept(), time.monotonic()
                if self._leaving.is_set() or _release() != self._release:
                    self._leaving.set()
                    connection.close()  # With no greeting, the filter starts a new worker.
                    return
                (thread := Thread(target=self._answer, args=(connection,))).start()
                self._threads = [*self.busy(), thread]

    def _answer(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError):
            wire.send(connection, {"protocol": wire.PROTOCOL})
            try:
                request = _read(connection)
                REQUESTS[request.header["op"]](request)
            except (ConnectionError, EOFError):
                pass
            except Exception as error:
                wire.send(connection, {"error": _explained(error)})
        self._used = time.monotonic()


def _read(connection: Connection) -> Request:
    try:
        header, rasters = wire.receive(connection)
    except ValueError as error:
        raise grammar.MalformedError(error) from error
    grammar.check(header, rasters)
    return Request(connection, header, rasters)


def _explained(error: Exception) -> str:
    if isinstance(error, nst.NstError):
        return str(error)[:1].upper() + str(error)[1:]
    if isinstance(error, MemoryError):
        return "There is not enough memory to paint this layer."
    traceback.print_exception(error)
    return f"nst could not do this ({error!r})."


def _release() -> tuple[int, int] | None:
    """Changes when nst is installed again."""
    with suppress(OSError):
        status = os.stat(nst.__file__)
        return status.st_ino, status.st_mtime_ns
    return None
