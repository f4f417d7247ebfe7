"""nst train."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nst import Settings, SettingsError


class Recipe(StrEnum):
    GATE = "gate"
    SCRATCH = "scratch"
    PAPER = "paper"


PICTURE_MINUTES = 4.5
# For each folder.
COLLECTION_MINUTES = {Recipe.GATE: 14, Recipe.SCRATCH: 45, Recipe.PAPER: 120}


def train(
    sources: Annotated[
        list[Path], typer.Argument(help="A painting, or folders that each hold a collection.")
    ],
    name: Annotated[str | None, typer.Option(help="By default the picture's or folder's.")] = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="Longer is better.  [default: 4.5, or 14 for each folder]"),
    ] = None,
    photos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Photos like those that it will paint.")
    ] = None,
    stroke_size: Annotated[float, typer.Option(min=0.3, max=3, help="2 doubles the strokes.")] = 1,
    artist: Annotated[str, typer.Option(help="For the style's credit.")] = "",
    recipe: Annotated[
        Recipe,
        typer.Option(help="For folders: add gates, or train a new network our way or the paper's."),
    ] = Recipe.GATE,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    threads: Annotated[int | None, typer.Option(help="Use fewer than all cores.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace your style.")] = False,
) -> None:
    """Make an instant style from a painting or a collection. If it is stopped, run it again."""
    folders = all(each.is_dir() for each in sources)
    if not folders and (len(sources) > 1 or recipe is not Recipe.GATE):
        other = next(each for each in sources if not each.is_dir())
        raise SettingsError(f"{other} is not a folder. Give folders, or one picture and no recipe.")
    names = [name or (each.resolve().name if folders else each.stem) for each in sources]
    if len({each.lower() for each in names}) < len(names):
        raise SettingsError("Several folders take their own names, which must differ.")
    settings = Settings(stroke_size=stroke_size, device=device, threads=threads)
    minutes = minutes or (len(sources) * COLLECTION_MINUTES[recipe] if folders else PICTURE_MINUTES)

    from nst_cli import training

    course = training.Course(names, artist, photos, minutes, settings, overwrite)
    raise typer.Exit(
        training.learn_collections(sources, recipe.value, course)
        if folders
        else training.learn_picture(sources[0], course)
    )
