from types import SimpleNamespace

import numpy as np

from nst_cli.watch.writing import completes, outline_of

FILE = SimpleNamespace(st_ino=1)


def test_any_stage_of_writing_is_completed_by_the_whole_file_and_by_no_edit_of_it():
    random = np.random.default_rng(0)
    for _ in range(200):
        whole = random.bytes(60_000)
        stage = bytearray(whole[: random.integers(20_000, 60_001)])
        for start in random.integers(100, len(stage), random.integers(4)):
            stage[start : start + 5000] = bytes(len(stage[start : start + 5000]))
        outline = outline_of(bytes(stage), FILE)
        assert completes(whole, FILE, outline) == (stage != whole)
        assert not completes(bytes([whole[0] ^ 1]) + whole[1:], FILE, outline)
        assert not completes(whole, SimpleNamespace(st_ino=2), outline)
