"""The Tab key, in real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest
from support.commands import BIN, until
from support.pictures import save

from nst import places

SHELLS = {
    "bash": ("--norc -i", 'eval "$(nst completion bash)"'),
    "zsh": ("-fi", 'autoload -U compinit; compinit -D -u; eval "$(nst completion zsh)"'),
    "fish": ("--no-config -i", "nst completion fish | source"),
}
TYPED = {
    "nst-batch --preser": "nst-batch --preserve-color",
    "nst-batch --style starr": "nst-batch --style starry-night",
    "nst-batch --style my-": "nst-batch --style my-own",
    "nst-batch --style harb": "nst-batch --style harbour.png",
    "nst-batch harb": "nst-batch harbour.png",
    "nst-watch --quality dr": "nst-watch --quality draft",
    "nst styles rem": "nst styles remove",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_commands_options_values_and_files_are_completed(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    for path in (
        tmp_path / "harbour.png",
        *(places.own_styles() / f"my-{n}.png" for n in ("own", "$(x)")),
    ):
        save(path)
    (leader, follower), (options, setup), lines = pty.openpty(), SHELLS[shell], tmp_path / "lines"
    variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
    command = ["setsid", "--ctty", shell, *options.split()]

    def written():
        while select.select([leader], [], [], 0)[0]:
            os.read(leader, 4096)
        return lines.read_text().splitlines() if lines.exists() else []

    with subprocess.Popen(command, cwd=tmp_path, env=variables, **streams) as process:
        try:
            os.write(leader, f"{setup}\n".encode())
            for number, typed in enumerate(TYPED):
                # Ctrl-A goes to the start of the line, which is then echoed and not run.
                os.write(leader, f"{typed}\t >>lines\x01echo \n".encode())
                until(lambda number=number: len(written()) > number, 30)
        finally:
            process.kill()
    assert written() == list(TYPED.values())
