"""Adding and removing whole lines of TOML. Every other line is left unchanged."""

import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

# Ends a top-level line that `setup` added, to tell it from the user's own.
_SIGNATURE = " # added by lorepath setup"
_LINE = re.compile(r".*\n|.+")


def with_signed(text: str, key: str, value: object) -> str:
    """Add a signed line after the last top-level value, or else after any `#:schema` line."""
    top = _sections(text)[0]
    at = _end_of_values(top) or int(text.startswith("#:"))
    before = "".join(top[:at])
    gap = "\n" if before and not before.endswith("\n") else ""
    return f"{before}{gap}{key} = {json.dumps(value)}{_SIGNATURE}\n{text[len(before) :]}"


def is_signed(line: str) -> bool:
    return line.rstrip().endswith(_SIGNATURE)


def comments(text: str) -> set[str]:
    """Return each line's text from its first `#`, even if that is in a string."""
    return set(re.findall(r"#[^\r\n]*", text))


def without(text: str, keys: Sequence[str | int]) -> str:
    """Remove the signed line, or the tables with a header of their own, at or under `keys`.

    One blank line above each table is removed too. Comments below its last value are kept.
    """
    top, *tables = _sections(text)
    kept = [
        line for line in top if not (is_signed(line) and [line.partition("=")[0].strip()] == keys)
    ]
    for lines in tables:
        if not _is_under(tomllib.loads(lines[0]), keys):
            kept += lines
            continue
        below = lines[_end_of_values(lines) :]
        if kept and not kept[-1].strip():
            kept.pop()
        elif not kept and below and not below[0].strip():
            del below[0]
        kept += below
    return "".join(kept)


def _sections(text: str) -> list[list[str]]:
    """Split the lines into the top-level ones, and then those of each table."""
    sections: list[list[str]] = [[]]
    for line in _LINE.findall(text):
        if line.lstrip().startswith("[") and _is_complete(sections[-1]):
            sections.append([])
        sections[-1].append(line)
    return sections


def _end_of_values(lines: list[str]) -> int:
    """Return the index of the first of the closing comments and blank lines."""
    for end in range(len(lines), 0, -1):
        line = lines[end - 1].strip()
        if line and not (line.startswith("#") and _is_complete(lines[: end - 1])):
            return end
    return 0


def _is_complete(lines: list[str]) -> bool:
    """Whether the lines end outside any string or array."""
    try:
        tomllib.loads("".join(lines))
    except tomllib.TOMLDecodeError:
        return False
    return True


def _is_under(header: Any, keys: Sequence[str | int]) -> bool:
    for key in keys:
        if not isinstance(header, dict) or key not in header:
            return False
        header = header[key]
    return True
