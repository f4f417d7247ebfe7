"""The daemon's loop."""

import signal
import sqlite3
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from typing import Any

from nst import NstError, Painter, devices
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.sharing import side_by_side
from nst_cli.watch.config import Watch
from nst_cli.watch.crew import Hand
from nst_cli.watch.events import Bell
from nst_cli.watch.inbox import Inbox
from nst_cli.watch.log import Log
from nst_cli.watch.registry import registered

SWEEP_SECONDS = 30


def check(watches: list[Watch]) -> None:
    """Raise an NstError for what would stop every file."""
    for watch in watches:
        devices.resolve((painter := Painter(watch.settings(""))).settings.device)
        if "style" in watch.options:
            painter.refuse_idle_options()
    if not any(watch.inbox.is_dir() for watch in watches):
        raise NstError(f"There is no folder {watches[0].inbox}. Make it first.")


def serve(watches: list[Watch], log: Log) -> None:
    """Return on SIGTERM or Ctrl-C."""
    check(watches)
    ours = sorted({folder for w in watches for folder in (w.output, w.move_done) if folder})
    with ExitStack() as stack:
        for watch in watches:
            stack.enter_context(registered(watch, ours))
        ledger, bell = stack.enter_context(Ledger()), Bell()
        daemon = _Daemon([Inbox(watch, ours, ledger, bell, log) for watch in watches], ledger, bell)
        stack.callback(daemon.close)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, daemon.stop)
        for watch in watches:
            log.notice(f"Watching {watch.inbox}; paintings go to {watch.output}.")
        daemon.run()
    log.notice("Stopped.")


class _Daemon:
    def __init__(self, inboxes: list[Inbox], ledger: Ledger, bell: Bell) -> None:
        self._inboxes, self._ledger, self._bell = inboxes, ledger, bell
        self._watches = [inbox.watch for inbox in inboxes]
        self._quick = max(side_by_side(watch.settings("")) for watch in self._watches)
        self._hands: list[Hand] = []
        self._stopping, self._next_sweep = False, 0.0

    def run(self) -> None:
        while not self._stopping:
            self._hire()
            for inbox in self._inboxes:
                inbox.survey()
            self._sweep()
            for hand in self._hands:
                self._employ(hand)
            self._wait()

    def stop(self, *_: object) -> None:
        self._stopping = True
        self._bell.ring()

    def close(self) -> None:
        for inbox in self._inboxes:
            inbox.hints.stop()
        for hand in self._hands:
            hand.stop()
        self._next_sweep = 0
        self._sweep()

    def _hire(self) -> None:
        """Quick painters stand ready. The slow one starts with the first slow file."""
        while sum(not hand.slow for hand in self._hands) < self._quick:
            self._hands.append(Hand(self._watches, slow=False))
        if self._next_due(True) <= time.monotonic() and not any(each.slow for each in self._hands):
            self._hands.append(Hand(self._watches, slow=True))

    def _employ(self, hand: Hand) -> None:
        for inbox in list(self._inboxes) if hand.free else ():
            if errand := inbox.take(hand.slow):
                hand.give(errand)
                self._inboxes.remove(inbox)  # Folders take turns.
                self._inboxes.append(inbox)
                return

    def _wait(self) -> None:
        lanes = {hand.slow for hand in self._hands if hand.free}
        lanes |= {True} - {hand.slow for hand in self._hands}
        times = [*map(self._next_due, lanes), *(inbox.next_scan for inbox in self._inboxes)]
        sources: list[Any] = [self._bell.socket, *(hand.connection for hand in self._hands)]
        ready = wait(sources, max(min(times) - time.monotonic(), 0))
        if self._bell.socket in ready:
            self._bell.hush()
        for hand in [each for each in self._hands if each.connection in ready]:
            if not self._stopping:
                self._collect(hand)

    def _collect(self, hand: Hand) -> None:
        report, errand = hand.collect(), hand.errand
        if hand.connection.closed:
            self._hands.remove(hand)
            self._next_sweep = 0
        if report and errand:
            hand.errand = None
            next(each for each in self._inboxes if each.watch is errand.watch).settle(
                errand, report
            )

    def _next_due(self, slow: bool) -> float:
        return min(inbox.next_due(slow) for inbox in self._inboxes)

    def _sweep(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
            with suppress(OSError, sqlite3.OperationalError):
                self._ledger.sweep()
