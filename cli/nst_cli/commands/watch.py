"""nst-watch."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nst import SettingsError
from nst_cli.commands.app import CONTEXT, FOLDER, PATH, flag, run, with_version
from nst_cli.commands.options import with_settings

if TYPE_CHECKING:
    from nst_cli.watch.config import Watch


def with_watch(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments of a watch. It receives `config`, and those used as `values`."""

    @click.argument("input", metavar="[FOLDER]", required=False, type=PATH)
    @click.option("--output", "-o", type=FOLDER, help="The results' folder.")
    @with_settings
    @click.option("--move-done", type=FOLDER, help="Move painted originals here.")
    @click.option(
        "--move-after", type=float, metavar="SECONDS", help="Once quiet this long.  [default: 60]"
    )
    @click.option("--config", type=PATH, metavar="FILE", help="A TOML file of folders to watch.")
    @wraps(command)
    def wrapper(options: dict[str, Any], **arguments: Any) -> None:
        given = {key: arguments.pop(key) for key in ("input", "output", "move_done", "move_after")}
        values = {key: value for key, value in given.items() if value is not None}
        command(values=values | options, **arguments)

    return wrapper


def watches_of(config: Path | None, values: dict[str, Any]) -> "list[Watch]":
    """`values` has the keys of a config file."""
    from nst_cli.watch.config import read_config, watch_from

    if config and values:
        raise SettingsError(f"With --config, {next(iter(values))} belongs in that file.")
    if not config and os.path.isfile(given := values.get("input", "")):
        raise SettingsError(f"{given} is not a folder. If it lists folders, give it as --config.")
    if not config and not {"input", "output"} <= values.keys():
        raise SettingsError("Give a folder and --output, or --config.")
    return read_config(config) if config else [watch_from(values, Path.cwd())]


@click.command(context_settings=CONTEXT, no_args_is_help=True)
@with_watch
@flag("--json", "Print one line of JSON a file.", "as_json")
@with_version
def watch(config: Path | None, values: dict[str, Any], as_json: bool) -> None:
    """Paint each picture that comes into a folder, once.

    nst-watch inbox/ -o painted/ --style starry-night

    With no --style, the name of a picture's subfolder is its style, and the default is for
    pictures at the top.
    """
    from nst_cli.watch.daemon import serve
    from nst_cli.watch.log import Log

    serve(watches_of(config, values), Log(as_json=as_json))


def main() -> None:
    run(watch)


if __name__ == "__main__":
    main()
