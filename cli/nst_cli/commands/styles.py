"""nst styles."""

from pathlib import Path

import click

from nst_cli.commands.app import PATH, flag
from nst_cli.terminal import printable, say, say_json

SOURCES = {"feedforward": "one painting", "gated-gan": "a collection", "meta": "a picture"}


@click.group(invoke_without_command=True)
@flag("--json", "Print a JSON list.", "as_json")
@click.option("--preview", type=PATH, metavar="PHOTO", help="Draw every style on this photo.")
@click.option("--output", "-o", type=PATH, default="styles.jpg", help="The file for the preview.")
@flag("--overwrite", "Replace that file.")
def styles(as_json: bool, preview: Path | None, output: Path, overwrite: bool) -> None:
    """List the styles, preview them on a photo, or manage your own."""
    if click.get_current_context().invoked_subcommand:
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
            credit, source = f" ({style.credit})" * bool(style.credit), SOURCES[style.backend]
            say(f"{printable(style.name):{width}}  {source:12}  {style.title}{credit}")


@styles.command()
@click.argument("file", type=PATH)
@click.option("--name", help="By default the file's.")
@flag("--keep-picture", "Store the picture itself, for Gatys too.")
@flag("--overwrite", "Replace your style.")
def add(file: Path, name: str | None, keep_picture: bool, overwrite: bool) -> None:
    """Name a style file, a checkpoint or a picture, for use here, in GIMP and in nst-watch."""
    from nst import own_styles

    path = own_styles.add(file, name or file.stem, keep_picture=keep_picture, overwrite=overwrite)
    say(f"Added {path.stem}. Its file is {path}.")


@styles.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take one of your own styles out of the list."""
    from nst import own_styles

    say(f"Removed {name}. Its file is now {own_styles.remove(name)}.")
