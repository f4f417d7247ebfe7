"""The daemon's log: one line a file."""

import time
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from nst_cli.pipeline.job import Outcome
from nst_cli.terminal import say, say_json, warn

REMEMBERED = 10_000


class Log:
    """Files go to standard output, and all else to standard error."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._said: OrderedDict[str, None] = OrderedDict()

    def outcome(self, outcome: Outcome) -> None:
        if outcome.status == "skipped" and not outcome.message:
            return
        texts = {
            "painted": f"-> {outcome.output} ({outcome.seconds:.1f} s)",
            "done": f"was painted before, as {outcome.output or 'a file that has since gone'}",
        }
        text = texts.get(outcome.status, f"{outcome.status}: {outcome.message}")
        with suppress(OSError):  # The log's own disk can be the full one.
            if self._as_json:
                say_json(outcome.record())
            else:
                say(f"{_now()} {outcome.source} {text}")

    def moved(self, source: Path, target: str) -> None:
        self.notice(f"Moved {source} to {target}.")

    def notice(self, text: str) -> None:
        with suppress(OSError):
            warn(f"{_now()} {text}")

    def once(self, text: str) -> None:
        """For trouble that each new try meets again."""
        if text not in self._said:
            self.notice(text)
        self._said[text] = None
        if len(self._said) > REMEMBERED:
            self._said.popitem(last=False)


def _now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S")
