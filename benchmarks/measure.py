"""What the benchmarks share: timing, peak memory, inputs and the table."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

# Importing nst tunes PyTorch through the environment, which a plain peer would lack.
PLAIN = ["env", "-u", "THP_MEM_ALLOC_ENABLE", "-u", "GOMP_SPINCOUNT"]
# A small process starts the command, since a child's peak memory begins at its parent's.
LAUNCHER = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss])"""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def warm(work: Callable[[], object], runs: int = 5) -> float:
    """The median, after one run that does not count."""
    work()
    return statistics.median(timed(work) for _ in range(runs))


def command(*words: object, runs: int = 1) -> tuple[float, float]:
    """Seconds and peak gigabytes of the median run."""
    launch = [*PLAIN, sys.executable, "-c", LAUNCHER, *map(str, words)]
    seconds, kilobytes = sorted(json.loads(subprocess.check_output(launch)) for _ in range(runs))[
        runs // 2
    ]
    return seconds, kilobytes * 1024 / 1e9


def peak_memory(processes: list[int]) -> float:
    """Gigabytes, of the largest."""
    statuses = (Path(f"/proc/{each}/status").read_text() for each in processes)
    return max(int(text.split("VmHWM:")[1].split()[0]) for text in statuses) * 1024 / 1e9


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def resized(photo: Path, size: tuple[int, int]) -> Image.Image:
    return Image.open(photo).convert("RGB").resize(size, Image.Resampling.LANCZOS)


@contextmanager
def scratch(*, cache: bool = True) -> Iterator[Path]:
    """A folder to work in, with a ledger of its own, and perhaps a cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        if cache:
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        yield Path(folder)
