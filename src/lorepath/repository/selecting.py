"""Selecting memories by their project, and listing a store's projects."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Self

from lorepath.base.canonical import folder_form
from lorepath.base.text import one_line, printable, quoted
from lorepath.domain import ownership
from lorepath.domain.memory import GLOBAL
from lorepath.domain.vocabulary import MIRRORED_TYPES, NOTE
from lorepath.repository import naming
from lorepath.repository.naming import CURRENT
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store

if TYPE_CHECKING:
    from lorepath.results import Projects

_NEAREST_NAMED = 3
_NAME_COMPARED = 200


class _Keys(tuple[str, ...]):
    """A project's stored keys. The `repr` is only its name, so new keys don't break a cursor."""

    _project: str | None

    @classmethod
    def of(cls, project: str | None, keys: Iterable[str]) -> Self:
        made = cls(keys)
        made._project = project
        return made

    def __repr__(self) -> str:
        return f"<keys of {self._project!r}>"


def asked_for(store: Store, requested: str, current: str | None) -> Filter:
    """Convert a caller's `project_path` argument to a store filter."""
    form = folder_form(requested)
    if form == CURRENT:
        return _whole(store, current, also=CURRENT)
    if form.lower() == GLOBAL:
        return Filter(projects=(GLOBAL, form))
    folder = naming.folder_meant(requested)
    if folder is None:
        return _whole(store, naming.of_key(form), also=form)
    # A path in a memory's context must match exactly, so that callers can still filter by subfolder
    # within one repository.
    names = {form, folder_form(folder)}
    if repository := naming.repository_of(folder):
        names |= {repository.name, folder_form(str(repository.home))}
    return Filter(project_path={"path": form, "names": sorted(names)})


def with_global(store: Store, project: str | None) -> Filter:
    """Return a filter for this project's memories and the global ones."""
    return _whole(store, project, also=GLOBAL)


def unasked(store: Store, project: str | None) -> Filter:
    """Return a filter for what a hook or a briefing may offer: not notes that have no project."""
    return with_global(store, project).replace(exclude_global_types=tuple(MIRRORED_TYPES))


def own(store: Store, project: str | None) -> Filter:
    """Return a filter for this project's memories only or, with None, the global ones."""
    return _whole(store, project, also=project or GLOBAL)


def only(store: Store, project: str | None, among: Collection[int]) -> Filter:
    """A filter for exactly this project (None: global). Valid only for the memories in `among`."""
    return Filter(projects=(project or GLOBAL, *_stored_keys(store, project, among)))


def keys_of(store: Store, requested: str, current: str | None) -> tuple[str, ...]:
    """Return all project keys for a project argument, even if it has no memories left."""
    project = naming.named(requested, current)
    return _Keys.of(
        project, [project or GLOBAL, folder_form(requested), *_stored_keys(store, project)]
    )


def elsewhere(store: Store, project: str, keys: Collection[int]) -> set[int]:
    """Return the memory keys among `keys` that belong to another project."""
    if not keys:
        return set()
    if other_projects := others(store, project, among=keys):
        return set(store.narrow(keys, other_projects))
    return set()


def others(store: Store, project: str | None, among: Collection[int] | None = None) -> Filter:
    """Return a filter for all other projects. The filter is falsy if there are none."""
    keys = [key for key in store.project_keys(among) if not _belongs_to(project, key)]
    return Filter(projects=tuple(keys))


def names(store: Store) -> set[str]:
    """The names of the store's projects."""
    return {naming.of_key(key) for key in store.project_keys()}


def mirror_origins(store: Store, project: str) -> list[str]:
    """Return the origins of the mirrors that `init` created in a project, if any.

    There is at most one, unless the project was named after its folder before it had a remote.
    """
    keys = [key for key in store.project_keys() if naming.of_key(key) == project]
    return [ownership.repository_origin(key) for key in keys if _has_mirror(store, key)]


def listed(store: Store, current: str | None) -> "Projects":
    """The store's projects, the largest first."""
    from lorepath.results import Project, Projects

    counts_by_key = store.count_by("project", EVERY_MEMORY)
    global_memories = counts_by_key.pop(GLOBAL, 0)
    counts: Counter[str] = Counter()
    for key, count in counts_by_key.items():
        counts[naming.of_key(key)] += count
    in_order = sorted(counts, key=lambda name: (-counts[name], name))
    projects = [Project(name, counts[name]) for name in in_order]
    return Projects(projects, global_memories, current=current)


def why_unmatched(store: Store, requested: str, current: str | None) -> str | None:
    """Return a note explaining that a project filter matches no memory. None if it matches."""
    form = folder_form(requested)
    if form.lower() == GLOBAL or store.count(asked_for(store, requested, current)):
        return None
    if form == CURRENT and current is None:
        finding = "'.' means the current project, but there is no current project."
    else:
        finding = (
            f"No memory belongs to the project {quoted(current if form == CURRENT else requested)}."
        )
    known = names(store)
    if not known:
        return f"{finding} No memory has a project yet."
    nearest = _nearest(naming.named(requested, current) or form, known)
    return f"{finding} Nearest: {', '.join(nearest)}."


def _has_mirror(store: Store, key: str) -> bool:
    # The origin is not indexed, so start the scan at the first memory that could have it.
    keys = [
        *store.keys(Filter(memory_types=(NOTE,), projects=(key,))),
        *store.keys(Filter(tags=(ownership.RECORD_TAG,), projects=(key,))),
    ]
    return bool(keys and store.scan(min(keys) - 1, 1, origin=ownership.repository_origin(key)))


def _whole(store: Store, project: str | None, *, also: str) -> Filter:
    return Filter(projects=_Keys.of(project, [also, *_stored_keys(store, project)]))


def _stored_keys(
    store: Store, project: str | None, among: Collection[int] | None = None
) -> list[str]:
    """The project keys under which the store has this project's memories."""
    return [key for key in store.project_keys(among) if _belongs_to(project, key)]


def _belongs_to(project: str | None, key: str) -> bool:
    return project is not None and naming.includes(project, key)


def _nearest(requested: str, names: set[str]) -> list[str]:
    from difflib import SequenceMatcher

    def likeness(one: str, other: str) -> float:
        return SequenceMatcher(None, one[-_NAME_COMPARED:], other[-_NAME_COMPARED:]).ratio()

    def nearness(name: str) -> float:
        """Score similarity. The last segment counts twice: a folder and its remote share it."""
        one, other = requested.lower(), name.lower()
        return likeness(one, other) + likeness(one.rpartition("/")[2], other.rpartition("/")[2])

    nearest = sorted(sorted(names), key=nearness, reverse=True)[:_NEAREST_NAMED]
    return [printable(one_line(name, _NAME_COMPARED)) for name in nearest]
