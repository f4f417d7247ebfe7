"""nst train."""

from pathlib import Path
from typing import Annotated

import typer


def train(
    picture: Annotated[Path, typer.Argument(help="The painting to learn.")],
    name: Annotated[str | None, typer.Option(help="By default the picture's.")] = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="Longer is better.")] = 4.5,
    photos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Photos like those that it will paint.")
    ] = None,
    stroke_size: Annotated[float, typer.Option(min=0.3, max=3, help="2 doubles the strokes.")] = 1,
    artist: Annotated[str, typer.Option(help="For the style's credit.")] = "",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    threads: Annotated[int | None, typer.Option(help="Use fewer than all cores.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace your style.")] = False,
) -> None:
    """Make an instant style of your own from a picture. If it is stopped, run it again."""
    from nst import Settings
    from nst_cli.training import learn

    settings = Settings(stroke_size=stroke_size, device=device, threads=threads)
    header = {"title": name or picture.stem, "artist": artist}
    raise typer.Exit(learn(picture, header, photos, minutes, settings, overwrite=overwrite))
