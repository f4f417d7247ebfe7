"""Which folders are, or have been, watched."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nst import NstError, places
from nst_cli.watch.config import Watch

VERSION = 1


@contextmanager
def registered(watch: Watch, ours: Collection[Path]) -> Iterator[None]:
    """Be the only daemon on a pair of folders."""
    lock, entry = _lock(watch), _folder() / f"{watch.key}.json"
    try:
        lock.acquire(timeout=1)  # `nst status` holds it for a moment.
    except Timeout:
        raise NstError(
            f"Another nst-watch already paints {watch.inbox} into {watch.output}."
        ) from None
    try:
        described = {"input": watch.inbox, "output": watch.output, "ours": list(ours)}
        partial = entry.with_suffix(".part")
        partial.write_text(json.dumps({"version": VERSION, **described}, default=str))
        partial.replace(entry)
        yield
    finally:
        lock.release()


def watches() -> Iterator[tuple[Watch, list[Path], bool]]:
    """Each watch, the folders that its daemon writes in, and whether that is running."""
    for path in sorted(_folder().glob("*.json")):
        entry = json.loads(path.read_bytes())
        watch = Watch(Path(entry["input"]), Path(entry["output"]), {})
        try:
            with _lock(watch).acquire(timeout=0):
                running = False
        except Timeout:
            running = True
        if running or watch.inbox.is_dir():
            yield watch, list(map(Path, entry["ours"])), running


def _folder() -> Path:
    return places.state() / "watches"


def _lock(watch: Watch) -> FileLock:
    return FileLock(_folder() / f"{watch.key}.lock")
