"""The files that wait, each until its own time."""

import heapq
import math
import time
from dataclasses import dataclass

from nst_cli.watch.writing import Stamp


@dataclass
class Entry:
    """`since` is when the file was first seen as it now is; `setbacks` lengthen its waits."""

    name: str
    stamp: Stamp
    since: float
    slow: bool
    moving: bool = False
    setbacks: int = 0
    due: float = math.inf

    @property
    def quiet(self) -> float:
        return time.monotonic() - self.since


class Agenda:
    """An entry that has been taken stays in `entries` until it is put back or removed."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._queues: dict[bool, list[tuple[float, str]]] = {False: [], True: []}

    def put(self, entry: Entry, seconds: float) -> None:
        entry.due = time.monotonic() + seconds
        self.entries[entry.name] = entry
        heapq.heappush(self._queues[entry.slow], (entry.due, entry.name))

    def hasten(self, name: str) -> None:
        """Begin on a file that has just been closed, so that painting and settling overlap."""
        entry = self.entries.get(name)
        if entry and entry.due < math.inf and not (entry.slow or entry.moving or entry.setbacks):
            self.put(entry, 0)

    def next_due(self, slow: bool) -> float:
        queue = self._queues[slow]
        while queue:
            due, name = queue[0]
            if name in self.entries and self.entries[name].due == due:
                return due
            heapq.heappop(queue)
        return math.inf

    def crowd(self, slow: bool) -> int:
        """About how many are due, counted no further than is useful."""
        now = time.monotonic()
        return sum(due <= now for due, _ in self._queues[slow][:63])

    def take(self, slow: bool) -> Entry | None:
        if self.next_due(slow) > time.monotonic():
            return None
        entry = self.entries[heapq.heappop(self._queues[slow])[1]]
        entry.due = math.inf
        return entry
