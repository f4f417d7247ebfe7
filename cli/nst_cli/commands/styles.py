"""nst styles."""

from pathlib import Path
from typing import Annotated

import typer

from nst_cli.commands.app import new_app
from nst_cli.terminal import printable, say, say_json

app = new_app()


@app.callback(invoke_without_command=True)
def styles(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    preview: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="Draw every style on this photo.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file for the preview.")
    ] = Path("styles.jpg"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
) -> None:
    """List the styles, preview them on a photo, or manage your own."""
    if context.invoked_subcommand:
        return
    from nst import catalogue

    found = catalogue.styles()
    if preview:
        from nst_cli.preview import write_preview

        write_preview(preview, found, output, overwrite=overwrite)
        say(f"Drew {len(found)} styles in {output}.")
    elif as_json:
        keys = ("name", "backend", "kind", "title", "credit")
        say_json([{key: getattr(style, key) for key in keys} for style in found])
    else:
        width = max(len(printable(style.name)) for style in found)
        for style in found:
            credit = f" ({style.credit})" * bool(style.credit)
            say(f"{printable(style.name):{width}}  {style.backend:11}  {style.title}{credit}")


@app.command()
def add(
    file: Annotated[Path, typer.Argument(help="A style file, a checkpoint or a picture.")],
    name: Annotated[str | None, typer.Option(help="By default the file's.")] = None,
    keep_picture: Annotated[
        bool, typer.Option("--keep-picture", help="Store the picture itself, for Gatys too.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace your style.")] = False,
) -> None:
    """Make a file one of your styles, so that it has a name here, in GIMP and in nst-watch."""
    from nst import own_styles

    path = own_styles.add(file, name or file.stem, keep_picture=keep_picture, overwrite=overwrite)
    say(f"Added {path.stem}. Its file is {path}.")


@app.command()
def remove(name: str) -> None:
    """Take one of your own styles out of the list."""
    from nst import own_styles

    say(f"Removed {name}. Its file is now {own_styles.remove(name)}.")
