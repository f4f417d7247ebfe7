"""nst: styles, training, and looking after the installation."""

import click
from click.shell_completion import get_completion_class

from nst import Monitor, SettingsError
from nst_cli.commands import batch, gimp, service, status, styles, train, watch
from nst_cli.commands.app import CONTEXT, FAILED, run, with_version
from nst_cli.terminal import progress_bar, say


@click.group(
    context_settings=CONTEXT,
    commands=[styles.styles, train.train, status.status, service.service, gimp.install_gimp],
)
@with_version
def nst() -> None:
    """Neural style transfer. To paint, use nst-batch, nst-watch or the filter in GIMP."""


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
def download(networks: tuple[str, ...]) -> None:
    """Fetch the networks that training and pictures as styles need, to use them offline.

    NETWORKS are vgg16 and resnet18 by default. There is also vgg19.
    """
    from nst.perceptual import downloads

    if not set(networks) <= downloads.DOWNLOADS.keys():
        raise SettingsError(f"Choose from {', '.join(downloads.DOWNLOADS)}.")
    for network in networks or downloads.NEEDED:
        with progress_bar(f"Fetching {network}") as show:
            monitor = Monitor(lambda progress: show(progress.fraction, progress.seconds_left))
            path = downloads.fetch(network, monitor)
        say(f"{network} is in {path}.")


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
