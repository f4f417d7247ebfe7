"""nst status."""

from typing import Annotated

import typer

from nst_cli.terminal import say, say_json


def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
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
