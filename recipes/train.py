"""Trains the shipped weights. It resumes when run again. docs/model-card.md has the commands."""

import tomllib
from pathlib import Path

import safetensors.numpy
import typer

from nst import Monitor, devices, stylefile
from nst.backends.feedforward.lesson import GRAPH, Manner, StyleLesson, practice_on
from nst.backends.gated_gan import trainer as gated_gan
from nst.backends.gated_gan.lesson import GATED
from nst.imaging.pixels import Pixels
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.training.detail_lesson import DetailLesson
from nst.training.family import Family
from nst.training.initial import untrained
from nst.training.loop import Budget, as_arrays, train
from nst.training.photos import any_of, read_pixels, read_small

GALLERY = tomllib.loads(Path(__file__).with_name("gallery.toml").read_text())
COLLECTIONS = tomllib.loads(Path(__file__).with_name("collections.toml").read_text())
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
    practice = practice_on(any_of(_folder(photos)), vgg, USES)
    lessons = {}
    for name, entry in GALLERY.items():
        manner = Manner(**{key: value for key, value in entry.items() if key not in HEADER})
        lessons[name] = StyleLesson(_painting(paintings, name), manner, practice, vgg, first)
    family = Family(lessons, rate=4e-3)

    def write() -> None:
        shared = {"backend": "feedforward", "family": family.fingerprint()}
        for name, entry in GALLERY.items():
            header = shared | {key: str(entry[key]) for key in HEADER}
            data = stylefile.to_bytes(as_arrays(family.weights(name, family.state)), header)
            (output / f"{name}{stylefile.SUFFIX}").write_bytes(data)

    output.mkdir(parents=True, exist_ok=True)
    train(family, Budget(steps=steps), output / "checkpoint.pt", Monitor(), write)


@app.command()
def collections(
    paintings: Path, photos: Path, output: Path, steps: int, start: Path | None = None
) -> None:
    """The collections of collections.toml, into a folder, from random weights or a style's."""
    first = untrained(GATED)
    if start:
        tensors = safetensors.numpy.load_file(start)
        first |= {key: each.astype("float32") for key, each in tensors.items() if key in first}
    survey = gated_gan.new_survey(devices.torch_device("auto", None), Monitor())
    pictures = {name: _folder(paintings / name) for name in COLLECTIONS}
    family = gated_gan.family_of(pictures, any_of(_folder(photos)), survey, first, frozen=False)

    def write() -> None:
        for name, header in COLLECTIONS.items():
            data = gated_gan.to_file(as_arrays(family.weights(name, family.state)), header)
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


def _folder(folder: Path) -> list[Pixels]:
    return [read_small(path) for path in sorted(folder.iterdir())]


def _painting(folder: Path, name: str) -> Pixels:
    return read_pixels(folder / f"{name}.jpg")


if __name__ == "__main__":
    app()
