"""What every command has in common."""

import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import nst
from nst_cli.terminal import warn

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
CONTEXT = {"help_option_names": ["-h", "--help"], "show_default": True}
# A file that cannot be read gets its own line, and does not stop the command.
PATH = click.Path(path_type=Path, readable=False)
FOLDER = click.Path(path_type=Path, readable=False, file_okay=False)

Function = TypeVar("Function", bound=Callable[..., Any])

with_version = click.version_option(nst.__version__, message="nst %(version)s")


def flag(name: str, text: str, *keyword: str) -> Callable[[Function], Function]:
    return click.option(name, *keyword, is_flag=True, help=text)


def run(command: click.Command) -> None:
    """Run a command, with a line in place of a traceback for what the user can put right."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # It would announce each retry.
    try:
        status = command(standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = INTERRUPTED
    except (nst.NstError, OSError) as error:
        warn(f"Error: {error}")
        status = MISUSED if isinstance(error, nst.SettingsError | nst.StyleError) else FAILED
    gc.freeze()  # Collecting the libraries' objects would take longer than painting a photo.
    sys.exit(status)
