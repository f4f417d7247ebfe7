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
def download(network: Annotated[str, typer.Argument(help="vgg16 or vgg19.")] = "vgg16") -> None:
    """Fetch the network that training and the Gatys backend need, to use it offline."""
    from nst.perceptual import vgg_files

    if network not in vgg_files.VARIANTS:
        raise typer.BadParameter(f"Choose {' or '.join(vgg_files.VARIANTS)}.")
    with progress_bar(f"Fetching {network}") as show:
        monitor = Monitor(lambda progress: show(progress.fraction, progress.seconds_left))
        path = vgg_files.fetch(network, monitor)
    say(f"{network} is in {path}.")


def main() -> None:
    run(app)
