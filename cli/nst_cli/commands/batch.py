"""nst-batch."""

from pathlib import Path
from typing import Any

import click

from nst import Settings, SettingsError
from nst_cli.commands.app import CONTEXT, FOLDER, PATH, flag, run, with_version
from nst_cli.commands.options import with_settings


@click.command(context_settings=CONTEXT, no_args_is_help=True)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", required=True, type=FOLDER, help="The results' folder.")
@with_settings
@click.option("--scheduler", metavar="ADDRESS", help="Paint on a Dask cluster that you trust.")
@flag("--overwrite", "Paint again and replace results.")
@flag("--dry-run", "Say what would be done.")
@flag("--json", "Print one line of JSON a file.", "as_json")
@with_version
def batch(
    inputs: tuple[Path, ...],
    output: Path,
    options: dict[str, Any],
    scheduler: str | None,
    **choices: bool,
) -> int:
    """Paint pictures and folders of pictures. Originals are never changed.

    nst-batch photos/ more.jpg -o out/ --style starry-night
    """
    from nst_cli.batch import paint_all

    devices = options.pop("device", Settings.device).split(",")
    if scheduler and len(devices) > 1:
        raise SettingsError("On a cluster each worker has one device; start one for each card.")
    settings = [Settings(**options, device=each.strip()) for each in devices]
    return paint_all(list(inputs), output, settings, scheduler, **choices)


def main() -> None:
    run(batch)
