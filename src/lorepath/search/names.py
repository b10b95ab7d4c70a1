"""Resolving a caller's id, title or UUID prefix to a memory."""

from collections.abc import Iterable, Sequence

from lorepath.base import times, validate
from lorepath.base.text import caseless, one_line, printable
from lorepath.domain.hashes import alias_tag, title_fingerprints
from lorepath.domain.records import Ref
from lorepath.errors import NotFoundError, ValidationError
from lorepath.model import Hit
from lorepath.search import ids
from lorepath.search.hits import hits
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store

_CANDIDATES_SHOWN = 5
_NAMESAKES_COUNTED = 100
_NAME_CHARACTERS = 200


def resolve(store: Store, name: str) -> Ref:
    """Return the memory that `name` identifies: by id, then title in any case, then UUID prefix."""
    (ref,) = resolve_all(store, [name])
    return ref


def resolve_all(store: Store, names: Sequence[str]) -> list[Ref]:
    """Resolve several names like `resolve`, looking up all the ids in one query."""
    names = [validate.sought(name, "A memory's id or title") for name in names]
    with_id = _with_ids(store, names)
    refs = []
    for name in names:
        ref = with_id[name]
        refs.append((ref and ids.after_merges(store, ref)) or _by_title_or_prefix(store, name))
    return refs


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
    if titled := _candidates(store, with_title(store, id)):
        message += f"\nThis takes an id, not a title. With that title:{_listed(titled)}"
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
    with_alias = store.browse(Filter(tags=(alias_tag(title),)), _NAMESAKES_COUNTED)
    return sorted(store.refs([row.key for row in with_alias]).values())


def _by_prefix(store: Store, text: str, *, deleted_too: bool = False) -> Ref | None:
    """Return the memory, merged or not, whose UUID starts with `text`. Raise if ambiguous."""
    begun = ids.with_prefix(store, text.strip())
    refs = [ref for ref in begun if deleted_too or ids.after_merges(store, ref)]
    if len(refs) > 1:
        raise ValidationError(
            f"{len(refs)} memories have an id that begins with '{_shown(text)}'. "
            f"Give more of it:{_listed(_candidates(store, refs))}"
        )
    return refs[0] if refs else None


def _by_title_or_prefix(store: Store, title: str) -> Ref:
    refs = with_title(store, title)
    if len(refs) == 1:
        return refs[0]
    if refs:
        count = str(len(refs))
        if len(refs) == _NAMESAKES_COUNTED:
            count += " or more"
        raise ValidationError(
            f"{count} memories have the title '{_shown(title)}'. "
            f"Name one by its id:{_listed(_candidates(store, refs))}"
        )
    begun = _by_prefix(store, title)
    if live := begun and ids.after_merges(store, begun):
        return live
    advice = "Search for it to get its id."
    if near := _near_misses(store, title[:_NAME_CHARACTERS]):
        advice = f"Did you mean one of these?{_listed(near)}"
    raise NotFoundError(
        f"Memory not found: {_shown(title)}\nNo memory has that id or title. {advice}"
    )


def _candidates(store: Store, refs: list[Ref]) -> list[Hit]:
    return list(hits(store, [ref.key for ref in refs[:_CANDIDATES_SHOWN]]).values())


def _near_misses(store: Store, title: str) -> list[Hit]:
    from lorepath.search import listing

    if not any(map(str.isalpha, title)):
        return []
    all_its_words = listing.Query((title,))
    any_word_like_its_own = listing.Query((title,), tolerance="fuzzy", relaxes=True)
    for query in (all_its_words, any_word_like_its_own):
        page = listing.search(store, query, EVERY_MEMORY, PageRequest(_CANDIDATES_SHOWN))
        if page.results:
            return page.results
    return []


def _shown(name: str) -> str:
    return printable(one_line(name, _NAME_CHARACTERS))


def _listed(candidates: Iterable[Hit]) -> str:
    return "".join(
        f"\n  - {_shown(one_line(hit.title, 80))} (ID: {_shown(hit.id)}), {_place(hit)}"
        for hit in candidates
    )


def _place(hit: Hit) -> str:
    """Return a description that distinguishes a memory from others with the same title."""
    if hit.trail:
        return f"under {_shown(' › '.join(hit.trail))}"
    return f"{hit.type} of {times.day_of(hit.created_at)}: {_shown(one_line(hit.snippet, 60))}"
