"""Finding the memory that a caller means by an id or a title."""

from collections.abc import Iterable, Sequence

from lorepath import validate
from lorepath.errors import NotFoundError, ValidationError
from lorepath.model import Hit
from lorepath.records import Ref, title_fingerprints
from lorepath.search import listing
from lorepath.search.hits import hits
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Filter, Store
from lorepath.text import caseless, one_line, printable

_CANDIDATES = 5
_LOOKED_AT = 100
_HINT_CHARACTERS = 200


def resolve(store: Store, names: Sequence[str]) -> list[Ref]:
    """The memory for each name: an id is tried first, then an exact title in any letter case."""
    names = [validate.sought(name, "A memory's id or title") for name in names]
    found = store.find({*names, *(name.strip() for name in names)})
    refs = [found.get(name) or found.get(name.strip()) for name in names]
    return [ref if ref and not ref.deleted else _by_title(store, name) for name, ref in zip(names, refs, strict=True)]


def by_id(store: Store, id: str, *, deleted_too: bool = False) -> Ref:
    """Edits name their memory by id alone, so that a title can't send one to the wrong place."""
    id = validate.sought(id, "memory_id")
    found = store.find({id, id.strip()})
    ref = found.get(id) or found.get(id.strip())
    if ref and (deleted_too or not ref.deleted):
        return ref
    titled = hits(store, [ref.key for ref in _titled(store, id)[:_CANDIDATES]])
    advice = f"\nThis takes an id, not a title. With that title:{_listed(titled.values())}" if titled else ""
    raise NotFoundError(f"Memory not found: {_shown(id)}{advice}")


def _titled(store: Store, title: str) -> list[Ref]:
    refs = store.refs(store.fingerprinted(*title_fingerprints(title), _LOOKED_AT))
    return sorted(ref for ref in refs.values() if caseless(ref.title) == caseless(title))


def _by_title(store: Store, title: str) -> Ref:
    refs = _titled(store, title)
    if len(refs) == 1:
        return refs[0]
    if refs:
        count = f"{len(refs)} or more" if len(refs) == _LOOKED_AT else len(refs)
        candidates = _listed(hits(store, [ref.key for ref in refs[:_CANDIDATES]]).values())
        raise ValidationError(f"{count} memories have the title '{_shown(title)}'. Name one by its id:{candidates}")
    near: list[Hit] = []
    for tolerance in ("normal", "fuzzy") if any(map(str.isalpha, title[:_HINT_CHARACTERS])) else ():
        query = listing.Query((title[:_HINT_CHARACTERS],), tolerance, relaxes=tolerance == "fuzzy")
        near = near or listing.search(store, query, Filter(), PageRequest(_CANDIDATES, 0, None)).results
    advice = f"Did you mean one of these?{_listed(near)}" if near else "Search for it to get its id."
    raise NotFoundError(f"Memory not found: {_shown(title)}\nNo memory has that id or title. {advice}")


def _shown(name: str) -> str:
    return printable(one_line(name, 200))


def _listed(candidates: Iterable[Hit]) -> str:
    return "".join(
        f"\n  - {_shown(one_line(hit.title, 80))} (ID: {_shown(hit.id)}), {_place(hit)}" for hit in candidates
    )


def _place(hit: Hit) -> str:
    if hit.trail:
        return f"under {_shown(' › '.join(hit.trail))}"
    return f"{hit.type} of {hit.created_at:%Y-%m-%d}: {_shown(one_line(hit.snippet, 60))}"
