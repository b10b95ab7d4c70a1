"""Adding a merged memory's contribution (text, tags, files, values) to a survivor, and undoing it.

The *survivor* is the memory that others are merged into. Its `took_in` records each contribution.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from lorepath import limits
from lorepath.base import sentences, validate
from lorepath.domain.memory import (
    FIELDS,
    TEXT_FIELDS,
    Contribution,
    MemoryRecord,
    TextField,
    loaded_fields,
)
from lorepath.domain.visibility import is_private_tag
from lorepath.domain.vocabulary import HOLDS
from lorepath.edits import sharing
from lorepath.edits.fields import with_files
from lorepath.errors import ValidationError

_MERGE_RULES = {name: field.merge for name, field in FIELDS.items() if field.merge}


def added(
    survivor: MemoryRecord, others: Collection[MemoryRecord], *, with_text: bool = True
) -> MemoryRecord:
    """Return the survivor with `others`, which are marked as merged, taken in and recorded."""
    draft = _Draft(survivor)
    for other in others:
        tags = [tag for tag in other.tags if not is_private_tag(tag)]
        draft.add_parts(other, TEXT_FIELDS if with_text else (), tags, other.files)
        for name in _MERGE_RULES:
            draft.add_value(other, name)
        draft.note_version(other)
    merged = draft.finished()
    return replace(merged, visibility=sharing.after_merge(merged, survivor, others))


def has_text(memory: MemoryRecord, other: MemoryRecord) -> bool:
    """Return whether a memory has every paragraph of another's texts."""
    text = _Text(memory.title, memory.summary, memory.content)
    parts = [other.summary, *other.content.split("\n\n")]
    return all(map(text.has, parts)) and (other.title in other.content or text.has(other.title))


def removed(
    survivor: MemoryRecord, restored: MemoryRecord, remaining: Mapping[str, MemoryRecord]
) -> tuple[MemoryRecord, bool]:
    """Return the survivor without `restored`'s contribution, and whether that text had to stay.

    Anything that a `remaining` merged memory also has is kept, and credited to that memory.
    """
    took_in = dict(survivor.took_in or {})
    later_ids = list(took_in)[list(took_in).index(restored.id) + 1 :]
    lost = took_in.pop(restored.id)
    texts = lost.texts
    content = _without_text(survivor.content, restored, texts)
    files = [path for path in survivor.files if path not in lost.files]
    context = survivor.with_holds(dict.fromkeys(HOLDS.keys() & lost.tags)).context
    draft = _Draft(
        replace(
            survivor,
            content=content or survivor.content,
            tags=tuple(tag for tag in survivor.tags if tag not in lost.tags),
            context=with_files(context, files) if lost.files else context,
            took_in=took_in,
        )
    )
    lost_text = _Text(*(getattr(restored, name) for name in texts))
    for other in (remaining[id] for id in took_in if id in remaining):
        draft.add_parts(
            other,
            texts=[name for name in TEXT_FIELDS if lost_text.has(getattr(other, name))],
            tags=[tag for tag in other.tags if tag in lost.tags and tag in survivor.tags],
            files=[path for path in other.files if path in lost.files],
        )
    later = [remaining[id] for id in later_ids if id in remaining]
    for name in _MERGE_RULES.keys() & lost.before.keys():
        draft.take_back_value(name, lost.before[name], restored, later)
    return draft.finished(), content is None


class _Text:
    """A collection of texts, indexed by sentence to test whether it already contains a passage."""

    def __init__(self, *texts: str | None) -> None:
        self._sentences: set[str] = set()
        self._lines = "\n"
        for text in texts:
            self.add(text)

    def add(self, text: str | None) -> None:
        found = sentences.split(text or "")
        self._sentences.update(found)
        # Texts are separated by an empty line. No sentence is empty, so no match spans two texts.
        self._lines += "\n".join([*found, "", ""])

    def has(self, part: str | None) -> bool:
        """Return whether one of the texts contains `part` as whole sentences. True if it is empty.

        A plain substring test would find "use it" in "do not use it".
        """
        wanted = sentences.split(part or "")
        # The set lookup rejects most passages without scanning the whole text.
        return self._sentences.issuperset(wanted) and "\n".join(["", *wanted, ""]) in self._lines


