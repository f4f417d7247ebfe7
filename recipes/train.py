"""Trains the shipped weights. It resumes when run again. docs/model-card.md has the commands."""

import tomllib
from pathlib import Path

import numpy as np
import safetensors.numpy
import typer

import nst
from nst import Monitor, catalogue, devices, stylefile
from nst.backends.feedforward.lesson import StyleLesson
from nst.backends.gated_gan import trainer as gated_gan
from nst.backends.gated_gan.generator import GATED
from nst.backends.meta.lesson import MetaLesson
from nst.imaging.pixels import Pixels
from nst.networks.detail import detail_graph
from nst.networks.graph import PALETTE
from nst.networks.transform import transform_graph
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.training.detail_lesson import DetailLesson
from nst.training.family import Family
from nst.training.initial import untrained
from nst.training.loop import Budget, as_arrays, train
from nst.training.painting import Manner
from nst.training.photos import any_of, read_pixels, read_small
from nst.training.scenes import samples_and_scenes
from nst.training.target import practice_on

GALLERY, COLLECTIONS, META = (
    tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text())
    for name in ("gallery", "collections", "meta")
)
GRAPH = transform_graph()
# The meta network's styles come from large paintings, collections, photos and made-up scenes.
META_SHARES = (0.5, 0.42, 0.05, 0.03)
HEADER = ("title", "artist", "year", "scale")
# Each style meets a crop only once or twice, however often the family does.
USES = 6
DETAIL_PHOTO_STEP = 7

app = typer.Typer()


@app.command()
def gallery(
    paintings: Path, photos: Path, output: Path, steps: int, start: Path | None = None
) -> None:
    """The styles of gallery.toml, into a folder, from random weights or a folder of styles."""
    vgg, blank = _vgg(), untrained(GRAPH)
    practice = practice_on(any_of(_folder(photos)), vgg, USES)
    lessons = {}
    for name, entry in GALLERY.items():
        manner = Manner(**{key: value for key, value in entry.items() if key not in HEADER})
        file = f"{name}{stylefile.SUFFIX}"
        first = stylefile.read_weights(start / file, GRAPH) if start else blank
        lessons[name] = StyleLesson(_painting(paintings, name), manner, practice, vgg, GRAPH, first)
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
def meta(paintings: Path, collections: Path, photos: Path, output: Path, steps: int) -> None:
    """The meta network, from the mean of the gallery's styles."""
    lesson = meta_lesson(paintings, collections, photos)

    def write() -> None:
        output.write_bytes(stylefile.to_bytes(as_arrays(lesson.state), {}))

    train(lesson, Budget(steps=steps), output.with_suffix(".pt"), Monitor(), write)


def meta_lesson(paintings: Path, collections: Path, photos: Path) -> MetaLesson:
    large = [read_pixels(p) for p in sorted(paintings.iterdir()) if p.stem not in META["unseen"]]
    small = [
        read_small(path)
        for path in sorted(collections.glob("*/*"))
        if path.stem not in META["likenesses"].get(path.parent.name, ())
    ]
    sources = any_of(large), any_of(small), any_of(_folder(photos)), samples_and_scenes
    gallery = [stylefile.read_weights(s.source, GRAPH) for s in catalogue.built_in("feedforward")]
    start = {key: np.mean([w[key] for w in gallery], 0) for key in gallery[0] if key != PALETTE}

    def painting(random: np.random.Generator) -> Pixels:
        return sources[random.choice(len(sources), p=META_SHARES)](random)

    return MetaLesson(painting, sources[2], _vgg(), start)


@app.command()
def detail(photos: Path, output: Path, steps: int = 6000, start: Path | None = None) -> None:
    """The network that enlarges paintings, on what the built-in styles make of the photos."""
    styles = [style.name for style in catalogue.styles() if style.kind == "built-in"]
    chosen = sorted(photos.iterdir())[::DETAIL_PHOTO_STEP]
    painted = [
        nst.stylize(read_small(path), name, stroke_size="native")
        for place, name in enumerate(styles)
        for path in chosen[place :: len(styles)]
    ]
    first = stylefile.read_weights(start, detail_graph()) if start else None
    lesson = DetailLesson(any_of(painted), devices.torch_device("auto", None), first)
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
