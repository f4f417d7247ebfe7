"""What every command has in common."""

import io
import sys
from typing import Annotated

import typer

import nst
from nst_cli.terminal import warn

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def new_app(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=description,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run(app: typer.Typer) -> None:
    """Run a command, with a line in place of a traceback for what the user can put right."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (nst.NstError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(MISUSED if isinstance(error, nst.SettingsError | nst.StyleError) else FAILED)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nst {nst.__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