class _Draft:
    """A mutable copy of a survivor during a merge. Its paragraphs are joined once, at the end."""

    def __init__(self, survivor: MemoryRecord) -> None:
        self._memory = replace(survivor)
        self._paragraphs = [survivor.content]
        self._text = _Text(survivor.title, survivor.summary, survivor.content)
        self._new_tags: dict[str, None] = {}
        self._new_files: dict[str, None] = {}
        self._holds = survivor.holds
        self._took_in = dict(survivor.took_in or {})

    def add_parts(
        self,
        other: MemoryRecord,
        texts: Iterable[TextField],
        tags: Collection[str],
        files: Iterable[str],
    ) -> None:
        """Add the given text fields, tags and files of `other`, skipping those already present."""
        earlier = self._took_in.get(other.id, Contribution())
        new_texts: tuple[TextField, ...] = ()
        # Add the content first, since it often contains the title.
        for name in reversed(list(texts)):
            text = getattr(other, name) or ""
            is_in_content = name != "content" and f" {text} " in f" {other.content} "
            if name not in earlier.texts and not is_in_content and not self._text.has(text):
                self._text.add(text)
                new_texts = (name, *new_texts)
        if new_texts:
            self._paragraphs.append(_paragraph(other, new_texts))
        self._holds = {tag: why for tag, why in other.holds.items() if tag in tags} | self._holds
        self._took_in[other.id] = replace(
            earlier,
            text=earlier.text or bool(new_texts),
            texts=tuple(name for name in TEXT_FIELDS if name in (*earlier.texts, *new_texts)),
            tags=earlier.tags + _take_new(tags, self._memory.tags, self._new_tags),
            files=earlier.files + _take_new(files, self._memory.files, self._new_files),
        )

    def add_value(self, other: MemoryRecord, name: str) -> None:
        """Merge one field by its merge rule, and record the old value if the field changes."""
        old, new = getattr(self._memory, name), _MERGE_RULES[name](self._memory, other)
        contribution = self._took_in[other.id]
        before = {field: value for field, value in contribution.before.items() if field != name}
        if new != old:
            before[name] = old
            setattr(self._memory, name, new)
        self._took_in[other.id] = replace(contribution, before=before)

    def note_version(self, other: MemoryRecord) -> None:
        taken = replace(self._took_in[other.id], at=other.deleted or 0, version=other.version_id)
        self._took_in[other.id] = taken

    def take_back_value(
        self, name: str, before: object, restored: MemoryRecord, later: list[MemoryRecord]
    ) -> None:
        """Redo the merge of one field without `restored`, unless the field was edited since."""
        (value,) = loaded_fields({name: before}).values()
        replayed = replace(self._memory, **{name: value})
        for other in (restored, *later):
            setattr(replayed, name, _MERGE_RULES[name](replayed, other))
        if getattr(replayed, name) == getattr(self._memory, name):
            setattr(self._memory, name, value)
            for other in later:
                self.add_value(other, name)

    def finished(self) -> MemoryRecord:
        memory = self._memory
        content = "\n\n".join(self._paragraphs)
        if len(content) > max(limits.CONTENT, len(memory.content)):
            raise ValidationError(
                f"The merged content would be over {limits.CONTENT:,} characters, the limit. "
                "Nothing was merged."
            )
        if self._new_files:
            memory.context = with_files(memory.context, [*memory.files, *self._new_files])
        if self._new_tags:
            memory.tags = validate.tags([*memory.tags, *self._new_tags], "tags")
        return replace(
            memory.with_holds(self._holds), content=content, took_in=self._took_in or None
        )


def _take_new(given: Iterable[str], own: Iterable[str], taken: dict[str, None]) -> tuple[str, ...]:
    """Return the given values that are in neither `own` nor `taken`, and add them to `taken`."""
    new = tuple(value for value in given if value not in taken and value not in own)
    taken.update(dict.fromkeys(new))
    return new


def _paragraph(memory: MemoryRecord, texts: Iterable[str]) -> str:
    return "\n".join(getattr(memory, name) or "" for name in texts)


def _without_text(content: str, other: MemoryRecord, texts: tuple[str, ...]) -> str | None:
    """Return `content` without the text merged from `other`, or None if that text was edited."""
    if not texts:
        return content
    if (rest := _without_paragraph(content, _paragraph(other, texts))) is not None:
        return rest
    # The fields may have been appended separately, or without the title.
    for name in texts:
        rest = _without_paragraph(content, _paragraph(other, [name]))
        if rest is None and name == texts[-1]:
            return None
        content = content if rest is None else rest
    return content


def _without_paragraph(content: str, paragraph: str) -> str | None:
    """Remove the last occurrence of `paragraph` that ends at a line end. Return None if absent."""
    before, found, after = f"{content}\n".rpartition(f"\n\n{paragraph}\n")
    return f"{before}\n{after}".removesuffix("\n") if found else None
