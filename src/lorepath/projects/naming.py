"""The name of the project that a folder, a remote or a plain word means.

A git repository is named after its remote, as `github.com/acme/shop`, or with none after its main
folder. Any other folder or word is its own name. A memory of no project is *global*.
"""

import os
from collections.abc import Collection

from lorepath.base import validate
from lorepath.base.spelling import folder_form, is_absolute, remote_form
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.projects import git
from lorepath.settings import variable

# As a filter or a memory's project: the current one.
CURRENT = "."


def from_environment() -> str | None:
    """The project of this process: `LOREPATH_PROJECT`, or the repository that it runs in."""
    if chosen := variable("LOREPATH_PROJECT"):
        return chosen
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return None
    return folder if git.around(folder) else None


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
    if folder_form(text) == CURRENT and current:
        return current
    return of_key(folder_meant(text) or text)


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
    """The project that a stored name or path stands for today."""
    if repository := repository_of(key):
        return repository.name
    if "@" in key or "://" in key:
        return remote_form(key) or folder_form(key)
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
    # A repository that was named after its folder may have been given a remote since.
    project = of_key(project)
    if repository := repository_of(key):
        return repository.name == project
    name = of_key(key)
    return name == project or (is_absolute(project) and name.startswith(f"{project}/"))
