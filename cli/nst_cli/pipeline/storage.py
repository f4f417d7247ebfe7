"""Putting files on a disk whole, and without replacing any."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from nst import NstError, places

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def partial_name(folder: Path, job: str) -> Path:
    return folder / f".nst-{job[:16]}.part"


def check_writable(folder: Path) -> None:
    """Raise NstError if the folder can neither be written in nor made."""
    there = next(each for each in (folder, *folder.absolute().parents) if os.path.exists(each))
    if not os.access(there, os.W_OK):
        raise NstError(f"You cannot write in {there}. Choose another place for {folder}.")


def probe(path: Path) -> None:
    """Raise now what a full or read-only disk would raise after the painting."""
    path.unlink(missing_ok=True)
    path.write_bytes(bytes(1 << 15))
    path.unlink()


def write_durably(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)  # A leftover may be a second name of a finished file.
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def add_name(file: Path, name: Path) -> bool:
    """Give a finished file a free name; False if it is taken. The old name may remain."""
    try:
        os.link(file, name)
    except FileExistsError:
        return False
    except OSError:  # Memory cards and some shares have no links.
        with FileLock(places.state() / "rename.lock"):
            if os.path.lexists(name):
                return False
            file.rename(name)
    return True


def sync_folder(folder: Path) -> None:
    """Make new names survive a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def copy_attributes(source: Path, target: Path) -> None:
    """Dates, permissions and tags, as far as the target's disk has them."""
    with suppress(OSError):
        shutil.copystat(source, target)
