"""nst: styles, training, and looking after the installation."""

from typing import Annotated

import typer

from nst import Monitor
from nst_cli.commands import gimp, service, status, styles, train
from nst_cli.commands.app import FAILED, Version, new_app, run
from nst_cli.terminal import progress_bar, say

app = new_app()
app.add_typer(styles.app, name="styles")
app.add_typer(service.app, name="service")
app.command()(train.train)
app.command()(status.status)
app.command()(gimp.install_gimp)


@app.callback(no_args_is_help=True)
def _nst(version: Version = False) -> None:
    """Neural style transfer. To paint, use nst-batch, nst-watch or the filter in GIMP."""


@app.command()
def doctor() -> None:
    """Check the installation, and say what to do about any trouble."""
    from nst_cli.doctor import examine

    sound = True
    for finding in examine():
        say(f"{finding.level:8}{finding.text}")
        sound &= finding.level != "problem"
    raise typer.Exit(0 if sound else FAILED)


@app.command()
def download(
    networks: Annotated[
        list[str] | None, typer.Argument(help="vgg16 and resnet18 by default; also vgg19.")
    ] = None,
) -> None:
    """Fetch the networks that training and pictures as styles need, to use them offline."""
    from nst.perceptual import downloads

    if not set(networks or ()) <= downloads.DOWNLOADS.keys():
        raise typer.BadParameter(f"Choose from {', '.join(downloads.DOWNLOADS)}.")
    for network in networks or downloads.NEEDED:
        with progress_bar(f"Fetching {network}") as show:
            monitor = Monitor(lambda progress: show(progress.fraction, progress.seconds_left))
            path = downloads.fetch(network, monitor)
        say(f"{network} is in {path}.")


def main() -> None:
    run(app)
