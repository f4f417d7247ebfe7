"""nst-watch under stress, and its speed: watch.py PHOTO [--only PART]..."""

import os
import random
import shutil
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import typer
from measure import command, resized, row, scratch, timed
from support.commands import line, tree, until
from support.daemon import Daemon
from support.pictures import distance, encoded, load, variant

import nst
from nst_cli.pipeline.ledger import Ledger
from nst_cli.pipeline.recipe import recipe_of
from nst_cli.watch.config import Watch
from nst_cli.watch.records import Record, store
from nst_cli.watch.writing import stamp_of

FILES, BURST, KILLS, FINISHED = 2000, 100, 20, 50_000
STYLE = ("--style", "starry-night")
NATIVE = (*STYLE, "--stroke-size", "native")


def deliver(path: Path, data: bytes, way: int) -> None:
    half, staging = len(data) // 2, path.parents[2] / "staging" / path.name
    if way == 0:
        path.write_bytes(data)
    elif way in (1, 2):  # A download, or a move from elsewhere.
        first = path.with_suffix(".crdownload") if way == 1 else staging
        first.write_bytes(data)
        first.rename(path)
    elif way == 3:  # A slow copy.
        with path.open("wb", buffering=0) as file:
            for start in range(0, len(data), half // 3):
                file.write(data[start : start + half // 3])
                time.sleep(0.1)
    else:  # A writer that closes the file and comes back, with or without preallocating.
        path.write_bytes(data[:half].ljust(len(data) * (way == 5), b"\0"))
        time.sleep(1.5)
        with path.open("r+b") as file:
            file.write(data)


def usage(daemon: Daemon) -> tuple[float, float]:
    """Processor seconds and resident megabytes, over all its processes."""
    fields = [
        Path(f"/proc/{pid}/stat").read_text().split()
        for pid in (daemon.process.pid, *daemon.painters())
    ]
    seconds = sum(int(each[13]) + int(each[14]) for each in fields) / os.sysconf("SC_CLK_TCK")
    return seconds, sum(int(each[23]) for each in fields) * os.sysconf("SC_PAGE_SIZE") / 1e6


def stress(photo: Path, folder: Path) -> None:
    dice, inbox, out, done = random.Random(0), folder / "in", folder / "out", folder / "done"
    names = [f"{n // BURST}/{n}.{'bmp' if n % 3 else 'png'}" for n in range(FILES)]
    files = {name: encoded(variant(n), name[-3:]) for n, name in enumerate(names)}
    arguments = (inbox, "-o", out, "--move-done", done, "--move-after", 8, *NATIVE)
    inbox.mkdir()
    (folder / "staging").mkdir()
    daemon = Daemon(folder, *arguments)
    with ThreadPoolExecutor(BURST) as pool:
        for burst in range(KILLS):
            (inbox / str(burst)).mkdir()
            chosen = names[burst * BURST :][:BURST]
            writers = [
                pool.submit(deliver, inbox / name, files[name], dice.randrange(6))
                for name in chosen
            ]
            time.sleep(dice.uniform(0.8, 2.5))
            victims = [daemon.process.pid, *daemon.painters()]
            for pid in dice.choice([victims, victims[:1], victims[1:2]]):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)
            if daemon.process.poll() is not None:
                daemon = Daemon(folder, *arguments)
            for writer in writers:
                writer.result()
    with daemon:
        until(lambda: not tree(inbox), 900)

    wanted = {f"{name[:-4]}-starry-night.png": n for n, name in enumerate(names)}
    found = set(tree(out))
    wrong = sum(
        distance(load(out / name), nst.stylize(variant(n), stroke_size="native")).max() > 0
        for name, n in wanted.items()
        if name in found
    )
    harmed = sum((done / name).read_bytes() != data for name, data in files.items())
    faults = {"lost": len(wanted.keys() - found), "partial": wrong, "harmed": harmed}
    faults["doubled or temporary"] = len(found - wanted.keys()) + len(tree(done)) - FILES
    row(f"{FILES} files, {KILLS} kills", *(f"{count} {what}" for what, count in faults.items()))
    assert not any(faults.values())


def memory(photo: Path, folder: Path) -> None:
    (inbox := folder / "in").mkdir()
    with Daemon(folder, inbox, "-o", folder / "out", *NATIVE) as daemon:
        for number in range(1, FILES + 1):
            (inbox / f"{number}.jpg").write_bytes(encoded(variant(number)))
            if number % 500 == 0:
                daemon.wait(number)
                row(f"memory after {number} files", f"{usage(daemon)[1]:.0f} MB")


def speed(photo: Path, folder: Path) -> None:
    pixels, inbox = np.asarray(resized(photo, (1152, 864))), folder / "in"
    (burst := folder / "burst").mkdir()
    for number in range(100):
        (burst / f"{number}.jpg").write_bytes(encoded(np.roll(pixels, 9 * number, 1), quality=92))
    batch, _ = command(*line("nst-batch", burst, "-o", folder / "batch"))
    inbox.mkdir()
    with Daemon(folder, inbox, "-o", folder / "out", *STYLE) as daemon:
        time.sleep(3)
        waits = []
        for number in range(7):
            shutil.copy(burst / f"{number}.jpg", inbox)
            waits.append(
                timed(lambda n=number: until((folder / f"out/{n}-starry-night.jpg").exists))
            )
        row("1 MP, from close to result", statistics.median(waits), f"longest {max(waits):.2f}")
        burst.rename(inbox / "burst")
        seconds = timed(lambda: daemon.wait(107))
    row("burst of 100", seconds, f"{seconds / batch:.2f} × nst-batch's {batch:.1f} s")


def idle(photo: Path, folder: Path) -> None:
    """The files are entered in the ledger as done, which is what painting them would leave."""
    watch, recipe = Watch(folder / "in", folder / "out", {}), recipe_of(nst.Painter(nst.Settings()))
    with Ledger() as ledger, ledger.transaction():
        for number in range(FINISHED):
            (path := watch.inbox / (name := f"{number // 500}/{number}.jpg")).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(b"done")
            store(
                ledger,
                watch.key,
                name,
                Record(stamp_of(path.stat()), recipe[:16], "done")._asdict(),
            )
    with Daemon(folder, watch.inbox, "-o", watch.output, *STYLE) as daemon:
        time.sleep(10)
        before, seconds = usage(daemon)[0], timed(lambda: time.sleep(300))
        used, megabytes = usage(daemon)
        assert not daemon.records("failed")
    row(
        f"idle beside {FINISHED} files",
        f"{(used - before) / seconds:.2%} of a core",
        f"{megabytes:.0f} MB",
    )


def main(photo: Path, only: list[str] | None = None) -> None:
    for part in (stress, memory, speed, idle):
        if not only or part.__name__ in only:
            with scratch() as folder:
                part(photo, folder)


if __name__ == "__main__":
    typer.run(main)
