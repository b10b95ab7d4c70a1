"""What the survivor of a merge gains from each merged memory, and taking that out again."""

from collections.abc import Iterable
from dataclasses import replace

from lorepath import limits
from lorepath.domain.memory import FIELDS, Contribution, MemoryRecord, checked_fields
from lorepath.edits.fields import with_files
from lorepath.errors import ValidationError


def added(survivor: MemoryRecord, others: Iterable[MemoryRecord]) -> MemoryRecord:
    """The survivor with the others' text, tags and files, and a note of what each contributed."""
    draft = _Draft(survivor)
    for other in others:
        draft.add(other, other.tags, other.files, with_text=True)
        for name, field in FIELDS.items():
            if field.merge:
                setattr(draft.memory, name, field.merge(draft.memory, other))
    return draft.finished()


def removed(
    survivor: MemoryRecord, restored: MemoryRecord, remaining: Iterable[MemoryRecord]
) -> tuple[MemoryRecord, bool]:
    """The survivor without one memory's contribution, and whether its text had to stay.

    Whatever one of the `remaining` merged memories has too is kept, as that one's contribution.
    """
    took_in = dict(survivor.took_in or {})
    lost = took_in.pop(restored.id)
    content = _without_text(survivor.content, restored) if lost.text else survivor.content
    draft = _Draft(
        replace(
            survivor,
            content=content or survivor.content,
            tags=tuple(tag for tag in survivor.tags if tag not in lost.tags),
            context=_without_files(survivor, lost.files),
            took_in=took_in,
        )
    )
    text_before = _Text(survivor.content)
    for other in remaining:
        draft.add(
            other,
            tags=[tag for tag in other.tags if tag in lost.tags],
            files=[path for path in other.files if path in lost.files],
            with_text=not took_in[other.id].text and text_before.has(other.content),
        )
    return draft.finished(), content is None


class _Text:
    """Some text, to ask whether it already says something."""

    def __init__(self, text: str) -> None:
        self._words: set[str] = set()
        self._line = " "
        self.add(text)

    def add(self, text: str) -> None:
        words = _words(text)
        self._words.update(words)
        self._line += f"{' '.join(words)} "

    def has(self, part: str) -> bool:
        """Whether the part is in the text as whole words, whatever its case and white space."""
        words = _words(part)
        # The set answers most questions without a search of the whole text.
        return self._words.issuperset(words) and f" {' '.join(words)} " in self._line


def _words(text: str) -> list[str]:
    return text.casefold().split()


class _Draft:
    """A survivor that is being added to. Its texts are joined once, at the end."""

    def __init__(self, survivor: MemoryRecord) -> None:
        self.memory = replace(survivor)
        self._paragraphs = [survivor.content]
        self._text = _Text(survivor.content)
        self._new_tags: dict[str, None] = {}
        self._new_files: dict[str, None] = {}
        self._took_in = dict(survivor.took_in or {})

    def add(
        self, other: MemoryRecord, tags: Iterable[str], files: Iterable[str], *, with_text: bool
    ) -> None:
        """Add those of another memory's tags, files and text that are new."""
        adds_text = with_text and not self._text.has(other.content)
        if adds_text:
            self._paragraphs.append(_text_of(other, self.memory.title))
            self._text.add(self._paragraphs[-1])
        earlier = self._took_in.get(other.id, Contribution())
        self._took_in[other.id] = replace(
            earlier,
            text=earlier.text or adds_text,
            tags=earlier.tags + _take_new(tags, self.memory.tags, self._new_tags),
            files=earlier.files + _take_new(files, self.memory.files, self._new_files),
        )

    def finished(self) -> MemoryRecord:
        content = "\n\n".join(self._paragraphs)
        if len(content) > max(limits.CONTENT, len(self.memory.content)):
            raise ValidationError(
                f"Together they have over {limits.CONTENT:,} characters, the limit. "
                "Nothing was merged."
            )
        fields = with_files({"context": self.memory.context}, list(self._new_files))
        if self._new_tags:
            fields |= checked_fields(tags=[*self.memory.tags, *self._new_tags])
        return replace(self.memory, **fields, content=content, took_in=self._took_in or None)


def _take_new(given: Iterable[str], own: Iterable[str], taken: dict[str, None]) -> tuple[str, ...]:
    """Return the given values that are in neither `own` nor `taken`, and add them to `taken`."""
    new = tuple(value for value in given if value not in taken and value not in own)
    taken.update(dict.fromkeys(new))
    return new


def _text_of(other: MemoryRecord, survivors_title: str) -> str:
    if _Text(survivors_title).has(other.title) or _Text(other.content).has(other.title):
        return other.content
    return f"{other.title}\n{other.content}"


def _without_text(content: str, other: MemoryRecord) -> str | None:
    """The content without the text that a merge appended. None if that has been edited since."""
    for text in (f"{other.title}\n{other.content}", other.content):
        before, found, after = f"{content}\n".rpartition(f"\n\n{text}\n")
        if found:
            return f"{before}\n{after}".removesuffix("\n")
    return None


def _without_files(survivor: MemoryRecord, paths: tuple[str, ...]) -> dict[str, object]:
    if not paths:
        return survivor.context
    context = {name: value for name, value in survivor.context.items() if name != "files_involved"}
    if left := [path for path in survivor.files if path not in paths]:
        context["files_involved"] = left
    return context
