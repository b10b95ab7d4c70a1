"""Which project a memory gets when it is stored, and has after an edit."""

from dataclasses import replace

from lorepath.base.canonical import is_unexpanded
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.repository import naming


def stored(memory: MemoryRecord, given: str | None, current: str | None) -> MemoryRecord:
    """A new memory with its project: the one `given`, else its context's, else the current one."""
    if given and not is_unexpanded(given):
        return _with_given(memory, naming.named(given, current))
    if memory.context_path:
        return _with_inferred(memory, current)
    return _with_given(memory, current)


def edited(
    old: MemoryRecord, new: MemoryRecord, given: str | None, current: str | None
) -> MemoryRecord:
    """An edited memory with its project, which only `given` or a new context path changes."""
    if given and not is_unexpanded(given):
        return _with_given(new, naming.named(given, current))
    if new.context_path == old.context_path:
        return new
    if new.context_path:
        return _with_inferred(new, current)
    return _with_given(new, old.stated_project)


def _with_given(memory: MemoryRecord, project: str | None) -> MemoryRecord:
    if project is None and memory.context_path:
        # Or the path would stand in for it.
        project = GLOBAL
    return replace(memory, project=project, project_inferred=False)


def _with_inferred(memory: MemoryRecord, current: str | None) -> MemoryRecord:
    """The memory under the repository that its context path is in, which outlasts a worktree."""
    path = memory.context["project_path"]
    project = naming.named(path, current) or GLOBAL
    if project == memory.context_path and not naming.checkout(path):
        return replace(memory, project=None, project_inferred=False)
    return replace(memory, project=project, project_inferred=True)
