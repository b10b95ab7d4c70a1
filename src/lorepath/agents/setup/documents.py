"""A client's JSON or TOML config file: parsing it, editing it by key, and saving it atomically."""

import json
import os
import stat
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from lorepath.agents.setup import jsonc
from lorepath.agents.setup.jsonc import Keys
from lorepath.base import files, secrets
from lorepath.errors import ValidationError

Container = TypeVar("Container", dict[str, Any], list[Any])
# A placeholder comment that marks a TOML table's position while the table is being removed.
_MARKER = "the table that Lorepath removes"


class Document(ABC):
    """A config file being edited. `text` is its current text, and `changes` describes each edit."""

    def __init__(self, text: str) -> None:
        self.changes: list[str] = []
        self._take(text)

    def get(self, keys: Keys, kind: type[Container]) -> Container:
        """Return the object or list at `keys`, or an empty one if there is none."""
        value = self._find(keys)
        if value is not None and not isinstance(value, kind):
            expected = "an object" if kind is dict else "a list"
            raise ValidationError(f"Its {_named(keys)} must be {expected}.")
        return value or kind()

    def has(self, keys: Keys) -> bool:
        return self._find(keys) is not None

    def put(self, keys: Keys, value: Any) -> None:
        """Set the value at `keys`, rewriting only the parts that differ."""
        old = self._find(keys)
        if isinstance(old, dict) and isinstance(value, dict):
            for key, part in value.items():
                self.put([*keys, key], part)
            for key in old.keys() - value.keys():
                self.remove([*keys, key])
        elif old != value:
            self.changes.append(secrets.masked(f"+ {_named(keys)} = {json.dumps(value)}"))
            while len(keys) > 1 and not self.has(keys[:-1]):
                value = [value] if isinstance(keys[-1], int) else {keys[-1]: value}
                keys = keys[:-1]
            self._accept(self._with(keys, value), keys)

    def remove(self, keys: Keys) -> None:
        """Remove the value at `keys`, and any parent objects and lists that become empty."""
        self.changes.append(f"- {_named(keys)}")
        self._accept(self._without(keys), keys)
        while (keys := keys[:-1]) and self._is_empty(keys):
            self._accept(self._without(keys), keys)

    def _accept(self, text: str, keys: Keys) -> None:
        """Adopt the edited text. Raise if the edit changed any value outside `keys`."""
        # Removing a list item shifts the later items, so exempt the whole list.
        edited = tuple(keys[:-1] if isinstance(keys[-1], int) else keys)
        before = dict(_leaves(self._values, (), edited))
        self._take(text)
        if dict(_leaves(self._values, (), edited)) != before:
            raise ValidationError("Editing it would change other settings in it.")

    def _take(self, text: str) -> None:
        # Parse again after each edit, so that invalid text is never written.
        try:
            self._values = self._parse(text)
        except ValueError as error:
            raise ValidationError(f"It can't be parsed. {error}.") from error
        if not isinstance(self._values, dict):
            raise ValidationError("Its top-level value is not an object.")
        self.text = text

    def _find(self, keys: Keys) -> Any:
        value: Any = self._values
        for key in keys:
            if isinstance(value, list):
                value = dict(enumerate(value))
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def _with(self, keys: Keys, value: Any) -> str: ...

    @abstractmethod
    def _without(self, keys: Keys) -> str: ...

    @abstractmethod
    def _is_empty(self, keys: Keys) -> bool: ...


class _Json(Document):
    def __init__(self, text: str) -> None:
        if jsonc.is_blank(text):
            text += "\n{}\n" if text else "{}\n"
        super().__init__(text)

    def _parse(self, text: str) -> Any:
        return jsonc.loads(text)

    def _with(self, keys: Keys, value: Any) -> str:
        return jsonc.put(self.text, keys, value)

    def _without(self, keys: Keys) -> str:
        return jsonc.remove(self.text, keys)

    def _is_empty(self, keys: Keys) -> bool:
        return jsonc.is_empty(self.text, keys)


