"""The note that stands where a bad file's painting would be."""

import os
from pathlib import Path

from nst import Monitor
from nst_cli.pipeline import storage
from nst_cli.pipeline.job import MAX_BASE_BYTES, Outcome
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import digest
from nst_cli.terminal import printable
from nst_cli.watch.errands import Errand

ENDING = "nst-watch tries it again when it changes.\n"


def update(errand: Errand, outcome: Outcome, ledger: Ledger) -> None:
    """Leave a note if the file failed, and take away one from an earlier failure."""
    task = errand.task
    name = os.fsdecode(os.fsencode(task.source.name)[:MAX_BASE_BYTES])
    note = task.folder / f"{name}.failed.txt"
    if outcome.status != "skipped" and _is_ours(note):
        note.unlink()
    if outcome.status == "failed":
        text = printable(f"{task.source} was not painted: {outcome.message}.")
        partial = storage.partial_name(task.folder, job := digest(os.fsencode(note)))
        task.folder.mkdir(parents=True, exist_ok=True)
        with ledger.claim(job, partial, Monitor()):
            storage.write_durably(partial, f"{text}\n{ENDING}".encode())
            storage.add_name(partial, note)


def _is_ours(note: Path) -> bool:
    lines = note.read_bytes().splitlines(keepends=True) if note.is_file() else []
    return lines[1:] == [ENDING.encode()]
