"""Finding memories by the files that they are about."""

from collections.abc import Iterable

from lorepath.base.canonical import file_form
from lorepath.repository import naming


def needles(paths: Iterable[str], *, in_any_checkout: bool = False) -> tuple[str, ...]:
    """What to look for in a memory's `file_lines`, to find the files that end in these paths.

    A path in a repository also finds the file where it was given from the repository's top and,
    with `in_any_checkout`, under any other folder.
    """
    found = set()
    for path in paths:
        found |= _ending_in(file_form(path))
        if inner := _from_the_top(path):
            found |= _ending_in(inner) if in_any_checkout else {_whole(inner)}
    return tuple(sorted(found))


def _whole(path: str) -> str:
    return f"\n{path}\n"


def _ending_in(path: str) -> set[str]:
    return {_whole(path), f"/{path.lstrip('/')}\n"}


def _from_the_top(path: str) -> str | None:
    repository = naming.repository_of(path)
    return file_form(repository.relative(path)) if repository else None
