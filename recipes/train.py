"""Trains the shipped weights. It resumes when run again. docs/model-card.md has the commands."""

import tomllib
from pathlib import Path

import typer

from nst import Monitor, devices, stylefile
from nst.backends.feedforward.lesson import GRAPH, Manner, StyleLesson, practice_on
from nst.imaging.pixels import Pixels
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.training.detail_lesson import DetailLesson
from nst.training.family import Family
from nst.training.loop import Budget, as_arrays, train
from nst.training.photos import any_of, read_pixels, read_small

GALLERY = tomllib.loads(Path(__file__).with_name("gallery.toml").read_text())
HEADER = ("title", "artist", "year", "scale")
# Each style meets a crop only once or twice, however often the family does.
USES = 6

app = typer.Typer()


@app.command()
def gallery(
    paintings: Path, photos: Path, output: Path, steps: int, start: Path | None = None
) -> None:
    """The styles of gallery.toml, into a folder, from random weights or from a style's."""
    vgg, first = _vgg(), stylefile.read_weights(start, GRAPH) if start else None
    practice = practice_on(any_of([read_small(p) for p in sorted(photos.iterdir())]), vgg, USES)
    lessons = {}
    for name, entry in GALLERY.items():
        manner = Manner(**{key: value for key, value in entry.items() if key not in HEADER})
        lessons[name] = StyleLesson(_painting(paintings, name), manner, practice, vgg, first)
    family = Family(lessons)

    def write() -> None:
        shared = {"backend": "feedforward", "family": family.fingerprint()}
        for name, entry in GALLERY.items():
            header = shared | {key: str(entry[key]) for key in HEADER}
            data = stylefile.to_bytes(as_arrays(family.weights(name, family.state)), header)
            (output / f"{name}{stylefile.SUFFIX}").write_bytes(data)

    output.mkdir(parents=True, exist_ok=True)
    train(family, Budget(steps=steps), output / "checkpoint.pt", Monitor(), write)


@app.command()
def detail(paintings: Path, output: Path, steps: int = 6000) -> None:
    """The network that enlarges paintings."""
    lesson = DetailLesson(any_of([_painting(paintings, name) for name in GALLERY]), _vgg())
    train(lesson, Budget(steps=steps), checkpoint := output.with_suffix(".pt"), Monitor())
    output.write_bytes(stylefile.to_bytes(as_arrays(lesson.state), {}))
    checkpoint.unlink()


def _vgg() -> Vgg:
    return Vgg(vgg_files.load("vgg16", Monitor()), devices.torch_device("auto", None))


def _painting(folder: Path, name: str) -> Pixels:
    return read_pixels(folder / f"{name}.jpg")


if __name__ == "__main__":
    app()
