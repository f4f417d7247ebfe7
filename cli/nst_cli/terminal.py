"""Writing to a terminal, where a file's name must stay text."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

ShowProgress = Callable[..., None]


def printable(text: object) -> str:
    """Control characters and undecodable bytes as escapes, so no name can steer the screen."""
    return "".join(
        each if each.isprintable() or each in "\u00a0\u202f\u3000\u200d" else ascii(each)[1:-1]
        for each in str(text)
    )


def say(text: object) -> None:
    print(printable(text), flush=True)


def warn(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_json(record: Mapping[str, Any] | list[Any]) -> None:
    sys.__stdout__.write(json.dumps(record, default=str) + "\n")  # type: ignore[union-attr]
    sys.__stdout__.flush()  # type: ignore[union-attr]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


@contextmanager
def progress_bar(title: str) -> Iterator[ShowProgress]:
    """Yields `show(fraction, seconds_left, note)`. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(title), total=1, note="")

        def show(fraction: float, seconds_left: float | None = None, note: str = "") -> None:
            left = (
                ""
                if seconds_left is None
                else "{}:{:02} left".format(*divmod(round(seconds_left), 60))
            )
            bar.update(task, completed=fraction, note=f"{note} {left}".strip())

        yield show
