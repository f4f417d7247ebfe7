"""The settings as command-line options, for every command that paints."""

import os
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click
from click.shell_completion import CompletionItem

from nst import Settings, SettingsError, places
from nst.settings import RULES
from nst_cli.commands.app import PATH

# For each field of Settings: its type on the command line, its placeholder, and its help.
OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "style": (str, "NAME|FILE", "See `nst styles`; or a checkpoint or a picture. Repeat to blend."),
    "weight": (float, "N", "Each style's share of a blend; one for each --style."),
    "backend": (str, "NAME", "feedforward, gated-gan, meta or gatys. A picture gets meta."),
    "strength": (float, "0..1", "0 is the photo, 1 the painting."),
    "preserve_color": (bool, None, "Keep the photo's colours."),
    "stroke_size": (str, "N|native", "2 doubles the strokes; native paints at the photo's pixels."),
    "mask": (PATH, "FILE", "Paint where it is white. Repeat to give each style its region."),
    "seed": (int, "N", "Another number lays the strokes differently."),
    "device": (str, "NAME", "auto, cpu, cuda, cuda:N or mps. nst-batch takes several."),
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
    "start": (str, "NAME", "Gatys: matched (the photo, recoloured), meta, content or noise."),
    "optimizer": (str, "NAME", "Gatys: adam or lbfgs."),
    "tv_weight": (float, "N", "Gatys: the weight of total variation, which smooths."),
}
REPEATED = ("style", "weight", "mask", "device")


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command these options. It receives those that were used as the dict `options`."""

    @wraps(command)
    def wrapper(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in OPTIONS}
        options: dict[str, Any] = {
            name: list(value) if name in REPEATED else value
            for name, value in given.items()
            if value is not None and value is not False and value != ()
        }
        if "device" in options:
            options["device"] = ",".join(options["device"])
        if options.get("stroke_size", "native") != "native":
            options["stroke_size"] = _number(options["stroke_size"])
        return command(**arguments, options=options)

    for name, (kind, placeholder, text) in reversed(OPTIONS.items()):
        default = getattr(Settings, name)
        click.option(
            "--" + name.replace("_", "-"),
            *["-s"] * (name == "style"),
            type=kind,
            is_flag=kind is bool,
            multiple=name in REPEATED,
            metavar=placeholder,
            help=text + f"  [default: {default}]" * bool(default),
            shell_complete=_completions if kind is str else None,
        )(wrapper)
    return wrapper


def _completions(_: click.Context, option: click.Parameter, start: str) -> list[CompletionItem]:
    """A name that a shell would have to quote is left out, since not every shell does so."""
    rule = RULES.get(option.name or "")
    words = rule.choices if rule else places.style_files()
    found = [each for each in words if each.startswith(start) and _is_plain(each)]
    takes_files = option.name in ("style", "vgg") and (not found or os.sep in start)
    return [CompletionItem(start, "file")] if takes_files else list(map(CompletionItem, found))


def _is_plain(word: str) -> bool:
    return all(letter.isalnum() or letter in "-_.+" for letter in word)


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
