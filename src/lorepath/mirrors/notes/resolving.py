"""Which note a link leads to."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from lorepath.base.text import caseless
from lorepath.mirrors.notes.listing import EXTENSION
from lorepath.mirrors.notes.notes import name_of, without_extension

# What Obsidian shows, and other usual attachments. Any other ending is a part of a note's name.
_ATTACHMENTS = frozenset(
    """3gp avif base bmp canvas csv doc docx epub excalidraw flac gif heic htm html jpeg jpg json
    m4a mkv mov mp3 mp4 ogg ogv opus pdf png ppt pptx svg tif tiff txt wav webm webp xls xlsx
    zip""".split()  # noqa: SIM905
)


class Resolver:
    def __init__(self, aliases: Mapping[str, Iterable[str]], attachments: Collection[str]) -> None:
        """`aliases` has those of each note, by its path."""
        self._attachments = attachments
        self._by_form: dict[str, str] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_alias: dict[str, str] = {}
        for path in sorted(aliases, key=lambda path: (path.count("/"), len(path), path)):
            self._by_form.setdefault(_form(path), path)
            self._by_name[_form(name_of(path))].append(path)
            for alias in aliases[path]:
                self._by_alias.setdefault(caseless(alias), path)

    def note(self, target: str, source: str, *, is_markdown: bool) -> str | None:
        """The path of the note that a link in the note at `source` leads to."""
        form = _form(target)
        namesakes = self._by_name.get(form.rpartition("/")[2])
        if not namesakes:
            return self._by_alias.get(form)
        if len(namesakes) == 1 and "/" not in form:
            return namesakes[0]
        folder = posixpath.dirname(source)
        from_here = posixpath.normpath(posixpath.join(caseless(folder), form))
        from_the_top = posixpath.normpath(form).lstrip("/")
        is_relative = is_markdown or form.startswith(".")
        places = (from_here, from_the_top) if is_relative else (from_the_top, from_here)
        for place in places:
            if place in self._by_form:
                return self._by_form[place]
        ending = [path for path in namesakes if _form(path).endswith(f"/{form}")]
        nearby = [path for path in ending if path.startswith(f"{folder}/")]
        return next(iter(nearby or ending), None)

    def unwritten(self, target: str, source: str, *, is_markdown: bool) -> str | None:
        """For a link that leads to no note: the name that one would have, if it means a note."""
        name = name_of(target).strip()
        from_here = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        if not name.strip(".") or from_here.startswith("../"):
            return None
        if target.lower().endswith(EXTENSION):
            return name
        extension = posixpath.splitext(name)[1].lower().removeprefix(".")
        is_file = caseless(name) in self._attachments or extension in _ATTACHMENTS
        return None if is_file or (is_markdown and extension) else name


def _form(path: str) -> str:
    return caseless(without_extension(path))
