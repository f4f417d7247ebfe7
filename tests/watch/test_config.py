import os
import re

import pytest
from support.commands import REPOSITORY, run

from nst import SettingsError
from nst_cli.watch.config import read_config

WATCH = '[[watch]]\ninput = "in"\noutput = "out"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            WATCH + "strenght = 1",
            "watch 1: There is no setting 'strenght'. Did you mean 'strength'",
        ),
        (WATCH.replace("watch", "wacth"), "Did you mean 'watch'"),
        (WATCH + WATCH.replace("output", "ouput"), "watch 2: .*Did you mean 'output'"),
        (WATCH + 'strength = "high"', "strength must be a number"),
        (WATCH + "style = 3", "style must be a path"),
        (WATCH + 'move-done = "in"', "another folder"),
        (WATCH + "max-size = 1\nmax_size = 2", "twice"),
        (WATCH + WATCH.replace('"out"', '"b"') + 'move-done = "c"', "another watch"),
        (WATCH * 2, "same input and output"),
        ("version = 2\n" + WATCH, "version must be 1"),
        ("", "input is missing"),
        ("input = in", "line 1"),
        (WATCH + "seed =\xa01", r"line 4.*seed =\\xa01"),
        (WATCH + "style = \u201cudnie\u201d", r"u201cudnie"),
        (r'input = "C:\Users\me"', "single quotes"),
        (r'input = "C:\temp\new"', "single quotes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    (path := tmp_path / "nst.toml").write_text(text)
    with pytest.raises(SettingsError, match=words):
        read_config(path)


def test_the_command_reports_it_in_one_line(tmp_path):
    (path := tmp_path / "nst.toml").write_text(WATCH + "sytle = 'udnie'")
    assert run("nst-watch", "--config", path, status=2).stderr.count("\n") == 1


def test_a_name_that_the_locale_cannot_hold_is_explained(tmp_path):
    (path := tmp_path / "nst.toml").write_text(WATCH.replace('"out"', '"Gemälde"'))
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "UTF-8 locale" in run("nst-watch", "--config", path, status=2, env=plain).stderr


def test_the_manuals_example_as_notepad_saves_it(tmp_path, home):
    text = re.search(r"```toml\n(.*?)```", (REPOSITORY / "docs/watch.md").read_text(), re.DOTALL)[1]
    (plain := tmp_path / "a.toml").write_text(text)
    (windows := tmp_path / "b.toml").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_config(plain) == read_config(windows)
    assert read_config(plain)[0].inbox.is_relative_to(home)
