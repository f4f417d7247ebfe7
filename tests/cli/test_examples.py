"""The manual's commands, run as they are written, on a few small files."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.commands import REPOSITORY, line, run, tree, until
from support.pictures import save, strokes, variant

from nst import places

# Other tests run the installer and GIMP's script, and see training through.
COMMANDS = ("nst", "nst-batch", "nst-watch", "dask")
STAND_INS = {
    "sbatch": 'cp "$1" "job$$"; sh "job$$" >/dev/null 2>&1 &\necho "Submitted batch job $!"',
    "scancel": 'pkill -KILL -P "$1"; true',
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)


def commands_in(page):
    lines = (each for block in blocks(page, "sh") for each in block.splitlines())
    found = (shlex.split(each.replace("cuda:0,cuda:1", "cpu,cpu"), comments=True) for each in lines)
    return [words for words in found if words and words[0] in COMMANDS]


PAGES = ["README.md", *(f"docs/{each.name}" for each in sorted(REPOSITORY.glob("docs/*.md")))]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, vgg):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(("photo.jpg", "more.jpg", "photos/a.jpg", "inbox/b.jpg")):
        save(Path(name), variant(number, 48, 32))
    for name in (
        "painting.jpg",
        *(f"{each}/a.jpg" for each in ("paintings", "klimt", "munch", "signac")),
    ):
        save(Path(name), strokes())
    shutil.copy(places.BUILT_IN_STYLES / "udnie.safetensors", "shared.safetensors")


def until_it_begins(words, sign):
    with subprocess.Popen(line(*words), stdout=subprocess.PIPE, text=True) as process:
        assert sign in process.stdout.readline()
        process.kill()


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)))
def test_the_commands_run(page):
    with ExitStack() as servers:
        for words in commands_in(page):
            shutil.rmtree("out", ignore_errors=True)
            if words[0] == "dask":
                server = servers.enter_context(subprocess.Popen(line(*words)))
                servers.callback(server.send_signal, signal.SIGINT)
                until(Path("cluster.json").exists)
            elif words[0] == "nst-watch":
                until_it_begins(words, "->")
            elif words[:2] == ["nst", "train"]:
                until_it_begins(words, "Learning")
            else:
                run(*words)
                assert words[0] != "nst-batch" or tree(Path("out"))


def test_the_slurm_script_paints(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name, script in STAND_INS.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    local = {"PATH": f"{programs}:{os.environ['PATH']}", "DASK_JOBQUEUE__SLURM__INTERFACE": "lo"}
    (script,) = blocks("docs/cluster.md", "python")
    subprocess.run([sys.executable, "-c", script], env=os.environ | local, check=True, timeout=300)
    assert tree(Path("out")) == ["a-starry-night.jpg"]
