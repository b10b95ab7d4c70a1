"""A store's custom relationship types, which add to the built-in ones."""

from collections.abc import Iterable

from lorepath.base import validate
from lorepath.domain import vocabulary
from lorepath.stores.meta import LINK_TYPES
from lorepath.stores.protocol import MetaRows, Store


def imported_types(store: Store) -> list[str]:
    """Return the types that imports and users have added."""
    return sorted(LINK_TYPES.read(store))


def meta_for(store: Store, types: Iterable[str]) -> MetaRows:
    """Return the `WriteSet.meta` that registers any of these types that the store lacks."""
    custom = set(types).difference(vocabulary.RELATIONSHIP_TYPES, vocabulary.MIRROR_LINK_TYPES)
    rows: MetaRows = {}
    for type in custom.difference(LINK_TYPES.read(store, custom)) if custom else ():
        rows |= LINK_TYPES.put(type, True)
    return rows


def read_kinds(
    store: Store, names: Iterable[str] | None, argument: str, *, implied_too: bool = False
) -> frozenset[str]:
    """Resolve a filter's type names, categories and Tana kinds to a set of hop kinds."""
    listed = validate.strings(names, argument)
    if not listed:
        return frozenset()
    return vocabulary.relation_kinds(listed, imported_types(store), implied_too=implied_too)
