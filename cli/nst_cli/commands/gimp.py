"""nst install-gimp."""

import click

from nst import NstError
from nst_cli.commands.app import flag
from nst_cli.terminal import say


@click.command("install-gimp")
@flag("--uninstall", "Take the filter out.")
def install_gimp(uninstall: bool) -> None:
    """Add Filters > Artistic > Neural Style to GIMP 3."""
    from nst_cli import gimp_profiles as profiles

    if uninstall:
        removed = [each for each in profiles.existing_profiles() if profiles.uninstall(each)]
        say(f"Removed the filter from {len(removed)} of GIMP's profiles.")
        return
    if obstacle := profiles.obstacle():
        raise NstError(obstacle)
    for profile in profiles.wanted_profiles():
        say(f"The filter is in {profiles.install(profile)}.")
    menu = "Restart GIMP and choose Filters > Artistic > Neural Style."
    say(menu if profiles.has_gimp() else profiles.NOT_FOUND)
    if profiles.is_sandboxed():
        say("A Flatpak or Snap GIMP also needs: nst service install --gimp")
