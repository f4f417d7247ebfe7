"""Training a user's own style, with progress and previews."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from nst import Monitor, NstError, PictureError, Settings, devices, own_styles, places
from nst.backends.feedforward.lesson import GRAPH, Manner
from nst.backends.feedforward.trainer import nearest_built_in, train_style
from nst.imaging import writers
from nst.imaging.picture import Frame, Picture
from nst.imaging.pixels import Pixels
from nst.networks.graph import Weights
from nst.networks.network import Network
from nst.sheet import contact_sheet
from nst.training.loop import Budget
from nst.training.photos import Source, any_of, read_pixels, read_small
from nst.training.samples import sample_photos
from nst.training.scenes import samples_and_scenes
from nst_cli.commands.app import INTERRUPTED
from nst_cli.pipeline.scan import Kind, kind_of, walk
from nst_cli.terminal import progress_bar, say, warn

MAX_PHOTOS = 300
# With fewer photos than this, made-up scenes fill the gap.
ENOUGH_PHOTOS = 50


def learn(
    picture: Path,
    header: Mapping[str, str],
    photos: Path | None,
    minutes: float,
    settings: Settings,
    *,
    overwrite: bool,
) -> int:
    """Train and store the style that `header` names in its title. Returns the exit status."""
    own_styles.check_name(name := header["title"], overwrite=overwrite)
    painting, source = read_pixels(picture), _source(photos)
    device = devices.torch_device(settings.device, settings.threads)
    sheet = places.state() / "training" / f"{name}.jpg"
    say(f"Learning {picture} for {minutes:g} minutes. Previews go to {sheet}.")
    try:
        with progress_bar(f"Learning {name}") as show:
            monitor = Monitor(lambda now: show(now.fraction, 60 * minutes * (1 - now.fraction)))
            manner = Manner(size=round(Manner.size * float(settings.stroke_size)))
            data, checkpoint = train_style(
                painting,
                source,
                start=nearest_built_in(painting, manner, device, monitor.part(0, 0)),
                manner=manner,
                budget=Budget(minutes),
                header=header,
                device=device,
                monitor=monitor,
                on_checkpoint=lambda weights: _write_sheet(weights, sheet, settings),
            )
    except KeyboardInterrupt:
        warn("Stopped. Run the same command again to go on.")
        return INTERRUPTED
    path = own_styles.store(data, name)
    checkpoint.unlink()
    say(f"{name} is ready for --style, GIMP and nst-watch. To share it, copy {path}.")
    return 0


def _source(folder: Path | None) -> Source:
    if folder is None:
        return samples_and_scenes
    paths = [Path(each) for each in walk(str(folder), [], lambda _: None)]
    paths = [path for path in paths if kind_of(path) is Kind.PICTURE]
    photos: list[Pixels] = []
    with progress_bar("Reading the photos") as show:
        chosen = paths[:: len(paths) // MAX_PHOTOS + 1]
        for index, path in enumerate(chosen):
            show(index / len(chosen))
            with suppress(PictureError):
                photos.append(read_small(path))
    if not photos:
        raise NstError(f"There are no photos that can be read in {folder}.")

    def draw(random: np.random.Generator) -> Pixels:
        own = random.random() < 0.5 + len(photos) / ENOUGH_PHOTOS / 2
        return (any_of(photos) if own else samples_and_scenes)(random)

    return draw


def _write_sheet(weights: Weights, path: Path, settings: Settings) -> None:
    network = Network(GRAPH, weights, settings.device, settings.threads)
    cells = [network.paint(each[:300, :450], None, 0, Monitor()) for each in sample_photos()]
    sheet = Picture([Frame(contact_sheet(cells, [""] * len(cells), 2))])
    (partial := path.with_suffix(".part")).write_bytes(writers.encode(sheet, "jpeg"))
    partial.replace(path)
