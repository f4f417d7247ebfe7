"""What a request must hold."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from nst import NstError


class MalformedError(NstError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"The filter's request is malformed: {cause}. Run `nst install-gimp`.")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and "\0" not in value


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_side(value: Any) -> bool:
    return value is None or (type(value) is int and value > 0)


def _are_settings(value: Any) -> bool:
    """Settings checks the rest. The selection is a filter's mask."""
    return isinstance(value, dict) and _are_names(value.get("style")) and "mask" not in value


FIELDS: dict[str, Callable[[Any], bool]] = {
    "session": lambda value: value is None or _is_text(value),
    "styles": _are_names,
    "side": _is_side,
    "settings": _are_settings,
    "keep": lambda value: isinstance(value, bool),
}
# The fields of each request, and whether it comes with a layer.
REQUIRED = {
    "styles": ((), False),
    "open": ((), True),
    "thumbnails": (("session", "styles", "side"), False),
    "original": (("session", "side"), False),
    "preview": (("session", "settings", "side"), False),
    "ahead": (("session", "settings", "side"), False),
    "stop": (("session", "keep"), False),
    "paint": (("session", "settings"), True),
}


def check(header: Mapping[str, Any], rasters: Collection[str]) -> None:
    if not _is_text(op := header.get("op")) or op not in REQUIRED:
        raise MalformedError("it asks for nothing that is known")
    fields, with_layer = REQUIRED[op]
    if with_layer and "layer" not in rasters:
        raise MalformedError("its layer is missing")
    for name in fields:
        if name not in header or not FIELDS[name](header[name]):
            raise MalformedError(f"its {name} is missing or wrong")
