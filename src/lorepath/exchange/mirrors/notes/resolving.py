"""Resolving a link's target to a note."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.listing import (
    EXTENSION,
    endings,
    name_form,
    name_of,
    path_form,
    plain_spaces,
    without_extension,
)

# Attachment extensions: Obsidian's and other common ones. Any other is part of a note's name.
_ATTACHMENTS = frozenset(
    """3gp avif base bmp canvas csv doc docx epub excalidraw flac gif heic htm html jpeg jpg json
    m4a mkv mov mp3 mp4 ogg ogv opus pdf png ppt pptx svg tif tiff txt wav webm webp xls xlsx
    zip""".split()  # noqa: SIM905
)


class Unwritten(NamedTuple):
    """A note that is linked to, but has no file."""

    # The name or path that identifies it.
    name: str
    title: str


class Resolver:
    def __init__(
        self,
        names: Mapping[str, Iterable[str]],
        attachments: Collection[str],
        dialect: Dialect,
        stated: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`names` has each note's title and aliases, by path. `stated` has (path, `name`) pairs."""
        self._attachments = attachments
        self._dialect = dialect
        self._by_path: dict[str, str] = {}
        # Note paths by path suffix, shallowest first.
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        # For a suffix that several notes share: the first match under each folder. Filled lazily.
        self._below: dict[str, dict[str, str]] = {}
        for path in sorted(names, key=lambda path: (path.count("/"), len(path), path)):
            form = path_form(path)
            self._by_path.setdefault(form, path)
            for ending in endings(form):
                self._by_ending[ending].append(path)
            for name in names[path]:
                self._by_name[path_form(name)].add(path)
        self._by_stated: dict[str, set[str]] = defaultdict(set)
        for path, name in stated:
            self._by_stated[path_form(name)].add(path)

    def note(self, target: str, source: str, *, is_markdown: bool) -> str | None:
        """Return the path of the note that a link in the note at `source` points to, or None."""
        form = path_form(target)
        folder = posixpath.dirname(source)
        if self._dialect.prefers_stated_names and not is_markdown:
            stated = self._by_stated.get(form, set()).difference(self._by_ending.get(form, ()))
            if len(stated) == 1:
                return stated.pop()
        if "/" not in form and len(self._by_ending.get(form, ())) < 2:
            return self.only_note(target)
        from_here = posixpath.normpath(posixpath.join(name_form(folder), form))
        from_the_top = posixpath.normpath(form).lstrip("/")
        is_relative = is_markdown or form.startswith(".")
        places = (from_here, from_the_top) if is_relative else (from_the_top, from_here)
        for place in places:
            if place in self._by_path:
                return self._by_path[place]
        if form in self._by_ending:
            return self._first_below(form).get(folder) or self._by_ending[form][0]
        return self.only_note(target)

    def only_note(self, name: str) -> str | None:
        """Return the path of the only note with this name, or None. File names beat aliases."""
        form = path_form(name)
        paths: Collection[str] = self._by_ending.get(form, []) or self._by_name.get(form, set())
        return next(iter(paths)) if len(paths) == 1 else None

    def unwritten(self, target: str, source: str, *, is_markdown: bool) -> Unwritten | None:
        """Return the missing note that an unresolved link names, or None if it gets no node."""
        target = plain_spaces(target)
        title = self._dialect.unwritten_title(target)
        from_here = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        if not title.strip(".") or from_here.startswith("../"):
            return None
        if not self._dialect.has_placeholders or self._is_other_file(target, is_markdown):
            return None
        is_relative = "/" in target and (is_markdown or target.startswith("."))
        path = from_here if is_relative and title != target else target
        return Unwritten(without_extension(path).strip("/"), title)

    def _is_other_file(self, target: str, is_markdown: bool) -> bool:
        name = path_form(name_of(target))
        if name + EXTENSION in self._attachments:
            return True
        if target.lower().endswith(EXTENSION):
            return False
        extension = posixpath.splitext(name)[1].removeprefix(".")
        if is_markdown and extension:
            return True
        may_be_a_file = not self._dialect.links_only_notes
        return may_be_a_file and (name in self._attachments or extension in _ATTACHMENTS)

    def _first_below(self, ending: str) -> dict[str, str]:
        if ending not in self._below:
            self._below[ending] = {
                path[:end]: path
                for path in reversed(self._by_ending[ending])
                for end, char in enumerate(path)
                if char == "/"
            }
        return self._below[ending]