class _Toml(Document):
    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def _with(self, keys: Keys, value: Any) -> str:
        if isinstance(value, dict) and not self.has(keys):
            # Appending a table leaves the rest untouched, but can't extend an inline table.
            with suppress(tomllib.TOMLDecodeError):
                return self._with_last_table(keys, value)
        root, parent = self._opened(keys[:-1])
        parent[keys[-1]] = value
        return self._with_same_line_endings(root.as_string())

    def _without(self, keys: Keys) -> str:
        root, parent = self._opened(keys[:-1])
        # tomlkit treats the comments above the next table as part of this one, so keep them.
        comments = _closing_comments(parent[keys[-1]])
        if comments:
            return self._without_table(root, parent, keys[-1], comments)
        del parent[keys[-1]]
        text: str = root.as_string()
        if not self.text.endswith(("\n\n", "\n\r\n")) and text.endswith(("\n\n", "\n\r\n")):
            return text.removesuffix("\n").removesuffix("\r")
        return text

    def _with_last_table(self, keys: Keys, table: dict[Any, Any]) -> str:
        import tomlkit

        for key in reversed(keys):
            table = {key: table}
        gap = "\n" if self.text.endswith("\n") else "\n\n"
        text = self._with_same_line_endings((self.text and self.text + gap) + tomlkit.dumps(table))
        self._parse(text)
        return text

    def _without_table(self, root: Any, parent: Any, key: str | int, comments: list[str]) -> str:
        """Return the text with a table removed, keeping the comments after its last value."""
        import tomlkit

        marker = tomlkit.table()
        marker.comment(_MARKER)
        parent[key] = marker
        lines = root.as_string().splitlines(keepends=True)
        at = next(n for n, line in enumerate(lines) if _MARKER in line)
        below = "".join(lines[at + 1 :]).lstrip("\r\n")
        return "".join(lines[:at] + comments).lstrip("\r\n") + below

    def _is_empty(self, keys: Keys) -> bool:
        # Never remove an empty table: if it is still there, the user wrote its header.
        return False

    def _opened(self, keys: Keys) -> tuple[Any, Any]:
        """Parse the text with tomlkit, and return the document and its table at `keys`."""
        import tomlkit

        table: Any = tomlkit.parse(self.text)
        root = table
        for key in keys:
            table = table[key]
        return root, table

    def _with_same_line_endings(self, text: str) -> str:
        """Convert `text` to CRLF line endings if the file uses them throughout."""
        if 0 < self.text.count("\r\n") == self.text.count("\n"):
            return text.replace("\r\n", "\n").replace("\n", "\r\n")
        return text


def parse(path: Path, text: str) -> Document:
    return _Toml(text) if path.suffix == ".toml" else _Json(text)


def _leaves(value: Any, keys: tuple[str | int, ...], skipped: Keys) -> Iterator[tuple[Keys, str]]:
    """Yield the key path and repr of each scalar, except those at or under `skipped`."""
    if keys == skipped:
        return
    if not isinstance(value, dict | list):
        yield keys, repr(value)
        return
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(part, (*keys, key), skipped)


def _closing_comments(item: Any) -> list[str]:
    """Return the comment lines after a TOML table's last value, with blank lines among them."""
    lines = item.as_string().splitlines(keepends=True) if hasattr(item, "as_string") else []
    closing: list[str] = []
    while lines and lines[-1].strip()[:1] in ("", "#"):
        closing.insert(0, lines.pop())
    while closing and not closing[0].strip():
        del closing[0]
    return closing


def _named(keys: Keys) -> str:
    return ".".join(map(str, keys))


def read(path: Path) -> str | None:
    """Return a file's text with its line endings unchanged, or None if it does not exist."""
    if not path.exists():
        return None
    if not path.is_file():
        raise ValidationError("It is not a regular file.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ValidationError("It is not UTF-8 text.") from None


def replace(path: Path, old: str | None, new: str) -> Path | None:
    """Write `new` atomically if the file still holds `old`. Return the backup's path, if any."""
    real = Path(os.path.realpath(path))
    status = None if old is None else real.stat()
    if status and not (status.st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
        raise ValidationError("It is read-only.")
    real.parent.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    with files.whole_file(real) as partial:
        _create(partial, new)
        if status:
            _keep_access(partial, status)
        backup = None if old is None else _back_up(path, old)
        if read(real) != old:
            if backup:
                backup.unlink()
            raise ValidationError("Another program changed it meanwhile. Run this again.")
    return backup


def _back_up(path: Path, text: str) -> Path:
    """Write a private backup beside `path`. A symlink's target is avoided: it may be in a repo."""
    names = (path.with_name(f"{path.name}.lorepath-{n}.bak") for n in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    _create(backup, text)
    return backup


def _create(path: Path, text: str) -> None:
    with open(path, "xb", opener=files.open_private) as out:
        out.write(text.encode())
        out.flush()
        os.fsync(out.fileno())


def _keep_access(path: Path, status: os.stat_result) -> None:
    now = path.stat()
    if (now.st_uid, now.st_gid) != (status.st_uid, status.st_gid):
        os.chown(path, status.st_uid, status.st_gid)
    path.chmod(stat.S_IMODE(status.st_mode))
