"""nst-batch."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nst import Settings
from nst_cli.commands.app import Version, new_app, run
from nst_cli.commands.options import with_settings

app = new_app()


@app.command(no_args_is_help=True)
@with_settings
def batch(
    inputs: Annotated[list[Path], typer.Argument(help="Pictures and folders.", readable=False)],
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="The results' folder.")
    ],
    *,
    options: dict[str, Any],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Paint again and replace results.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a file.")] = False,
    version: Version = False,
) -> None:
    """Paint pictures and folders of pictures. Originals are never changed.

    nst-batch photos/ more.jpg -o out/ --style starry-night
    """
    from nst_cli.batch import paint_all

    settings = Settings(**options)
    raise typer.Exit(
        paint_all(inputs, output, settings, overwrite=overwrite, dry_run=dry_run, as_json=as_json)
    )


def main() -> None:
    run(app)
