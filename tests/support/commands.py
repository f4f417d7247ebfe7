import json
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]


def line(command, *arguments):
    return [str(BIN / command), *map(str, arguments)]


def run(command, *arguments, status=0, **options):
    done = subprocess.run(line(command, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def batch(*arguments, **options):
    """The record of each file, by its name."""
    lines = run("nst-batch", *arguments, "--json", **options).stdout.splitlines()
    return {Path(record["input"]).name: record for record in map(json.loads, lines)}


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def until(condition, seconds=90):
    """Wait for something to come true. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
