"""nst train."""

from pathlib import Path
from typing import Literal

import click

from nst import Settings, SettingsError
from nst_cli.commands.app import FOLDER, PATH, flag

PICTURE_MINUTES = 4.5
# For each folder, by recipe.
COLLECTION_MINUTES = {"gate": 14, "scratch": 45, "paper": 120}


@click.command()
@click.argument("sources", nargs=-1, required=True, type=PATH)
@click.option("--name", help="By default the picture's or folder's.")
@click.option(
    "--minutes",
    type=click.FloatRange(0.01),
    metavar="N",
    help="Longer is better.  [default: 4.5, or 14 for each folder]",
)
@click.option("--photos", type=FOLDER, help="Photos like those that it will paint.")
@click.option(
    "--stroke-size", type=click.FloatRange(0.3, 3), default=1, metavar="N", help="2 doubles it."
)
@click.option("--artist", default="", help="For the style's credit.")
@click.option(
    "--recipe",
    type=click.Choice(list(COLLECTION_MINUTES)),
    default="gate",
    help="For folders: add gates, or train a new network our way or the paper's.",
)
@click.option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps.")
@click.option("--threads", type=int, help="Use fewer than all cores.")
@flag("--overwrite", "Replace your style.")
def train(
    sources: tuple[Path, ...],
    name: str | None,
    minutes: float | None,
    photos: Path | None,
    stroke_size: float,
    artist: str,
    recipe: Literal["gate", "scratch", "paper"],
    device: str,
    threads: int | None,
    overwrite: bool,
) -> int:
    """Make an instant style from a painting or a collection. If it is stopped, run it again.

    SOURCES is one painting, or folders that each hold a collection.
    """
    folders = all(each.is_dir() for each in sources)
    if not folders and (len(sources) > 1 or recipe != "gate"):
        other = next(each for each in sources if not each.is_dir())
        raise SettingsError(f"{other} is not a folder. Give folders, or one picture and no recipe.")
    names = [name or (each.resolve().name if folders else each.stem) for each in sources]
    if len({each.lower() for each in names}) < len(names):
        raise SettingsError("Several folders take their own names, which must differ.")
    settings = Settings(stroke_size=stroke_size, device=device, threads=threads)
    minutes = minutes or (len(sources) * COLLECTION_MINUTES[recipe] if folders else PICTURE_MINUTES)

    from nst_cli import training

    course = training.Course(names, artist, photos, minutes, settings, overwrite)
    if folders:
        return training.learn_collections(sources, recipe, course)
    return training.learn_picture(sources[0], course)
