"""Paints with generated bad styles: bad_files.py checkpoint|style FOLDER. Prints each outcome."""

import io
import json
import random
import sys
import zipfile
from pathlib import Path

import johnson
import numpy as np
import safetensors.torch
import torch

import nst
from nst import places
from nst.backends.feedforward.checkpoint import johnson_graph
from nst.networks.graph import weight_shapes

ODD_VALUES = (None, -1, 0, 1.5, 2**40, 2**70, "", "nan", "1e999", "x" * 5000, [], [[]], {}, True)
dice = random.Random(0)


def mutated(data, count, span):
    """Cut, or with a few bytes changed among the first or the last `span`."""
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(dice.randint(1, 4)):
            changed[dice.randrange(-span, span)] = dice.choice([0, 255, dice.randrange(256)])
        yield bytes(changed[: dice.randrange(len(data))] if dice.random() < 0.15 else changed)


def odd_tensors(tensor):
    kinds = (torch.int64, torch.bool, torch.complex64, torch.float8_e4m3fn, torch.bfloat16)
    yield from (tensor.to(kind) for kind in kinds)
    yield from (tensor[:0].clone(), tensor.sum(), tensor.flatten(), tensor / 0, tensor + 6e4)


def saved(content, **options):
    torch.save(content, file := io.BytesIO(), **options)
    return file.getvalue()


def checkpoints():
    state = johnson.Johnson(2).state_dict()
    for zipped in (True, False):
        yield from mutated(saved(state, _use_new_zipfile_serialization=zipped), 80, 7000)
    for name in ("conv1.conv2d.weight", "in3.bias"):
        others = (state[name].to_sparse(), state[name].to("meta"), *ODD_VALUES)
        yield from (saved(state | {name: each}) for each in (*odd_tensors(state[name]), *others))
    yield from (saved(wrap) for each in ODD_VALUES for wrap in (each, {"state_dict": each}))
    vast = weight_shapes(johnson_graph(20_000))
    yield saved({name: torch.ones(1).expand(shape) for name, shape in vast.items()})

    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as packed:
        source = zipfile.ZipFile(io.BytesIO(saved(state)))
        for name in source.namelist():
            parts = [bytes(10**7)] * 60 if name.endswith("data/0") else [source.read(name)]
            with packed.open(name, "w") as member:
                member.writelines(parts)
    yield file.getvalue()


def styles():
    for path in (places.BUILT_IN_STYLES / f"{name}.safetensors" for name in ("udnie", "monet")):
        data = path.read_bytes()
        body = 8 + int.from_bytes(data[:8], "little")
        yield from mutated(data, 40, body)
        for _ in range(60):
            header = json.loads(data[8:body])
            entry = header[dice.choice(["__metadata__", dice.choice(list(header))])]
            entry[dice.choice(list(entry))] = dice.choice([*ODD_VALUES, "gatys", "feedforward"])
            text = json.dumps(header).encode()
            yield len(text).to_bytes(8, "little") + text + data[body:]
        tensors, marks = safetensors.torch.load(data), json.loads(data[8:body])["__metadata__"]
        for name in tensors.keys() & {"palette", "out.weight"}:
            for each in odd_tensors(tensors[name]):
                yield safetensors.torch.save(tensors | {name: each}, marks)


if __name__ == "__main__":
    kind, folder = sys.argv[1:]
    for number, content in enumerate(checkpoints() if kind == "checkpoint" else styles()):
        (path := Path(folder, f"bad-{number}")).write_bytes(content)
        try:
            nst.stylize(np.zeros((16, 16, 3), np.uint8), path, stroke_size="native")
            print("painted")
        except nst.StyleError as error:
            print("refused" if path.name in str(error) else repr(error))
        except Exception as error:
            print(number, repr(error))
        path.unlink()
