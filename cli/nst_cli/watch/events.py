"""Hints from the system that a folder has changed. They only say where to look."""

import socket
from contextlib import suppress
from pathlib import Path
from threading import Lock

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

# Opening and reading are left out, since the daemon itself does much of both.
CHANGES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileClosedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class Bell:
    """Wakes a loop that waits on `socket`."""

    def __init__(self) -> None:
        self.socket, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)

    def ring(self) -> None:
        with suppress(BlockingIOError):
            self._ringer.send(b"!")

    def hush(self) -> None:
        self.socket.recv(4096)


class Hints(events.FileSystemEventHandler):
    def __init__(self, folder: Path, bell: Bell) -> None:
        self._folder, self._bell, self._lock = folder, bell, Lock()
        self._paths: dict[str, bool] = {}
        self._observer: BaseObserver | None = None

    def start(self) -> None:
        """Listen, or listen anew to a folder that was replaced."""
        self.stop()
        self._observer = observer = Observer()
        with suppress(OSError):  # The system is out of watches, and scans do it all.
            observer.schedule(self, str(self._folder), recursive=True, event_filter=CHANGES)
            observer.start()

    @property
    def deaf(self) -> bool:
        """Listening ends when the folder is deleted, though a new one may take its inode."""
        observer = self._observer
        return bool(
            observer
            and observer.is_alive()
            and not all(each.is_alive() for each in observer.emitters)
        )

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()

    def take(self) -> list[tuple[str, bool]]:
        """Each path, and whether the last that was heard is that its writer has finished."""
        with self._lock:
            paths, self._paths = self._paths, {}
        return sorted(paths.items())

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            if not self._paths:
                self._bell.ring()
            closed = isinstance(event, events.FileClosedEvent | events.FileMovedEvent)
            self._paths[str(event.dest_path or event.src_path)] = closed
