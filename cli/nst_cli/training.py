"""Training a user's own styles, with progress and previews."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from nst import Monitor, NstError, PictureError, Settings, catalogue, devices, own_styles, places
from nst.backends.feedforward import trainer as feedforward
from nst.backends.gated_gan import trainer as gated_gan
from nst.backends.gated_gan.generator import GATED
from nst.backends.meta.generated import generated
from nst.imaging import writers
from nst.imaging.picture import Frame, Picture
from nst.imaging.pixels import Pixels
from nst.networks.graph import Graph, Weights
from nst.networks.network import Network
from nst.sheet import contact_sheet
from nst.training.loop import Budget
from nst.training.painting import Manner
from nst.training.photos import Source, any_of, read_pixels, read_small
from nst.training.samples import sample_photos
from nst.training.scenes import samples_and_scenes
from nst_cli.commands.app import INTERRUPTED
from nst_cli.pipeline.scan import Kind, kind_of, walk
from nst_cli.terminal import counted, progress_bar, say, warn

MAX_PHOTOS, MAX_PAINTINGS = 300, 1000
# With fewer photos than this, made-up scenes fill the gap.
ENOUGH_PHOTOS = 50

# Trains, and gives the content of each style's file and the checkpoint.
Work = Callable[[Source, torch.device, Monitor], tuple[list[bytes], Path]]


@dataclass(frozen=True)
class Course:
    """What the user asked for. Raises StyleError if a name cannot be had."""

    names: Sequence[str]
    artist: str
    photos: Path | None
    minutes: float
    settings: Settings
    overwrite: bool

    def __post_init__(self) -> None:
        for name in self.names:
            own_styles.check_name(name, overwrite=self.overwrite)

    @property
    def sheet(self) -> Path:
        return places.state() / "training" / f"{self.names[0]}.jpg"

    def header(self, name: str) -> dict[str, str]:
        return {"title": name, "artist": self.artist}


def learn_picture(picture: Path, course: Course) -> int:
    """Train and store the style. Returns the exit status."""
    painting = read_pixels(picture)
    manner = Manner(size=round(Manner.size * float(course.settings.stroke_size)))

    def work(photos: Source, device: torch.device, monitor: Monitor) -> tuple[list[bytes], Path]:
        data, checkpoint = feedforward.train_style(
            painting,
            photos,
            start=generated(
                catalogue.from_file(picture),
                monitor.part(0, 0),
                manner.size,
                course.settings.threads,
            ),
            manner=manner,
            budget=Budget(course.minutes),
            header=course.header(course.names[0]),
            device=device,
            monitor=monitor,
            on_checkpoint=lambda graph, weights: _write_sheet(graph, [weights], course),
        )
        return [data], checkpoint

    return _attend(course, str(picture), work)


def learn_collections(folders: Sequence[Path], recipe: gated_gan.Recipe, course: Course) -> int:
    """Train and store a style for each folder. Returns the exit status."""
    collections = {
        name: _read_folder(folder, MAX_PAINTINGS)
        for name, folder in zip(course.names, folders, strict=True)
    }

    def work(photos: Source, device: torch.device, monitor: Monitor) -> tuple[list[bytes], Path]:
        networks, checkpoint = gated_gan.train_collections(
            collections,
            photos,
            recipe=recipe,
            budget=Budget(course.minutes),
            device=device,
            monitor=monitor,
            on_checkpoint=lambda networks: _write_sheet(GATED, networks, course),
        )
        stroke_size, headers = float(course.settings.stroke_size), map(course.header, course.names)
        pairs = zip(networks, headers, strict=True)
        return [gated_gan.to_file(*pair, stroke_size) for pair in pairs], checkpoint

    return _attend(course, counted(sum(map(len, collections.values())), "picture"), work)


def _attend(course: Course, subject: str, work: Work) -> int:
    photos, seconds = _source(course.photos), 60 * course.minutes
    device = devices.torch_device(course.settings.device, course.settings.threads)
    say(f"Learning {subject} for {course.minutes:g} minutes. Previews go to {course.sheet}.")
    try:
        with progress_bar(f"Learning {', '.join(course.names)}") as show:
            monitor = Monitor(lambda now: show(now.fraction, seconds * (1 - now.fraction)))
            files, checkpoint = work(photos, device, monitor)
    except KeyboardInterrupt:
        warn("Stopped. Run the same command again to go on.")
        return INTERRUPTED
    for name, data in zip(course.names, files, strict=True):
        path = own_styles.store(data, name)
        say(f"{name} is ready for --style, GIMP and nst-watch. To share it, copy {path}.")
    checkpoint.unlink()
    return 0


def _read_folder(folder: Path, most: int) -> list[Pixels]:
    paths = sorted(Path(each) for each in walk(str(folder), [], lambda _: None))
    paths = [path for path in paths if kind_of(path) is Kind.PICTURE]
    chosen, pictures = paths[:: (len(paths) - 1) // most + 1 or 1], []
    with progress_bar(f"Reading {folder}") as show:
        for index, path in enumerate(chosen):
            show(index / len(chosen))
            with suppress(PictureError):
                pictures.append(read_small(path))
    if not pictures:
        raise NstError(f"There are no pictures that can be read in {folder}.")
    return pictures


def _source(folder: Path | None) -> Source:
    if folder is None:
        return samples_and_scenes
    photos = _read_folder(folder, MAX_PHOTOS)

    def draw(random: np.random.Generator) -> Pixels:
        own = random.random() < 0.5 + len(photos) / ENOUGH_PHOTOS / 2
        return (any_of(photos) if own else samples_and_scenes)(random)

    return draw


def _write_sheet(graph: Graph, networks: Sequence[Weights], course: Course) -> None:
    cells, captions = [], []
    for name, weights in zip(course.names, networks, strict=True):
        network = Network(graph, weights, course.settings.device, course.settings.threads)
        cells += [network.paint(each[:300, :450], None, 0, Monitor()) for each in sample_photos()]
        captions += [name] * len(sample_photos())
    sheet = Picture([Frame(contact_sheet(cells, captions, 2 if len(networks) == 1 else 4))])
    (partial := course.sheet.with_suffix(".part")).write_bytes(writers.encode(sheet, "jpeg"))
    partial.replace(course.sheet)
