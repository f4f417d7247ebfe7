"""Requests that run beside the dialog, so that it never waits."""

from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from gi.repository import GLib

from nst_gimp.client import Call, FilterError, Reply

POLL_SECONDS = 0.03


class Lane:
    """Holds one request at a time. A new one drops the last, whose replies are then never shown.

    Callbacks run on the dialog's thread.
    """

    def __init__(self, on_error: Callable[[str], None]) -> None:
        self._on_error, self._dropped = on_error, Event()

    def start(
        self, call: Callable[[], Call], on_reply: Callable[..., None], *, held: bool = False
    ) -> None:
        """A `held` request stays open after its last reply, until it is dropped."""
        self.drop()
        self._dropped = dropped = Event()

        def deliver(callback: Callable[..., None], *arguments: Any) -> None:
            GLib.idle_add(lambda: None if dropped.is_set() else callback(*arguments))

        def work() -> None:
            try:
                with call() as running:
                    while reply := _next(running, dropped):
                        deliver(on_reply, *reply)
                        if reply[0].get("done") and not held:
                            return
            except FilterError as error:
                deliver(self._on_error, str(error))

        Thread(target=work, daemon=True).start()

    def drop(self) -> None:
        self._dropped.set()


def _next(call: Call, dropped: Event) -> Reply | None:
    while not dropped.is_set():
        if call.ready(POLL_SECONDS):
            return call.read()
    return None
