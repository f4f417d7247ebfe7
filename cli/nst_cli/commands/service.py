"""nst service."""

import sys
from pathlib import Path
from typing import Any

import click

from nst import SettingsError
from nst_cli.commands import watch
from nst_cli.commands.app import flag
from nst_cli.commands.options import as_arguments
from nst_cli.terminal import say

FOR_GIMP = "The worker for a Flatpak or Snap GIMP."


@click.group()
def service() -> None:
    """Run nst-watch, or the worker for a sandboxed GIMP, whenever you are logged in."""


@service.command(no_args_is_help=True)
@watch.with_watch
@flag("--gimp", FOR_GIMP)
def install(config: Path | None, values: dict[str, Any], gimp: bool) -> None:
    """Set up the service with nst-watch's arguments, and start it. It replaces an earlier one."""
    from nst_cli import services, worker
    from nst_cli.watch.daemon import check

    if gimp and (values or config):
        raise SettingsError("--gimp is a service of its own; install it separately.")
    if gimp:
        return say(services.install(services.GIMP, list(worker.COMMAND)))
    check(watches := watch.watches_of(config, values))
    if config:
        arguments = as_arguments({"config": config.absolute()})
    else:
        first = watches[0]
        folders = {"output": first.output, "move_done": first.move_done}
        given = folders | {"move_after": values.get("move_after")} | dict(first.options)
        arguments = [str(first.inbox), *as_arguments(given)]
    command = [sys.executable, "-I", "-m", watch.__name__, *arguments]
    return say(services.install(services.WATCH, command))


@service.command()
@flag("--gimp", FOR_GIMP)
@flag("--all", "Both services.", "both")
def uninstall(gimp: bool, both: bool) -> None:
    """Stop the service and remove it."""
    from nst_cli import services

    chosen = services.GIMP if gimp else services.WATCH
    names = [name for name in services.installed() if both or name == chosen]
    for name in names:
        services.uninstall(name)
    say(f"Removed {' and '.join(names)}." if names else "No such service is installed.")
