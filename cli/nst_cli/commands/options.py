"""The settings as command-line options, for every command that paints."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from nst import Settings, SettingsError

# For each field of Settings: its type on the command line, its placeholder, and its help.
OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "style": (
        list[str],
        "NAME|FILE",
        "See `nst styles`; or a checkpoint or a picture. Repeat to blend.",
    ),
    "weight": (list[float], "N", "Each style's share of a blend; one for each --style."),
    "backend": (str, "NAME", "feedforward, gated-gan, meta or gatys. A picture gets meta."),
    "strength": (float, "0..1", "0 is the photo, 1 the painting."),
    "preserve_color": (bool, None, "Keep the photo's colours."),
    "stroke_size": (
        str,
        "N|native",
        "2 doubles the strokes; native paints at the picture's own pixels.",
    ),
    "mask": (list[Path], "FILE", "Paint where it is white. Repeat to give each style its region."),
    "seed": (int, "N", "Another number lays the strokes differently."),
    "device": (str, "NAME", "auto, cpu, cuda, cuda:N or mps."),
    "threads": (int, "N", "Use fewer than all cores."),
    "max_size": (int, "PIXELS", "Shrink the long side to this."),
    "format": (str, "NAME", "jpeg, png, tiff, webp, gif or avif. Usually the input's."),
    "jpeg_quality": (int, "1..100", "Quality of JPEG results."),
    "keep_gps": (bool, None, "Keep the photo's location."),
    "keep_previews": (bool, None, "Keep embedded previews of the original."),
    "quality": (str, "NAME", "Paint a picture's style by Gatys: draft, standard, best or paper."),
    "vgg": (str, "NAME|FILE", "Gatys: vgg16, vgg19 or a file of weights."),
    "iterations": (int, "N", "Gatys: iterations at the largest size."),
    "alpha_beta": (float, "N", "Gatys: the weight of content over that of style."),
    "content_layers": (str, "LAYERS", "Gatys: such as relu4_2, or none."),
    "style_layers": (str, "LAYERS", "Gatys: such as relu1_1:0.5,relu2_1:0.5, or none."),
    "pooling": (str, "NAME", "Gatys: max or average."),
    "start": (
        str,
        "NAME",
        "Gatys: matched (the photo in the style's colours), meta, content or noise.",
    ),
    "optimizer": (str, "NAME", "Gatys: adam or lbfgs."),
    "tv_weight": (float, "N", "Gatys: the weight of total variation, which smooths."),
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options. It receives those that were used as the dict `options`."""

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in OPTIONS}
        options = {name: value for name, value in given.items() if value is not None}
        if options.get("stroke_size", "native") != "native":
            options["stroke_size"] = _number(options["stroke_size"])
        command(**arguments, options=options)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "options"
    ]
    place = next(index for index, each in enumerate(own) if each.kind is each.KEYWORD_ONLY)
    parameters = [*own[:place], *map(_parameter, OPTIONS), *own[place:]]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, text = OPTIONS[name]
    default = getattr(Settings, name)
    flags = ["--" + name.replace("_", "-"), *["-s"] * (name == "style")]
    text += f"  [default: {default}]" if default else ""
    option = typer.Option(*flags, metavar=placeholder, help=text)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise SettingsError(f"stroke_size must be native or a number, not {text!r}.") from None


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """The command line that gives these options."""
    return [
        "--" + name.replace("_", "-") + ("" if each is True else f"={each}")
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None and each is not False
    ]
