"""Resolving a folder, remote or word to a project name, and assigning memories to projects.

A git repository is named after its remote, such as `github.com/acme/shop`, or after its main folder
if it has no remote. Any other folder or word is its own name. A memory with no project is *global*.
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

# Stands for the current project, in a filter or as a memory's project.
CURRENT = "."


def stated(given: str | None) -> str | None:
    """Return the project set by `given`, `LOREPATH_PROJECT` or `CLAUDE_PROJECT_DIR`, in order."""
    texts = (given, variable("LOREPATH_PROJECT"), workspace(variable("CLAUDE_PROJECT_DIR")))
    return next((text for text in texts if text and not is_unexpanded(text)), None)


def from_environment(given: str | None = None, *, for_server: bool = False) -> str | None:
    """Return this process's project: the `stated` one, else the working directory if in git.

    For a server, the home folder is not a project, because clients start servers there by default.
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
    """Return the project for a hook event in `folder`. It should match the MCP server's."""
    in_repository = folder if is_absolute(folder) and checkout(folder) else None
    return (
        given
        or variable("LOREPATH_PROJECT")
        or workspace(in_repository)
        or stated(None)
        or workspace(folder)
    )


def of_file(given: str | None, path: str, folder: str, roots: Collection[str]) -> dict[str, str]:
    """Return the projects to ask about a file in a hook event, each with the file's path there.

    Empty if the file is simply the event's project's, as it is when a project is set.
    """
    if given or variable("LOREPATH_PROJECT"):
        return {}
    repository = repository_of(path)
    holding = [root for root in roots if Path(path).is_relative_to(root)]
    own = workspace(str(repository.top) if repository else max(holding, key=len, default=None))
    opened = of_event(None, folder)
    if not own or (opened and named(own) == named(opened)):
        return {}
    if opened:
        around = checkout(opened)
        real, top = Path(os.path.realpath(path)), around.top if around else os.path.realpath(opened)
        # The opened project may know a file in a repository below it too, by a longer path.
        if real.is_relative_to(top):
            return {own: path, opened: real.relative_to(top).as_posix()}
    return {own: path}


def workspace(place: str | None) -> str | None:
    """Return the client's workspace folder. None if it is relative, unexpanded, home or a root."""
    folder = git.folder_named(place or "")
    is_usable = is_absolute(folder) and not is_unexpanded(folder) and not git.is_home(folder)
    return folder if is_usable and os.path.dirname(folder) != folder else None


def read(value: object, argument: str) -> str | None:
    """Validate a project argument. Return None if it is blank."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is None:
        return None
    text = validate.sought(value, argument)
    return text if text.strip() else None


def named(text: str, current: str | None = None) -> str | None:
    """Resolve a project argument to a project name. None means global."""
    text = text.strip()
    if text.lower() == GLOBAL:
        return None
    if is_unexpanded(text) or (folder_form(text) == CURRENT and current):
        return current
    repository = checkout(text)
    return repository.name if repository else of_key(folder_meant(text) or text)


def checkout(text: str) -> git.Repository | None:
    """Return the repository that contains a project argument, if the argument is a folder."""
    folder = folder_meant(text.strip())
    return repository_of(folder) if folder else None


def folder_meant(text: str) -> str | None:
    """Return the absolute path if the text is a folder path, or None if it is a plain name."""
    text = git.folder_named(text)
    if is_absolute(text):
        return text
    first_part, *_ = text.replace("\\", "/").split("/")
    if first_part in (".", "..", "~") or os.path.exists(os.path.join(text, ".git")):
        return os.path.abspath(os.path.expanduser(text))
    return None


def of_key(key: str) -> str:
    """Resolve a stored `MemoryRecord.project_key` to the project's current name."""
    # The path in an imported context may be a remote's address.
    if "@" in key or "://" in key:
        key = remote_form(key) or key
    repository = repository_of(key)
    # A repository that was named after its folder may have been given a remote since.
    if repository and (key.endswith("/") or Path(os.path.realpath(key)) == repository.top):
        return repository.name
    return git.ALIASES.get(key) or folder_form(key)


def of_memory(memory: MemoryRecord) -> str | None:
    return of_memories([memory])[memory.key]


def of_memories(memories: Collection[MemoryRecord]) -> dict[int, str | None]:
    """Return each memory's project, by memory key."""
    keys = {memory.key: memory.project_key for memory in memories}
    names = {key: key and of_key(key) for key in set(keys.values())}
    return {memory: names[key] for memory, key in keys.items()}


def repository_of(path: str) -> git.Repository | None:
    # Skip UNC paths: accessing one would connect to any host that a stored text names.
    if not os.path.isabs(path) or "\0" in path or folder_form(path).startswith("//"):
        return None
    return git.around(path)


def includes(project: str, key: str) -> bool:
    """Whether the memories that are stored under this project key belong to the project."""
    if key == project:
        return True
    project, name = of_key(project), of_key(key)
    if name == project:
        return True
    # A project that is a folder outside git includes its subfolders that are outside git too.
    is_below = is_absolute(project) and name.startswith(f"{project}/")
    return is_below and not repository_of(key)


def stored(memory: MemoryRecord, given: str | None, current: str | None) -> MemoryRecord:
    """Return a new memory with its project set: `given`, else its context's, else `current`."""
    if given and not is_unexpanded(given):
        return _with_given(memory, named(given, current))
    if memory.context_path:
        return _with_inferred(memory, current)
    return _with_given(memory, current)


def edited(
    old: MemoryRecord, new: MemoryRecord, given: str | None, current: str | None
) -> MemoryRecord:
    """Return an edited memory with its project set. Only `given` or a new context path moves it."""
    if given and not is_unexpanded(given):
        return _with_given(new, named(given, current))
    if new.context_path == old.context_path:
        return new
    if new.context_path:
        return _with_inferred(new, current)
    return _with_given(new, old.stated_project)


def _with_given(memory: MemoryRecord, project: str | None) -> MemoryRecord:
    if project is None and memory.context_path:
        # Store GLOBAL explicitly, or the context path would be used as the project.
        project = GLOBAL
    return replace(memory, project=project, project_inferred=False)


def _with_inferred(memory: MemoryRecord, current: str | None) -> MemoryRecord:
    """Set the project from the context path's repository, whose name outlives a worktree."""
    path = memory.context["project_path"]
    project = named(path, current) or GLOBAL
    if project == memory.context_path and not checkout(path):
        return replace(memory, project=None, project_inferred=False)
    return replace(memory, project=project, project_inferred=True)
