"""The processes that paint. Each has one file at a time, so a crash tells whose it was."""

import multiprocessing
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from nst import NstError
from nst_cli.pipeline.ledger import Ledger
from nst_cli.watch import errands
from nst_cli.watch.config import Watch
from nst_cli.watch.errands import Errand, Report

OWN_FAULTS = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP")
SLOW_NICENESS = 15


class Hand:
    """One painter's process. `connection` becomes readable when there is something to `collect`."""

    def __init__(self, watches: Sequence[Watch], *, slow: bool) -> None:
        self.slow, self.ready = slow, False
        self.errand: Errand | None = None
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, watches, slow), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def free(self) -> bool:
        return self.ready and not self.errand

    def give(self, errand: Errand) -> None:
        self.errand = errand
        with suppress(OSError):  # `collect` then finds it dead.
            self.connection.send(errand)

    def collect(self) -> Report | None:
        """The errand's report. If the process has died, `connection` is closed."""
        try:
            report: Report | None = self.connection.recv()
        except (EOFError, OSError):
            return self._post_mortem()
        self.ready = True
        return report

    def stop(self) -> None:
        """Every step of an errand is safe to cut short."""
        self._process.kill()
        self._process.join()
        self.connection.close()

    def _post_mortem(self) -> Report:
        self._process.join(5)
        code = self._process.exitcode or 0
        self.stop()
        faults = {-getattr(signal, name): name for name in OWN_FAULTS if hasattr(signal, name)}
        if code <= 0 and code not in faults:
            return Report("killed")
        cause = faults.get(code, f"exit status {code}")
        if not self.ready:
            raise NstError(f"The painter cannot start ({cause}). Run `nst doctor`.")
        return Report("crashed", message=cause)


def _serve(connection: Connection, watches: Sequence[Watch], slow: bool) -> None:
    for name in ("SIGINT", "SIGIO"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    Thread(target=_die_with_parent, daemon=True).start()
    if slow and hasattr(os, "nice"):
        os.nice(SLOW_NICENESS)
    for watch in () if slow else watches[:4]:
        errands.warm_up(watch)
    with Ledger() as ledger, suppress(EOFError, ConnectionError):
        connection.send(None)
        while True:
            connection.send(errands.run(connection.recv(), ledger))
            while not ledger.catch_up() and not connection.poll(1):
                pass


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
