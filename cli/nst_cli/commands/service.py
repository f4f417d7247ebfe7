"""nst service."""

import sys
from typing import Annotated, Any

import typer

from nst import SettingsError
from nst_cli.commands import watch
from nst_cli.commands.app import new_app
from nst_cli.commands.options import as_arguments, with_settings
from nst_cli.terminal import say

app = new_app("Run nst-watch, or the worker for a sandboxed GIMP, whenever you are logged in.")

Gimp = Annotated[bool, typer.Option("--gimp", help="The worker for a Flatpak or Snap GIMP.")]


@app.command(no_args_is_help=True)
@with_settings
def install(
    folder: watch.Folder = None,
    output: watch.Output = None,
    *,
    options: dict[str, Any],
    move_done: watch.MoveDone = None,
    move_after: watch.MoveAfter = None,
    config: watch.Config = None,
    gimp: Gimp = False,
) -> None:
    """Set up the service with nst-watch's arguments, and start it. It replaces an earlier one."""
    from nst_cli import services, worker
    from nst_cli.watch.daemon import check

    if gimp and (folder or config):
        raise SettingsError("--gimp is a service of its own; install it separately.")
    if gimp:
        return say(services.install(services.GIMP, list(worker.COMMAND)))
    given = {"output": output, "move_done": move_done, "move_after": move_after}
    check(watches := watch.watches_of(config, input=folder, **given, **options))
    if config:
        arguments = as_arguments({"config": config.absolute()})
    else:
        first = watches[0]
        given |= {"output": first.output, "move_done": first.move_done}
        arguments = [str(first.inbox), *as_arguments(given | dict(first.options))]
    command = [sys.executable, "-I", "-m", watch.__name__, *arguments]
    return say(services.install(services.WATCH, command))


@app.command()
def uninstall(
    gimp: Gimp = False,
    both: Annotated[bool, typer.Option("--all", help="Both services.")] = False,
) -> None:
    """Stop the service and remove it."""
    from nst_cli import services

    chosen = services.GIMP if gimp else services.WATCH
    names = [name for name in services.installed() if both or name == chosen]
    for name in names:
        services.uninstall(name)
    say(f"Removed {' and '.join(names)}." if names else "No such service is installed.")
