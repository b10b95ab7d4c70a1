"""Project names: the project that a folder, remote or word means, and which one a memory gets.

A git repository is named after its remote, as `github.com/acme/shop`, or with none after its main
folder. Any other folder or word is its own name. A memory of no project is *global*.
"""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from lorepath.base import validate
from lorepath.base.canonical import folder_form, is_absolute, is_unexpanded, remote_form
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.repository import git
from lorepath.settings import variable

# As a filter or a memory's project: the current one.
CURRENT = "."


def stated(given: str | None) -> str | None:
    """The project that an option, `LOREPATH_PROJECT` or else Claude Code's variable names."""
    texts = (given, variable("LOREPATH_PROJECT"), workspace(variable("CLAUDE_PROJECT_DIR")))
    return next((text for text in texts if text and not is_unexpanded(text)), None)


def from_environment(given: str | None = None, *, for_server: bool = False) -> str | None:
    """The project of this process: the `stated` one, or else the repository that it runs in.

    Clients start a server in the home folder when they have no better place, so that is no project.
    """
    if project := stated(given):
        return project
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return None
    if for_server and git.is_home(folder):
        return None
    return folder if git.around(folder) else None


def of_event(given: str | None, folder: str) -> str | None:
    """The project of a client's event in a folder, which should be the one that its server has."""
    in_repository = folder if is_absolute(folder) and checkout(folder) else None
    return (
        given
        or variable("LOREPATH_PROJECT")
        or workspace(in_repository)
        or stated(None)
        or workspace(folder)
    )


def workspace(place: str | None) -> str | None:
    """The folder that a client says it is working in, if that can be a project."""
    folder = git.folder_named(place or "")
    is_usable = is_absolute(folder) and not is_unexpanded(folder) and not git.is_home(folder)
    return folder if is_usable and os.path.dirname(folder) != folder else None


def read(value: object, argument: str) -> str | None:
    """A caller's text for a project, checked. None if it is blank."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is None:
        return None
    text = validate.sought(value, argument)
    return text if text.strip() else None


def named(text: str, current: str | None = None) -> str | None:
    """The project that a caller means. None is no project."""
    text = text.strip()
    if text.lower() == GLOBAL:
        return None
    if is_unexpanded(text) or (folder_form(text) == CURRENT and current):
        return current
    repository = checkout(text)
    return repository.name if repository else of_key(folder_meant(text) or text)


def checkout(text: str) -> git.Repository | None:
    """The repository that a caller's text for a project lies in, if it is a folder in one."""
    folder = folder_meant(text.strip())
    return repository_of(folder) if folder else None


def folder_meant(text: str) -> str | None:
    """The absolute path, if the text is a folder's and not just a name."""
    text = git.folder_named(text)
    if is_absolute(text):
        return text
    first_part, *_ = text.replace("\\", "/").split("/")
    if first_part in (".", "..", "~") or os.path.exists(os.path.join(text, ".git")):
        return os.path.abspath(os.path.expanduser(text))
    return None


def of_key(key: str) -> str:
    """The project that a `MemoryRecord.project_key` stands for today."""
    # The path in an imported context may be a remote's address.
    if "@" in key or "://" in key:
        key = remote_form(key) or key
    repository = repository_of(key)
    # A repository that was named after its folder may have been given a remote since.
    if repository and (key.endswith("/") or Path(os.path.realpath(key)) == repository.top):
        return repository.name
    return folder_form(key)


def of_memory(memory: MemoryRecord) -> str | None:
    return of_memories([memory])[memory.key]


def of_memories(memories: Collection[MemoryRecord]) -> dict[int, str | None]:
    """Each memory's project, by the memory's key."""
    keys = {memory.key: memory.project_key for memory in memories}
    names = {key: key and of_key(key) for key in set(keys.values())}
    return {memory: names[key] for memory, key in keys.items()}


def repository_of(path: str) -> git.Repository | None:
    # Looking at a network share would connect to whichever host a stored text names.
    if not os.path.isabs(path) or folder_form(path).startswith("//"):
        return None
    return git.around(path)


def includes(project: str, key: str) -> bool:
    """Whether the memories that are stored under this project key belong to the project."""
    if key == project:
        return True
    project, name = of_key(project), of_key(key)
    if name == project:
        return True
    # A plain folder's project takes in the plain folders below it.
    is_below = is_absolute(project) and name.startswith(f"{project}/")
    return is_below and not repository_of(key)


def stored(memory: MemoryRecord, given: str | None, current: str | None) -> MemoryRecord:
    """A new memory with its project: the one `given`, else its context's, else the current one."""
    if given and not is_unexpanded(given):
        return _with_given(memory, named(given, current))
    if memory.context_path:
        return _with_inferred(memory, current)
    return _with_given(memory, current)


def edited(
    old: MemoryRecord, new: MemoryRecord, given: str | None, current: str | None
) -> MemoryRecord:
    """An edited memory with its project, which only `given` or a new context path changes."""
    if given and not is_unexpanded(given):
        return _with_given(new, named(given, current))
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
    project = named(path, current) or GLOBAL
    if project == memory.context_path and not checkout(path):
        return replace(memory, project=None, project_inferred=False)
    return replace(memory, project=project, project_inferred=True)
