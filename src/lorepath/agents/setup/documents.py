"""A client's JSON or TOML config file: parsing it, and editing it by key."""

import json
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from lorepath.agents.setup import jsonc, toml
from lorepath.agents.setup.jsonc import Keys
from lorepath.base import secrets
from lorepath.errors import ValidationError

Container = TypeVar("Container", dict[str, Any], list[Any])
_EMPTY_JSON = "{}\n"


class Document(ABC):
    """A config file being edited. `text` is its current text, and `changes` describes each edit."""

    def __init__(self, text: str) -> None:
        self.changes: list[str] = []
        # The file as it was before `setup`, if known. `remove` puts back what it had.
        self.original: Document | None = None
        self._initial_text = text
        self._load(text)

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
        """Remove the value at `keys`, and emptied parents unless the original has them."""
        self.changes.append(f"- {_named(keys)}")
        self._accept(self._without(keys), keys)

    def put_back(self, keys: Keys, original: "Document") -> None:
        """Give `keys` the value that it has in `original`."""
        self.put(keys, original._find(keys))

    def is_equivalent_to(self, other: "Document") -> bool:
        """Whether it has the other's values, and no comment that the other lacks."""
        return self._values == other._values and self._comments() <= other._comments()

    def put_default(self, key: str, value: object) -> None:
        """Set a top-level key, unless it has a value."""
        if not self.has([key]):
            self.put([key], value)

    def remove_default(self, key: str, value: object) -> None:
        """Remove a top-level key if `put_default` set it, and it still has that value."""
        if self._find([key]) == value and self._is_default_ours(key):
            self.remove([key])

    def _accept(self, text: str, keys: Keys) -> None:
        """Adopt the edited text. Raise if the edit changed any value outside `keys`."""
        # Removing a list item shifts the later items, so exempt the whole list.
        edited = tuple(keys[:-1] if isinstance(keys[-1], int) else keys)
        before = dict(_leaves(self._values, (), edited))
        self._load(text)
        if dict(_leaves(self._values, (), edited)) != before:
            raise ValidationError("Editing it would change other settings in it.")

    def _load(self, text: str) -> None:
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
    def looks_generated(self) -> bool:
        """Whether the text is laid out as in a file that `setup` creates."""

    @abstractmethod
    def restored(self) -> str:
        """Return the text without the final newline or `{}` that `setup` added to the original."""

    @abstractmethod
    def _comments(self) -> set[str]: ...

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def _with(self, keys: Keys, value: Any) -> str: ...

    @abstractmethod
    def _without(self, keys: Keys) -> str: ...

    @abstractmethod
    def _is_default_ours(self, key: str) -> bool: ...


class _Json(Document):
    def looks_generated(self) -> bool:
        return self.text == json.dumps(self._values, indent=2) + "\n"

    def restored(self) -> str:
        if self.original and self.text == self.original.text:
            return self.original._initial_text
        return self.text

    def put_back(self, keys: Keys, original: Document) -> None:
        super().put_back(keys, original)
        now, earlier = (jsonc.source(one.text, keys) or "" for one in (self, original))
        if jsonc.comments(now) <= jsonc.comments(earlier):
            self._accept(jsonc.with_source(self.text, keys, earlier), keys)

    def _comments(self) -> set[str]:
        return jsonc.comments(self.text)

    def _load(self, text: str) -> None:
        if jsonc.is_blank(text):
            text += f"\n{_EMPTY_JSON}" if text else _EMPTY_JSON
        super()._load(text)

    def _parse(self, text: str) -> Any:
        return jsonc.loads(text)

    def _with(self, keys: Keys, value: Any) -> str:
        return jsonc.put(self.text, keys, value)

    def _without(self, keys: Keys) -> str:
        text = jsonc.remove(self.text, keys)
        while True:
            keys = keys[:-1]
            if self.original and (earlier := jsonc.source(self.original.text, keys)):
                return jsonc.with_empty_form(text, keys, earlier)
            if not (keys and jsonc.is_empty(text, keys)):
                return text
            text = jsonc.remove(text, keys)

    def _is_default_ours(self, key: str) -> bool:
        return self.original is not None and not self.original.has([key])


class _Toml(Document):
    def looks_generated(self) -> bool:
        first = self.text.partition("\n")[0]
        return toml.is_signed(first) or first.rstrip() == "[mcp_servers.lorepath]"

    def restored(self) -> str:
        last_line = self.original.text.rpartition("\n")[2] if self.original else ""
        text = self.text.removesuffix("\n").removesuffix("\r")
        return text if last_line and text.rpartition("\n")[2] == last_line else self.text

    def _comments(self) -> set[str]:
        return toml.comments(self.text)

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def _with(self, keys: Keys, value: Any) -> str:
        if isinstance(value, dict) and not self.has(keys):
            # Appending a table leaves the rest untouched, but can't extend an inline table.
            with suppress(tomllib.TOMLDecodeError):
                return self._with_last_table(keys, value)
        elif len(keys) == 1 and not self.has(keys):
            return self._with_same_line_endings(toml.with_signed(self.text, str(keys[0]), value))
        root, parent = self._opened(keys[:-1])
        parent[keys[-1]] = value
        return self._with_same_line_endings(root.as_string())

    def _without(self, keys: Keys) -> str:
        rest = _Toml(toml.without(self.text, keys))
        if not rest.has(keys):
            return rest.text
        root, parent = rest._opened(keys[:-1])
        del parent[keys[-1]]
        return str(root.as_string())

    def _is_default_ours(self, key: str) -> bool:
        return toml.without(self.text, [key]) != self.text

    def _with_last_table(self, keys: Keys, table: dict[Any, Any]) -> str:
        import tomlkit

        for key in reversed(keys):
            table = {key: table}
        gap = "\n" if self.text.endswith("\n") else "\n\n"
        text = self._with_same_line_endings((self.text and self.text + gap) + tomlkit.dumps(table))
        self._parse(text)
        return text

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
    # To `get` and `has`, null is the same as no value.
    if value is None:
        return
    if not isinstance(value, dict | list):
        yield keys, repr(value)
        return
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(part, (*keys, key), skipped)


def _named(keys: Keys) -> str:
    return ".".join(map(str, keys))
