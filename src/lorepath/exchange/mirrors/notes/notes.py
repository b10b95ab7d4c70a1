"""Reading and parsing one note."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.text import one_line, storable
from lorepath.errors import ValidationError
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.listing import File, name_of
from lorepath.exchange.mirrors.notes.markup import Mention

_TAG_PROPERTIES = ("tags", "tag")
_ALIAS_PROPERTIES = ("aliases", "alias")
_DATE_PROPERTIES = ("created", "date")
_MILLISECONDS = re.compile(r"[0-9]{12,13}")
# A `data:` URL that embeds an image or other file in the text.
_DATA_ADDRESS = re.compile(r"\bdata:[\w.+/;=-]{0,100},[^\s)\"<>]{100,}", re.IGNORECASE)
_ONE_LINK = re.compile(r"\[\[[^\]]*\]\]")


@dataclass
class Note:
    path: str
    file: File
    digest: str
    # Whether the file's stamp could be relied on when it was read.
    is_settled: bool
    body: str
    trouble: str | None
    title: str = ""
    # Its aliases and any other names besides the title.
    other_names: tuple[str, ...] = ()
    # The date stated in the file name or properties.
    written: int | None = None
    # When the file first appeared, if known.
    first_seen: int | None = None
    tags: tuple[str, ...] = ()
    aliases: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    # Each link with the name of its property, or "" for a link in the body.
    mentions: list[tuple[str, Mention]] = field(default_factory=list)

    @property
    def content(self) -> str:
        """The body followed by one line per property, like a Tana node and its fields."""
        listed = {"aliases": self.aliases, **self.fields}
        lines = [f"{label}: {', '.join(values)}" for label, values in listed.items() if values]
        parts = [self.body.strip("\n").rstrip(), "\n".join(lines)]
        return "\n\n".join(filter(None, parts)) or self.title

    @property
    def stamp(self) -> str:
        """The stamp to store. A just-modified file's is marked, so the next import rereads it."""
        return self.file.stamp if self.is_settled else f"{self.file.stamp} fresh"


def read(path: str, file: File, dialect: Dialect) -> Note:
    """Read and parse a note. Raises `OSError` or `UnicodeDecodeError`."""
    is_settled = file.has_reliable_stamp
    return parse(path, file, text_of(Path(file.location)), dialect, is_settled=is_settled)


def parse(path: str, file: File, text: str, dialect: Dialect, *, is_settled: bool) -> Note:
    found, body, trouble = dialect.split(_DATA_ADDRESS.sub("data:…", text))
    note = Note(path, file, digest_of(text), is_settled, body, trouble)
    tags: list[str] = []
    for label, values in found.items():
        if label.lower() in _TAG_PROPERTIES:
            tags += dialect.tags(values)
            if dialect.is_outline:
                note.mentions += [(label, Mention(tag, False, "")) for tag in values]
        elif label.lower() in _ALIAS_PROPERTIES:
            note.aliases += values
        else:
            _add_field(note, label, values, dialect)
    in_body = markup.of_body(body, dialect)
    note.tags = validate.tag_forms([*tags, *in_body.tags])
    note.mentions += [("", mention) for mention in in_body.mentions]

    first_values = {label.lower(): values[0] for label, values in note.fields.items()}
    title, *others = filter(None, dialect.names(path, first_values, body))
    note.title = title if title == name_of(path) else one_line(title, limits.TITLE)
    names = dict.fromkeys([*note.aliases, *others])
    note.other_names = tuple(name for name in names if name != note.title)
    stated = [dialect.day(path), *(_time(first_values.get(name, "")) for name in _DATE_PROPERTIES)]
    note.written = next((time for time in stated if time and time <= file.modified), None)
    return note


def text_of(file: Path) -> str:
    return storable(file.read_text(encoding="utf-8-sig"))


def digest_of(text: str) -> str:
    """Hash a note's text. Return "" for a blank note, whose text can't identify it."""
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text.strip() else ""


def _time(value: str) -> int | None:
    if _MILLISECONDS.fullmatch(value):
        return int(value) * 1_000
    with suppress(ValidationError):
        return times.parse_optional(value, "created")
    return None


def _add_field(note: Note, label: str, values: Iterable[str], dialect: Dialect) -> None:
    for value in values:
        marked = markup.of_value(value, dialect)
        shown = marked.shown
        # If the value is a single link, show the target's name and not the link's label.
        if marked.mentions and _ONE_LINK.fullmatch(value):
            shown = dialect.unwritten_title(marked.mentions[0].target)
        note.fields.setdefault(label, []).append(shown)
        note.mentions += [(label, mention) for mention in marked.mentions]
