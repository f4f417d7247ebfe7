"""The coordinator's side of a cluster."""

import logging
import os
import secrets
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import distributed

from nst import Monitor, NstError, Painter, PictureError, Progress
from nst_cli.cluster.order import Commission, fulfil
from nst_cli.pipeline.easel import Painting
from nst_cli.pipeline.recipe import digest
from nst_cli.terminal import warn

CONNECT_SECONDS, CENSUS_SECONDS, POLL_SECONDS = 10, 2, 0.25
# Files in hand for each of the workers' threads, so that none waits for the coordinator.
LEAD = 1.5


class ClusterEasel:
    """An Easel, for use in a `with` block. `scheduler` is an address or a scheduler file."""

    def __init__(self, scheduler: str, painter: Painter) -> None:
        logging.disable(logging.ERROR)  # What matters of Dask's log is raised, too.
        self._commission = Commission.of(painter, f"nst-{secrets.token_hex(8)}")
        self._progress: dict[int, Progress] = {}
        self._tickets, self._threads, self._next_census = count(), -1, 0.0
        where = {"scheduler_file" if os.path.isfile(scheduler) else "address": scheduler}
        try:
            self._client = distributed.Client(**where, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise NstError(f"No Dask scheduler answers at {scheduler} ({error}).") from error
        self._client.subscribe_topic(self._commission.name, self._note)

    def __enter__(self) -> "ClusterEasel":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure and self._client.status == "running":  # Dask lets a running task run on.
            with suppress(OSError):
                distributed.Event(self._commission.name, self._client).set()
        self._client.close(timeout=CONNECT_SECONDS)

    def places(self) -> int:
        """Workers come and go, as a queueing system grants them."""
        if time.monotonic() >= self._next_census:
            self._next_census = time.monotonic() + CENSUS_SECONDS
            threads = sum(self._asking(self._client.nthreads).values())
            if self._threads and not threads:
                warn("Waiting for workers.")
            self._threads = threads
        return int(LEAD * self._threads) + 1

    def paint(
        self, source: Path, data: bytes, monitor: Monitor, on_start: Callable[[], None]
    ) -> Painting:
        on_start()
        ticket = next(self._tickets)
        order = (fulfil, self._commission, source.absolute(), digest(data), ticket)
        future = self._asking(lambda: self._client.submit(*order, pure=False))
        self._progress[ticket] = Progress(0)
        try:
            while True:
                with suppress(TimeoutError):
                    return Painting(*future.result(POLL_SECONDS))
                monitor.report(self._progress[ticket].fraction, self._progress[ticket].seconds_left)
        except distributed.KilledWorker as error:
            raise PictureError("several workers died while painting it; try --max-size") from error
        except (CancelledError, OSError) as error:
            raise _lost() from error
        except ImportError as error:
            raise NstError(f"A worker lacks nst or a library of it ({error}).") from error
        finally:
            del self._progress[ticket]
            future.release()

    def _note(self, event: tuple[float, list[Any]]) -> None:
        ticket, fraction, seconds_left = event[1]
        if ticket in self._progress:
            self._progress[ticket] = Progress(fraction, seconds_left)

    def _asking(self, question: Callable[[], Any]) -> Any:
        try:
            return question()
        except Exception as error:  # A client that is reconnecting fails in many ways.
            raise _lost() from error


def _lost() -> NstError:
    return NstError("The Dask scheduler has gone. Run it again to go on.")
