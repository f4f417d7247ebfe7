"""A watch's folders on disk: whether they are there, and what is in them."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from nst_cli.pipeline.scan import is_litter, walk
from nst_cli.watch.config import Watch

Found = Iterator[tuple[str, os.stat_result]]


class Folders:
    """`ours` are the folders that any watch writes in. Those inside the inbox are not read."""

    def __init__(self, watch: Watch, ours: Collection[Path]) -> None:
        self._watch, self._root = watch, os.path.join(watch.inbox, "")
        self._excluded = [str(each) for each in ours if not watch.inbox.is_relative_to(each)]
        self._mounts: list[Path] | None = None

    def trouble(self) -> str | None:
        """Why no work can be done. The output folder is made once, and never again."""
        watch = self._watch
        if not os.path.isdir(watch.inbox):
            return f"{watch.inbox} is not there"
        if self._mounts is None:
            try:
                watch.output.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                return f"{watch.output} cannot be made ({error.strerror})"
            folders = filter(None, (watch.inbox, watch.output, watch.move_done))
            self._mounts = [up for f in folders for up in (f, *f.parents) if os.path.ismount(up)]
        missing = [each for each in self._mounts if not os.path.ismount(each)]
        missing += [] if os.path.isdir(watch.output) else [watch.output]
        return f"{missing[0]} is not there" if missing else None

    def files(self, errors: list[OSError], folder: str | None = None) -> Found:
        """The name and status of each file in the inbox, or in one folder of it."""
        for entry in walk(folder or self._root, self._excluded, errors.append):
            with suppress(OSError):
                yield entry.path[len(self._root) :], entry.stat()

    def hinted(self, path: str) -> Found:
        name, real = path[len(self._root) :], Path(os.path.realpath(path))
        if not path.startswith(self._root) or any(map(is_litter, Path(name).parts)):
            return
        if any(map(real.is_relative_to, self._excluded)):
            return
        if os.path.isdir(path):
            yield from self.files([], path)
        elif os.path.isfile(path):
            with suppress(OSError):
                yield name, os.stat(path)
