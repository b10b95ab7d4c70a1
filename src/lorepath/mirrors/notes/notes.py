"""One note, read from its file."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lorepath.base import times, validate
from lorepath.base.text import storable
from lorepath.errors import ValidationError
from lorepath.mirrors.notes import markup, properties
from lorepath.mirrors.notes.listing import EXTENSION, File
from lorepath.mirrors.notes.markup import Mention

_TAG_PROPERTIES = ("tags", "tag")
_ALIAS_PROPERTIES = ("aliases", "alias")
_BETWEEN_TAGS = re.compile(r"[,\s]+")
_ONE_LINK = re.compile(r"\[\[[^\]]*\]\]")


@dataclass
class Note:
    path: str
    file: File
    digest: str
    # The file's stamp, unless the file was too fresh for that to be relied on.
    stamp: str | None
    body: str
    trouble: str | None
    tags: tuple[str, ...] = ()
    aliases: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    # Each with the property that it is in, or "" for the text.
    mentions: list[tuple[str, Mention]] = field(default_factory=list)

    @property
    def content(self) -> str:
        """The text, and then a line for each property, as a Tana node has for its fields."""
        listed = {"aliases": self.aliases, **self.fields}
        lines = [f"{label}: {', '.join(values)}" for label, values in listed.items() if values]
        parts = [self.body.strip("\n").rstrip(), "\n".join(lines)]
        return "\n\n".join(filter(None, parts)) or name_of(self.path)

    @property
    def created(self) -> int:
        """When the note was written: its `created` property if it has one, else the file's time."""
        with suppress(KeyError, ValidationError):
            return min(self.file.modified, times.parse(self.fields["created"][0], "created"))
        return self.file.modified


def name_of(path: str) -> str:
    return without_extension(path.rpartition("/")[2])


def without_extension(path: str) -> str:
    return path[: -len(EXTENSION)] if path.lower().endswith(EXTENSION) else path


def read(path: str, file: File) -> Note:
    """Read and parse a note. Raises `OSError` or `UnicodeDecodeError`."""
    stamp = file.stamp if file.has_reliable_stamp else None
    text = storable(Path(file.location).read_text(encoding="utf-8-sig"))
    found, body, trouble = properties.split(text)
    note = Note(path, file, digest_of(text), stamp, body, trouble)
    in_body = markup.of_body(body)
    tags: list[str] = []
    for label, values in found.items():
        if label.lower() in _TAG_PROPERTIES:
            tags += [tag for value in values for tag in _BETWEEN_TAGS.split(value)]
        elif label.lower() in _ALIAS_PROPERTIES:
            note.aliases += values
        else:
            _add_field(note, label, values)
    note.tags = validate.tag_forms([*tags, *in_body.tags])
    note.mentions += [("", mention) for mention in in_body.mentions]
    return note


def digest_of(text: str) -> str:
    """A hash of a note's text. Empty for an empty note, which can't be told by its text."""
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text.strip() else ""


def _add_field(note: Note, label: str, values: Iterable[str]) -> None:
    for value in values:
        marked = markup.of_value(value)
        shown = marked.shown
        # A value that is a link and no more is that note, whatever label it is shown by.
        if marked.mentions and _ONE_LINK.fullmatch(value):
            shown = name_of(marked.mentions[0].target)
        note.fields.setdefault(label, []).append(shown)
        note.mentions += [(label, mention) for mention in marked.mentions]
