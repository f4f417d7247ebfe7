"""What to watch, from the command line or from a TOML file."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import permutations
from pathlib import Path
from typing import Any

from nst import Settings, SettingsError, StyleError, catalogue
from nst.settings import check_keys

VERSION = 1
MOVE_AFTER_SECONDS = 60
BACKSLASHES = "Put a path with backslashes in single quotes."
FOLDER_KEYS = ("input", "output", "move_done", "move_after")
KEYS = [*FOLDER_KEYS, *(field.name for field in fields(Settings))]


@dataclass(frozen=True)
class Watch:
    """A folder, where its paintings go, and the fields of Settings. All paths are real paths."""

    inbox: Path
    output: Path
    options: Mapping[str, Any]
    move_done: Path | None = None
    move_after: float = MOVE_AFTER_SECONDS

    def __post_init__(self) -> None:
        Settings.from_mapping(self.options)
        if type(self.move_after) not in (int, float) or not 0 <= self.move_after < 1e9:
            raise SettingsError(f"move_after must be a number of seconds, not {self.move_after!r}.")
        if self.move_done == self.inbox:
            raise SettingsError("move_done must be another folder than the watched one.")

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(f"{self.inbox}\0{self.output}")).hexdigest()[:20]

    def subfolder(self, name: str) -> str:
        """The subfolder that names the style of a file, or nothing."""
        first, below, _ = name.partition(os.sep)
        return first if below and "style" not in self.options else ""

    def settings(self, subfolder: str) -> Settings:
        if not subfolder:
            return Settings(**self.options)
        names = {style.name.lower(): style.name for style in catalogue.styles()}
        if subfolder.lower() not in names:
            raise StyleError(
                f"its folder {subfolder!r} names no style. {catalogue.suggestion(subfolder)} "
                "Move it into a style's folder, or give nst-watch a --style"
            )
        return Settings(**self.options, style=names[subfolder.lower()])


def watch_from(values: Mapping[str, Any], base: Path) -> Watch:
    """`values` has KEYS. Relative paths start from `base`."""

    def path(key: str, value: Any) -> Path:
        if not isinstance(value, str | Path) or not str(value) or "\0" in str(value):
            raise SettingsError(f"{key} must be a path, not {value!r}.")
        return Path(os.path.realpath(base / os.path.expanduser(value)))

    def located(key: str, value: Any) -> str:
        """A style or VGG stays a name unless it is a file's."""
        named = key != "mask" and not path(key, value).is_file()
        return value if named or value in known else str(base / os.path.expanduser(value))

    known = [style.name for style in catalogue.styles()]
    for key in ("input", "output"):
        if key not in values:
            raise SettingsError(f"{key} is missing.")
    options = {key: value for key, value in values.items() if key not in FOLDER_KEYS}
    for key in options.keys() & {"style", "mask"}:
        given = options[key] if isinstance(options[key], list) else [options[key]]
        options[key] = [located(key, each) for each in given if path(key, each)]
    if "vgg" in options:
        options["vgg"] = located("vgg", options["vgg"])
    return Watch(
        path("input", values["input"]),
        path("output", values["output"]),
        options,
        path("move_done", values["move_done"]) if "move_done" in values else None,
        values.get("move_after", MOVE_AFTER_SECONDS),
    )


def read_config(path: Path) -> list[Watch]:
    """Keys at the top are the defaults of each [[watch]]."""
    place = str(path)
    try:
        shared = _spelled(_parsed(path.read_text("utf-8-sig")))
        check_keys(shared, [*KEYS, "watch", "version"])
        if (version := shared.pop("version", VERSION)) != VERSION:
            raise SettingsError(f"version must be {VERSION}, not {version!r}.")
        tables = shared.pop("watch", [{}])
        tables = [tables] if isinstance(tables, dict) else tables
        if not isinstance(tables, list) or {type(each) for each in tables} != {dict}:
            raise SettingsError("watch must be one or more [[watch]] tables.")
        watches = []
        for number, table in enumerate(map(_spelled, tables), 1):
            place = f"{path}, watch {number}"
            check_keys(table, KEYS)
            watches.append(watch_from(shared | table, path.absolute().parent))
            if watches[-1].key in [each.key for each in watches[:-1]]:
                raise SettingsError("An earlier watch has the same input and output.")
            for one, other in permutations(watches, 2):
                shared_files = one.inbox.is_relative_to(other.inbox)
                if shared_files and (one.move_done or other.move_done):
                    raise SettingsError("move_done would take files away from another watch.")
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} must be saved as UTF-8.") from error
    except UnicodeEncodeError as error:
        raise SettingsError(f"{place}: {error.object!a} needs a UTF-8 locale; set LANG.") from error
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from error
    return watches


def _parsed(text: str) -> dict[str, Any]:
    """A mistake is shown with its line, in which pasted spaces and quotes stand out."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        advice = " Text needs quotes." * bool(re.search(r"=\s*[A-Za-z~/]", line))
        advice += f" {BACKSLASHES}" * ("\\" in line)
        raise SettingsError(f"{error}: {line[:200]!a}.{advice}") from error


def _spelled(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be written as options are, with hyphens."""
    spelled = {key.replace("-", "_"): value for key, value in table.items()}
    if twice := [key for key in table if "-" in key and key.replace("-", "_") in table]:
        raise SettingsError(f"{twice[0]} is given twice.")
    for key, value in table.items():
        if isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value):
            raise SettingsError(f"{key} is {value!r}, with a control character. {BACKSLASHES}")
    return spelled
