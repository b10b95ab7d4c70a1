"""Who owns a mirrored node: its source, several Tana workspaces, or the user.

A node belongs to the source named by its `origin`. Other workspaces that have its id are its
*sharers*. A node that is *gone* from its source can be edited. That edit *adopts* it, and no import
changes or deletes an adopted node.

A repository's *decision record* is a node too, though its type is one that users also write.
"""

from dataclasses import replace

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES, NOTE

# The hidden tags of a mirrored decision record, and of one that is accepted.
RECORD_TAG = "#decision record"
ACCEPTED_TAG = "#accepted record"
_REPOSITORY = "repository:"


def repository_origin(project: str) -> str:
    """Return the `origin` of the memories that `init` mirrors from a project's repository."""
    return _REPOSITORY + project


def is_from_repository(memory: MemoryRecord) -> bool:
    return (memory.origin or "").startswith(_REPOSITORY)


def is_node(memory: MemoryRecord) -> bool:
    """Whether a memory is mirrored: a Tana node, a note, or a decision record not yet adopted."""
    return memory.type in MIRRORED_TYPES or RECORD_TAG in memory.mirror.tag_aliases


def is_read_only(memory: MemoryRecord) -> bool:
    return is_node(memory) and not memory.mirror.gone


def is_placeholder(memory: MemoryRecord) -> bool:
    """Whether it is a note that is linked to, but has no file."""
    has_no_file = memory.mirror.file is None or memory.mirror.emptied
    return memory.type == NOTE and is_node(memory) and has_no_file


def is_adopted(memory: MemoryRecord) -> bool:
    return memory.mirror.gone and memory.origin is None


def is_wanted_though_gone(memory: MemoryRecord) -> bool:
    return is_adopted(memory) or memory.mirror.restored_by_user


def with_sharers(memory: MemoryRecord, roots: set[str]) -> MemoryRecord:
    return replace(memory, mirror=memory.mirror._replace(sharers=tuple(sorted(roots))))


def as_record(memory: MemoryRecord, *, is_accepted: bool) -> MemoryRecord:
    tags = (RECORD_TAG, ACCEPTED_TAG) if is_accepted else (RECORD_TAG,)
    aliases = (*memory.mirror.tag_aliases, *tags)
    return replace(memory, mirror=memory.mirror._replace(tag_aliases=aliases))


def as_gone(memory: MemoryRecord) -> MemoryRecord:
    memory = _without_tags(memory, ACCEPTED_TAG)
    return replace(memory, mirror=memory.mirror._replace(gone=True))


def as_edited(memory: MemoryRecord) -> MemoryRecord:
    """Return the memory as edited by the user. Editing a node that is gone adopts it."""
    if not memory.mirror.gone:
        return memory
    return replace(_without_tags(memory, RECORD_TAG, ACCEPTED_TAG), origin=None)


def as_restored(memory: MemoryRecord) -> MemoryRecord:
    """Mark a mirrored node as restored by the user, and as gone: only gone nodes get deleted."""
    if not is_node(memory):
        return memory
    return replace(memory, mirror=memory.mirror._replace(gone=True, restored_by_user=True))


def _without_tags(memory: MemoryRecord, *hidden_tags: str) -> MemoryRecord:
    aliases = tuple(tag for tag in memory.mirror.tag_aliases if tag not in hidden_tags)
    return replace(memory, mirror=memory.mirror._replace(tag_aliases=aliases))
