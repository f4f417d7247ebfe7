"""Generated bad input gets a clear error, in a process that may not take much memory."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from multiprocessing.connection import Client

import pytest
from support import bad_files
from support.bad_files import ODD_VALUES
from support.commands import REPOSITORY, until
from support.pictures import photo

from nst import places
from nst_cli import worker
from nst_cli.worker.rasters import to_raster
from nst_gimp import wire

CAPPED = ("prlimit", "--data=2000000000")
FEW_THREADS = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # Their stacks count as data.


@pytest.mark.parametrize("kind", ["checkpoint", "style"])
def test_a_bad_style_is_refused_by_name_or_paints(tmp_path, kind):
    variables = FEW_THREADS | {"PYTHONPATH": str(REPOSITORY / "benchmarks")}
    command = (*CAPPED, sys.executable, "-P", bad_files.__file__, kind, tmp_path)
    said = subprocess.check_output(command, text=True, env=os.environ | variables)
    outcomes = Counter(said.splitlines())
    assert outcomes.pop("refused") > 150
    assert outcomes.keys() == {"painted"}


@pytest.fixture
def connect():
    place = wire.meeting_place(places.state())

    def connection():
        opened = Client(wire.address(place), authkey=(place / "key").read_bytes())
        wire.receive(opened)
        return opened

    with subprocess.Popen((*CAPPED, *worker.COMMAND), env=os.environ | FEW_THREADS) as process:
        until((place / "socket").exists)
        yield connection
        process.kill()


def ending(connection, header, *parts):
    """The error that a request ends with, or "done"."""
    with connection:
        for part in (header if isinstance(header, bytes) else json.dumps(header).encode(), *parts):
            connection.send_bytes(part)
        while True:
            assert connection.poll(90), header
            reply = wire.receive(connection)[0]
            if "error" in reply or reply.get("done"):
                return reply.get("error", "done")


def test_a_bad_request_is_explained_and_the_worker_goes_on(connect):
    dice, layer = random.Random(0), to_raster(photo(12, 8))
    wire.send(held := connect(), {"op": "open"}, {"layer": layer})
    good = {
        "session": wire.receive(held)[0]["session"],
        "settings": {"style": ["udnie"], "strength": 0.5, "stroke_size": "native", "seed": 1},
        "styles": ["udnie"],
        "side": 8,
        "keep": True,
        "rasters": {"layer": [12, 8, 3, "uint8"]},
    }
    endings = Counter()
    for _ in range(400):
        header = json.loads(json.dumps(good))
        header["op"] = dice.choice(["thumbnails", "original", "preview", "stop", "paint", "open"])
        parts = (
            header,
            header["settings"],
            header["settings"]["style"],
            header["rasters"]["layer"],
        )
        part = dice.choice(parts)
        key = dice.choice(list(part) if isinstance(part, dict) else range(len(part)))
        part[key] = dice.choice(ODD_VALUES)
        if dice.random() < 0.2:
            del part[key]
        text = json.dumps(header).encode()
        text = dice.choice([text] * 9 + [text[:-9], b"[" * 50_000, dice.randbytes(40), b"0"])
        try:
            endings[
                ending(connect(), text, dice.choice([b"", dice.randbytes(200)]), *layer.strips)
            ] += 1
        except ConnectionError:  # It answered and hung up before all was sent.
            continue
    assert [text for text in endings if "could not do this" in text or "memory" in text] == []
    assert sum(count for text, count in endings.items() if "malformed" in text) > 50
    assert ending(connect(), good | {"op": "paint"}, b"", *layer.strips) == "done"
