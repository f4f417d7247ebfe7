"""nst status."""

import click

from nst_cli.commands.app import flag
from nst_cli.terminal import say, say_json


@click.command()
@flag("--json", "Print JSON.", "as_json")
def status(as_json: bool) -> None:
    """Show what is waiting, done and failed in the watched folders."""
    from nst_cli.watch.status import statuses

    found = list(statuses())
    if as_json:
        return say_json(found)
    for each in found:
        say(f"{each['input']} -> {each['output']} ({'running' if each['running'] else 'stopped'})")
        say("  {waiting} waiting, {done} done, {failed} failed".format_map(each))
        for failure in each["failures"]:
            say("  {input}: {message}".format_map(failure))
    return None if found else say("No folder has been watched yet. See `nst-watch --help`.")
