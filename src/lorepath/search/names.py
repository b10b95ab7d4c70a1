"""Resolving a caller's id, title, note path or UUID prefix to a memory."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, overload

from lorepath.base import validate
from lorepath.base.secrets import masked
from lorepath.base.text import caseless, one_line, printable
from lorepath.domain.hashes import alias_tag, title_fingerprints, title_form
from lorepath.domain.records import Ref
from lorepath.errors import NotFoundError, ValidationError
from lorepath.model import MemoryName, Result
from lorepath.search import ids, namesakes
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store

_CANDIDATES_SHOWN = 5
_NAMESAKES_COUNTED = 1_000
_NAME_CHARACTERS = 200
_SHORTEST_START = 3
# A longer title is a sentence, which begins with a name only by chance.
_LONGEST_COMPLETED = 120
# What may follow the start of a title, the clearest first: a subtitle, or any further word.
_CONTINUATIONS = (r" ?[;:(|–—]| - ", r"[ ,]")


class Named(NamedTuple):
    """The memories that a name may mean, the most linked first."""

    name: str
    refs: list[Ref]
    # Whether the name is only the start of their title.
    is_start: bool = False

    @property
    def how_many(self) -> str:
        return f"{len(self.refs):,}{' or more' if len(self.refs) == _NAMESAKES_COUNTED else ''}"


class _Id(str):
    """The id of a result. Unlike a typed name, it is never taken for a title."""


def _is_result(name: object) -> bool:
    return isinstance(name, Result) and isinstance(getattr(name, "id", None), str)


@overload
def text_of(name: MemoryName) -> str: ...
@overload
def text_of(name: None) -> None: ...
def text_of(name: Any) -> Any:
    """Return the id of a result that stands for a memory, and any other value as it is."""
    return _Id(name.id) if _is_result(name) else name


def texts_of(names: Iterable[MemoryName] | None, argument: str) -> list[str]:
    """Validate a list of names, or a single one."""
    listed: list[Any] = [names] if _is_result(names) else validate.items(names, argument)
    return validate.strings(map(text_of, listed), argument)


def resolve(store: Store, name: MemoryName) -> Ref:
    """Return the memory that `name` identifies: by id, title, note path or UUID prefix."""
    (ref,) = resolve_all(store, [text_of(name)])
    return ref


def resolve_all(store: Store, names: Sequence[str]) -> list[Ref]:
    """Resolve several names like `resolve`, looking up all the ids in one query."""
    refs = []
    for named in meanings(store, names, by_start=False):
        if len(named.refs) > 1:
            raise ValidationError(
                f"{named.how_many} memories have the title '{_shown(named.name)}'. "
                f"Name one by its id:{_listed(store, named.refs)}"
            )
        refs += named.refs
    return refs


def meanings(store: Store, names: Sequence[str], *, by_start: bool) -> list[Named]:
    """Return the candidates for each name. With `by_start`, a title's start matches too."""
    names = [validate.sought(name, "A memory's id or title") for name in names]
    with_id = _with_ids(store, names)
    found = []
    for name in names:
        ref = with_id[name]
        live = ref and ids.after_merges(store, ref)
        if not live and isinstance(name, _Id):
            raise NotFoundError(f"Memory not found: {_shown(name)}")
        found.append(Named(name, [live]) if live else _without_id(store, name, by_start=by_start))
    return found


def by_id(
    store: Store,
    id: str,
    *,
    deleted_too: bool = False,
    whole_only: bool = False,
    follow_merge: bool = False,
) -> Ref:
    """Return the memory with this id. Edits use this, so a title can't select the wrong memory.

    A UUID prefix is accepted unless `whole_only`. A merged memory's id resolves to the survivor
    only with `follow_merge`, since deleting by the old id must not delete the survivor.
    """
    id = validate.sought(id, "id")
    ref = _with_ids(store, [id])[id]
    if ref and (deleted_too or not ref.deleted):
        return ref
    message = f"Memory not found: {_shown(id)}"
    if titled := with_title(store, id):
        message += f"\nThis takes an id, not a title. With that title:{_listed(store, titled)}"
    elif ref is None and (begun := _by_prefix(store, id, deleted_too=deleted_too)):
        if whole_only:
            raise NotFoundError(f"{message}\nThis takes a whole id, such as {begun.id}.")
        if deleted_too or not begun.deleted:
            return begun
        ref = begun
    if ref and (survivor := ids.after_merges(store, ref)):
        if follow_merge:
            return survivor
        message += f"\nIt was merged into {_shown(survivor.title)} (ID: {_shown(survivor.id)})."
    raise NotFoundError(message)


def _with_ids(store: Store, typed: list[str]) -> dict[str, Ref | None]:
    """Look up each id as typed, then stripped, since an imported id may have outer spaces."""
    found = store.find({*typed, *(id.strip() for id in typed)})
    return {id: found.get(id) or found.get(id.strip()) for id in typed}


