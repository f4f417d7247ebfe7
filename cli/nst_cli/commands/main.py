"""nst: styles, training, and looking after the installation."""

from typing import Any

import click
from click.shell_completion import get_completion_class

from nst import Monitor, NstError, SettingsError
from nst_cli.commands import batch, gimp, service, status, styles, train, watch
from nst_cli.commands.app import CONTEXT, FAILED, run, with_version
from nst_cli.terminal import progress_bar, say, warn

TO_PAINT = "To paint, use nst-batch, nst-watch or the filter in GIMP."


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as error:
            raise click.UsageError(f"{error.format_message()} {TO_PAINT}", ctx) from error


@click.group(
    cls=_Commands,
    help=f"Neural style transfer. {TO_PAINT}",
    context_settings=CONTEXT,
    commands=[styles.styles, train.train, status.status, service.service, gimp.install_gimp],
)
@with_version
def nst() -> None:
    pass


@nst.command()
def doctor() -> int:
    """Check the installation, and say what to do about any trouble."""
    from nst_cli.doctor import examine

    sound = True
    for finding in examine():
        say(f"{finding.level:8}{finding.text}")
        sound &= finding.level != "problem"
    return 0 if sound else FAILED


@nst.command()
@click.argument("networks", nargs=-1)
def download(networks: tuple[str, ...]) -> int:
    """Fetch the networks that training and pictures as styles need, to use them offline.

    NETWORKS are vgg16 and resnet18 by default. There is also vgg19.
    """
    from nst.perceptual import downloads

    if not set(networks) <= downloads.DOWNLOADS.keys():
        raise SettingsError(f"Choose from {', '.join(downloads.DOWNLOADS)}.")
    status = 0
    for network in networks or downloads.NEEDED:
        try:
            with progress_bar(f"Fetching {network}") as show:
                monitor = Monitor(lambda progress: show(progress.fraction, progress.seconds_left))
                path = downloads.fetch(network, monitor)
            say(f"{network} is in {path}.")
        except NstError as error:
            warn(f"Error: {error}")
            status = FAILED
    return status


@nst.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that lets a shell complete the three commands."""
    completer = get_completion_class(shell)
    assert completer
    for name, command in {"nst": nst, "nst-batch": batch.batch, "nst-watch": watch.watch}.items():
        print(completer(command, {}, name, f"_{name.replace('-', '_').upper()}_COMPLETE").source())


def main() -> None:
    run(nst)
