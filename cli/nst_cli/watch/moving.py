"""Moving an original away without ever being left with no copy of it."""

import os
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

from nst import Monitor
from nst_cli.pipeline import storage
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import digest


def move_original(
    source: Path, data: bytes, target: Path, ledger: Ledger, check: Callable[[], None]
) -> Path:
    """Move a file that holds `data` to `target` or a numbered name beside it; returns which.

    `check` raises if the source has changed.
    """
    job = digest(os.fsencode(f"move\0{source}"))
    partial = storage.partial_name(target.parent, job)
    numbered = (target.with_stem(f"{target.stem}-{number}") for number in count(2))
    target.parent.mkdir(parents=True, exist_ok=True)
    with ledger.claim(job, partial, Monitor()):
        # A copy, even on one disk: a second link would change the stamp that guards the source.
        storage.write_durably(partial, data)
        if not storage.holds(partial, data):
            raise OSError(f"the copy in {target.parent} differs from the original")
        storage.copy_attributes(source, partial)
        check()
        moved = next(
            name
            for name in chain([target], numbered)
            if storage.add_name(partial, name)
            or (storage.holds(name, data) and name.resolve() != source)
        )
    storage.sync_folder(target.parent)
    check()
    source.unlink()
    return moved
