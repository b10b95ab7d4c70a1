"""A file to import, with the format-detection and parsing helpers that readers share."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from lorepath.exchange.formats.source import Options, reading
from lorepath.stores.sqlite import probing

Shape = TypeVar("Shape")

_HEAD_BYTES = 8 * 1024**2
_JSON_START = re.compile(rb'\{\s*(?:["}]|\Z)|\[\s*[\[\]{]')
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# An escaped backslash, a surrogate pair, or (in the group) half of a pair.
_ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


class Line(NamedTuple):
    # The file name and line number, for error messages.
    place: str
    value: Any


class ImportFile:
    """A file to import. Its properties are computed lazily and cached."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.progress = options.progress

    @cached_property
    def sqlite_owner(self) -> probing.Owner | None:
        return probing.owner(self.path)

    @cached_property
    def head(self) -> bytes:
        """The first bytes of the file, without a BOM or leading whitespace."""
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()

    @property
    def begins_json_object(self) -> bool:
        return self.begins_json and self.head.startswith(b"{")

    @property
    def begins_json(self) -> bool:
        """Whether the file starts like a JSON object or array, in UTF-8."""
        # Don't open a SQLite file: closing any handle on it drops this process's POSIX locks.
        if self.sqlite_owner:
            return False
        is_utf_16_or_32 = b"\0" in self.head[:4]
        return bool(_JSON_START.match(self.head)) and not is_utf_16_or_32

    def first_line_kind(self, key: str) -> str | None:
        """Return the lowercased value of `key` in the first line of a JSON Lines file, or None."""
        if key not in self.first_line:
            return None
        return _kind(self.first_line[key])

    def document(self, shape: type[Shape]) -> Shape | None:
        """Decode the whole file as `shape`. Return None if it is not a single JSON object."""
        if not self.begins_json_object:
            return None
        with reading(self.path.name):
            try:
                return self._decoded(shape)
            except msgspec.ValidationError as error:
                raise ValueError(f"its layout is not one that Lorepath reads ({error})") from None
            except msgspec.DecodeError as error:
                # msgspec distinguishes these errors only by their message.
                if "trailing characters" in str(error):
                    return None
                if "truncated" in str(error):
                    raise ValueError("it is cut short") from None
                raise

    def _decoded(self, shape: type[Shape]) -> Shape:
        try:
            return msgspec.json.decode(self.data, type=shape)
        except msgspec.DecodeError:
            if not _SURROGATE.search(self.data):
                raise
            self.data = _without_lone_surrogates(self.data)
            return msgspec.json.decode(self.data, type=shape)

    @cached_property
    def data(self) -> bytes | memoryview:
        self.progress("Reading", 0, None)
        data = self.path.read_bytes()
        if data.startswith(codecs.BOM_UTF8):
            return memoryview(data)[len(codecs.BOM_UTF8) :]
        return data

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of `data`, the same bytes that the reader parses."""
        return hashlib.sha256(self.data).hexdigest()

    def free_data(self) -> None:
        """Free the cached bytes. Call once the reader no longer needs them."""
        del self.data

    @cached_property
    def first_line(self) -> dict[str, Any]:
        if not self.begins_json_object:
            return {}
        line = self.head.partition(b"\n")[0].partition(b"\r")[0]
        # A line this long is a whole JSON document, not a JSON Lines record.
        if len(line) >= _HEAD_BYTES // 2:
            return {}
        try:
            return dict(json.loads(line.decode(errors="replace")))
        except (ValueError, RecursionError):
            # Probably the first line of a multi-line JSON document.
            return {}


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig") as file, reading(path.name):
        yield from enumerate(file, 1)


def json_line(path: Path, number: int, text: str, kind_key: str) -> Line:
    """Parse one JSON line, and lowercase the value of its `kind_key`."""
    place = f"{path.name}, line {number}"
    with reading(place, "is cut short or is not JSON"):
        value = json.loads(text)
    if isinstance(value, dict) and kind_key in value:
        value[kind_key] = _kind(value[kind_key])
    return Line(place, value)


def _kind(value: object) -> str:
    return str(value).strip().lower()


def _without_lone_surrogates(data: bytes | memoryview) -> bytes:
    """Replace lone surrogates with U+FFFD. JavaScript writes them when it truncates an emoji."""

    def fix(escape: re.Match[bytes]) -> bytes:
        return rb"\ufffd" if escape[1] else escape[0]

    return _ESCAPES.sub(fix, data)
