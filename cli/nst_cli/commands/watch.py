"""nst-watch."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nst import SettingsError
from nst_cli.commands.app import Version, new_app, run
from nst_cli.commands.options import with_settings

if TYPE_CHECKING:
    from nst_cli.watch.config import Watch

app = new_app()

Folder = Annotated[Path | None, typer.Argument(help="The folder to watch.", readable=False)]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", file_okay=False, help="The results' folder.")
]
MoveDone = Annotated[
    Path | None, typer.Option(metavar="DIR", file_okay=False, help="Move painted originals here.")
]
MoveAfter = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Once they have been quiet this long.  [default: 60]"),
]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file of folders and their settings.")
]


def watches_of(config: Path | None, **given: Any) -> "list[Watch]":
    """`given` has the keys of a config file, with None for what was not given."""
    from nst_cli.watch.config import read_config, watch_from

    values = {key: value for key, value in given.items() if value is not None}
    if config and values:
        raise SettingsError(f"With --config, {next(iter(values))} belongs in that file.")
    if not config and not {"input", "output"} <= values.keys():
        raise SettingsError("Give a folder and --output, or --config.")
    return read_config(config) if config else [watch_from(values, Path.cwd())]


@app.command(no_args_is_help=True)
@with_settings
def watch(
    folder: Folder = None,
    output: Output = None,
    *,
    options: dict[str, Any],
    move_done: MoveDone = None,
    move_after: MoveAfter = None,
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a file.")] = False,
    version: Version = False,
) -> None:
    """Paint each picture that comes into a folder, once.

    nst-watch inbox/ -o painted/ --style starry-night

    With no --style, the name of a picture's subfolder is its style.
    """
    from nst_cli.watch.daemon import serve
    from nst_cli.watch.log import Log

    folders = {"input": folder, "output": output, "move_done": move_done, "move_after": move_after}
    serve(watches_of(config, **folders, **options), Log(as_json=as_json))


def main() -> None:
    run(app)


if __name__ == "__main__":
    main()
