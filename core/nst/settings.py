"""Everything that decides how a picture is painted and stored."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from itertools import dropwhile
from numbers import Integral, Real
from typing import Any, Literal

from nst.backends import BACKENDS, PICTURE_BACKEND
from nst.errors import SettingsError
from nst.imaging.formats import WRITTEN, format_of_suffix

Source = Any  # A path, a PIL image or an array; for a style, also a name.


@dataclass(frozen=True)
class Settings:
    """Raises SettingsError if a value is out of range. docs/settings.md describes each.

    Attributes:
        style: one style, or a list to blend.
        weight: each style's share of a blend; equal if empty.
        backend: inferred from the styles if None.
        strength: 0 is the photo, 1 the painting.
        preserve_color: take only light and shade from the painting.
        stroke_size: relative to the picture; "native" paints at the picture's own pixels.
        mask: where to paint, or a list with one region for each style.
        device: auto, cpu, cuda, cuda:N or mps.
        threads: all cores if None.
        max_size: shrink the long side to this first.
        format: of written files; if None the input's, where that suits a painting.
        quality: of the Gatys backend. It gives the settings after it that are None. Any of
            these settings chooses that backend for a picture.
    """

    style: Source | Sequence[Source] = "starry-night"
    weight: Sequence[float] = ()
    backend: str | None = None
    strength: float = 1.0
    preserve_color: bool = False
    stroke_size: float | Literal["native"] = 1.0
    mask: Source | Sequence[Source] | None = None
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    max_size: int | None = None

    format: str | None = None
    jpeg_quality: int = 95
    keep_gps: bool = False
    keep_previews: bool = False

    quality: Literal["draft", "standard", "best", "paper"] | None = None
    vgg: str | None = None
    iterations: int | None = None
    alpha_beta: float | None = None
    content_layers: str | None = None
    style_layers: str | None = None
    pooling: Literal["max", "average"] | None = None
    start: Literal["matched", "meta", "content", "noise"] | None = None
    optimizer: Literal["adam", "lbfgs"] | None = None
    tv_weight: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.format, str):
            name = format_of_suffix("." + self.format.lstrip("."))
            object.__setattr__(self, "format", name or self.format)
        for field in fields(self):
            value, rule = getattr(self, field.name), RULES.get(field.name)
            if rule and (value is not None or field.default is not None) and not rule.holds(value):
                raise SettingsError(f"{field.name} must be {rule.wording}, not {value!r}.")
        count = len(self.styles)
        if not count:
            raise SettingsError("Give at least one style.")
        if self.weight and len(self.weight) != count:
            raise SettingsError(f"Give one weight for each style: {count}, not {len(self.weight)}.")
        if len(self.masks) not in (0, 1, count):
            raise SettingsError(
                f"Give one mask, or one for each style: {count}, not {len(self.masks)}."
            )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        """Like the constructor, but a wrong name is a SettingsError that offers the nearest."""
        check_keys(values, [field.name for field in fields(cls)])
        return cls(**values)

    @property
    def styles(self) -> list[Source]:
        return _listed(self.style)

    @property
    def picture_backend(self) -> str:
        """What paints when the style is a picture."""
        for_gatys = dropwhile(lambda field: field.name != "quality", fields(self))
        asked = any(getattr(self, field.name) is not None for field in for_gatys)
        return self.backend or ("gatys" if asked else PICTURE_BACKEND)

    @property
    def masks(self) -> list[Source]:
        return _listed(self.mask)

    @property
    def shares(self) -> list[float]:
        """The weights, scaled to sum to 1."""
        weights = self.weight or [1.0] * len(self.styles)
        return [weight / sum(weights) for weight in weights]


def check_keys(given: Collection[str], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            (nearest,) = get_close_matches(key, known, n=1, cutoff=0)
            raise SettingsError(f"There is no setting {key!r}. Did you mean {nearest!r}?")


def layer_weights(text: str) -> dict[str, float]:
    """`relu1_1:2,relu2_1` as weights. A layer with none has an even share of 1."""
    parts = [part.strip().partition(":") for part in text.split(",") if text != "none"]
    return {
        name.replace("conv", "relu"): float(weight or 1 / len(parts)) for name, _, weight in parts
    }


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


@dataclass(frozen=True)
class Rule:
    wording: str
    holds: Callable[[Any], object]
    choices: tuple[str, ...] = ()  # The words among its values.


def _number(low: float, high: float = math.inf, kind: type[Any] = Real) -> Rule:
    noun = "a whole number" if kind is Integral else "a number"
    return Rule(
        f"{noun} from {low} " + (f"to {high}" if high < math.inf else "up"),
        lambda v: isinstance(v, kind) and not isinstance(v, bool) and low <= v <= min(high, 1e30),
    )


def _one_of(*choices: str) -> Rule:
    wording = f"one of {', '.join(choices)}"
    return Rule(wording, lambda v: isinstance(v, str) and v in choices, choices)


def _text(wording: str, pattern: str, *choices: str) -> Rule:
    return Rule(wording, lambda v: isinstance(v, str) and re.fullmatch(pattern, v), choices)


_LAYER = r" *(relu|conv)[1-5]_[1-4](:(\d+\.?\d*|\.\d+)(e-?\d\d?)?)? *"
_LAYERS = _text("like relu1_1,relu2_1:0.5, or none", f"none|{_LAYER}(,{_LAYER})*")
_SWITCH = Rule("true or false", lambda v: isinstance(v, bool))

RULES = {
    "weight": Rule(
        "a list of numbers from 0 up, not all 0",
        lambda v: (
            isinstance(v, list | tuple) and all(map(_number(0).holds, v)) and (any(v) or not v)
        ),
    ),
    "backend": _one_of(*BACKENDS),
    "strength": _number(0, 1),
    "preserve_color": _SWITCH,
    "stroke_size": Rule(
        "native or a number from 0.1 to 10",
        lambda v: _number(0.1, 10).holds(v) or v == "native",
        ("native",),
    ),
    "seed": _number(0, 2**32 - 1, Integral),
    "device": _text(
        "auto, cpu, cuda, cuda:N or mps",
        r"auto|cpu|mps|cuda(:(0|[1-9]\d?))?",
        "auto",
        "cpu",
        "cuda",
        "mps",
    ),
    "threads": _number(1, 1024, Integral),
    "max_size": _number(1, kind=Integral),
    "format": _one_of(*WRITTEN),
    "jpeg_quality": _number(1, 100, Integral),
    "keep_gps": _SWITCH,
    "keep_previews": _SWITCH,
    "quality": _one_of("draft", "standard", "best", "paper"),
    "vgg": _text("vgg16, vgg19 or a file's path", r"(?s).+", "vgg16", "vgg19"),
    "iterations": _number(0, kind=Integral),
    "alpha_beta": _number(0),
    "content_layers": _LAYERS,
    "style_layers": _LAYERS,
    "pooling": _one_of("max", "average"),
    "start": _one_of("matched", "meta", "content", "noise"),
    "optimizer": _one_of("adam", "lbfgs"),
    "tv_weight": _number(0),
}
