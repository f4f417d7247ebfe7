"""Trains the shipped weights. It resumes when run again. docs/model-card.md has the commands."""

import tomllib
from pathlib import Path

import typer

from nst import Monitor, devices, stylefile
from nst.backends.feedforward.lesson import Manner
from nst.backends.feedforward.trainer import train_style
from nst.imaging.pixels import Pixels
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.training.detail_lesson import DetailLesson
from nst.training.loop import Budget, train
from nst.training.photos import any_of, read_pixels, read_small

GALLERY = tomllib.loads(Path(__file__).with_name("gallery.toml").read_text())
CREDITS = ("title", "artist", "year")

app = typer.Typer()


@app.command()
def style(
    name: str, paintings: Path, photos: Path, output: Path, steps: int, start: Path | None = None
) -> None:
    """One style of gallery.toml, from random weights or from another style's."""
    entry = GALLERY[name]
    data, checkpoint = train_style(
        _painting(paintings, name),
        any_of([read_small(path) for path in sorted(photos.iterdir())]),
        start=start,
        manner=Manner(**{key: value for key, value in entry.items() if key not in CREDITS}),
        budget=Budget(steps=steps),
        header={key: entry[key] for key in CREDITS},
        device=devices.torch_device("auto", None),
        monitor=Monitor(),
    )
    output.write_bytes(data)
    checkpoint.unlink()


@app.command()
def detail(paintings: Path, output: Path, steps: int = 6000) -> None:
    """The network that enlarges paintings."""
    vgg = Vgg(vgg_files.load("vgg16", Monitor()), devices.torch_device("auto", None))
    lesson = DetailLesson(any_of([_painting(paintings, name) for name in GALLERY]), vgg)
    train(lesson, Budget(steps=steps), checkpoint := output.with_suffix(".pt"), Monitor())
    weights = {name: each.detach().cpu().numpy() for name, each in lesson.state.items()}
    output.write_bytes(stylefile.to_bytes(weights, {}))
    checkpoint.unlink()


def _painting(folder: Path, name: str) -> Pixels:
    return read_pixels(folder / f"{name}.jpg")


if __name__ == "__main__":
    app()
