"""From a batch's arguments to its tasks."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nst.imaging.formats import RAW_ADVICE, WRITTEN, format_of_suffix
from nst_cli.pipeline.job import Outcome, Task
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.scan import Kind, kind_of, walk

# Common in a folder, so they are only counted.
NOT_A_PICTURE, A_PAINTING = "it is not a picture", "it is one of nst's paintings"


def plan(
    inputs: list[Path], output: Path, forced: str | None, ledger: Ledger
) -> tuple[list[Task], list[Outcome]]:
    """The pictures to paint, and what became of all else. `forced` is the `format` setting."""
    tasks: dict[tuple[str, Path, str], Task] = {}
    outcomes: list[Outcome] = []
    output = output.resolve()
    for given in inputs:
        if not given.is_dir() and not given.is_file():
            outcomes.append(Outcome(given, "failed", message="there is no such file or folder"))
            continue
        for task in (
            _tasks_in(given, output, ledger, outcomes) if given.is_dir() else [Task(given, output)]
        ):
            kind = kind_of(task.source, named=task.source is given)
            if kind is Kind.PICTURE:
                tasks.setdefault(
                    (os.path.realpath(task.source), task.folder, task.source.name), task
                )
            else:
                other = NOT_A_PICTURE + " in a known format" * (task.source is given)
                reason = RAW_ADVICE if kind is Kind.RAW else other
                outcomes.append(Outcome(task.source, "skipped", message=reason))
    return _ranked(list(tasks.values()), forced), outcomes


def _tasks_in(
    folder: Path, output: Path, ledger: Ledger, outcomes: list[Outcome]
) -> Iterator[Task]:
    def report(error: OSError) -> None:
        outcomes.append(
            Outcome(Path(error.filename), "failed", message=f"it cannot be read ({error.strerror})")
        )

    # Where the photos are in the output folder, results are known by the ledger and not by place.
    mixed = folder.resolve().is_relative_to(output)
    sources = list(map(Path, walk(str(folder), [] if mixed else [str(output)], report)))
    results = {each for each in sources if ledger.is_output(each.resolve())}
    # A folder of nothing but paintings was given for them.
    beside_photos = results and any(kind_of(s) is Kind.PICTURE for s in sources if s not in results)
    for source in sources:
        if mixed and source in results:
            continue
        if beside_photos and source in results and ledger.is_unchanged_output(source.resolve()):
            outcomes.append(Outcome(source, "skipped", message=A_PAINTING))
        else:
            yield Task(source, output / source.parent.relative_to(folder))


def _ranked(tasks: list[Task], forced: str | None) -> list[Task]:
    """Settle beforehand which of two sources gets the plain name, so that no race decides it."""

    def formats(task: Task) -> set[str]:
        own = forced or format_of_suffix(task.source.suffix)
        return (
            {own}
            if own in WRITTEN and own != "gif"
            else {"png", own or ""}
            if own in ("gif", "bmp")
            else {"jpeg", "png"}
        )

    taken: set[tuple[Path, str, str]] = set()
    seconds = set()
    for task in sorted(tasks, key=lambda task: len(formats(task))):
        wanted = {(task.folder, task.source.stem, name) for name in formats(task)}
        if wanted & taken:
            seconds.add(task)
        taken |= wanted
    return [replace(task, second=task in seconds) for task in tasks]