def with_title(store: Store, title: str) -> list[Ref]:
    """Return the memories with this title or, if there are none, the notes with this alias."""
    keys = store.fingerprinted(title_fingerprints(title), _NAMESAKES_COUNTED)
    refs = store.refs(keys).values()
    if titled := sorted(ref for ref in refs if caseless(ref.title) == caseless(title)):
        return titled
    return sorted(store.refs(_with_alias(store, title)).values())


def _with_alias(store: Store, alias: str) -> list[int]:
    return [row.key for row in store.browse(Filter(tags=(alias_tag(alias),)), _NAMESAKES_COUNTED)]


def _with_path(store: Store, name: str) -> list[Ref]:
    """Return the notes with this path, with or without its ending, or else whose path ends so."""
    path = caseless(name).replace("\\", "/").removeprefix("./").lstrip("/")
    file_name = path.rpartition("/")[2]
    keys = set()
    for title in {file_name, file_name.rpartition(".")[0] or file_name}:
        keys.update(store.fingerprinted(title_fingerprints(title), _NAMESAKES_COUNTED))
        keys.update(_with_alias(store, title))
    exact, ending = [], []
    for key, memory in store.memories(keys, chars=0).items():
        own = caseless(memory.mirror.file.path) if memory.mirror.file else ""
        forms = (own, own.rpartition(".")[0])
        if path in forms:
            exact.append(key)
        elif any(form.endswith(f"/{path}") for form in forms):
            ending.append(key)
    return sorted(store.refs(exact or ending).values())


def _with_start(store: Store, name: str) -> list[Ref]:
    """Return the memories with the one title that clearly begins with this name, if any."""
    from lorepath.search.implied.texts import Texts

    start = title_form(name)
    if sum(map(str.isalnum, start)) < _SHORTEST_START or start.isdigit():
        return []
    refs = store.refs(Texts(store).candidates(name) or []).values()
    titles = {ref: title_form(ref.title) for ref in refs if len(ref.title) <= _LONGEST_COMPLETED}
    for continuation in _CONTINUATIONS:
        pattern = re.compile(f"{re.escape(start)}(?:{continuation})")
        if begun := [ref for ref, title in titles.items() if pattern.match(title)]:
            return begun if len({titles[ref] for ref in begun}) == 1 else []
    return []


def _by_prefix(store: Store, text: str, *, deleted_too: bool = False) -> Ref | None:
    """Return the memory, merged or not, whose UUID starts with `text`. Raise if ambiguous."""
    begun = ids.with_prefix(store, text.strip())
    refs = [ref for ref in begun if deleted_too or ids.after_merges(store, ref)]
    if len(refs) > 1:
        raise ValidationError(
            f"{len(refs)} memories have an id that begins with '{_shown(text)}'. "
            f"Give more of it:{_listed(store, refs)}"
        )
    return refs[0] if refs else None


def _without_id(store: Store, title: str, *, by_start: bool) -> Named:
    refs = with_title(store, title)
    if not refs and re.search(r"[./\\]", title):
        refs = _with_path(store, title)
    if refs:
        return Named(title, namesakes.most_linked_first(store, refs))
    begun = _by_prefix(store, title)
    if live := begun and ids.after_merges(store, begun):
        return Named(title, [live])
    if by_start and (refs := _with_start(store, title)):
        return Named(title, namesakes.most_linked_first(store, refs), is_start=True)
    advice = "Search for it to get its id."
    if near := _near_misses(store, title[:_NAME_CHARACTERS]):
        advice = f"Did you mean one of these?{_listed(store, near)}"
    raise NotFoundError(
        f"Memory not found: {_shown(title)}\nNo memory has that id or title. {advice}"
    )


def _near_misses(store: Store, title: str) -> list[Ref]:
    from lorepath.search import listing

    if not any(map(str.isalpha, title)):
        return []
    all_its_words = listing.Query((title,))
    any_word_like_its_own = listing.Query((title,), tolerance="fuzzy", relaxes=True)
    for query in (all_its_words, any_word_like_its_own):
        page = listing.search(store, query, EVERY_MEMORY, PageRequest(_CANDIDATES_SHOWN))
        if page.results:
            found = store.find([hit.id for hit in page])
            return [found[hit.id] for hit in page if hit.id in found]
    return []


def _shown(name: str) -> str:
    return printable(one_line(name, _NAME_CHARACTERS))


def _listed(store: Store, candidates: list[Ref]) -> str:
    return "".join(
        f"\n  - {_shown(one_line(masked(ref.title), 80))} (ID: {_shown(ref.id)}), {place}"
        for ref, place in namesakes.places(store, candidates[:_CANDIDATES_SHOWN]).items()
    )
