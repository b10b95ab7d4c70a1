"""The relationship types that one store knows beyond the built-in ones."""

import json
from collections.abc import Iterable

from lorepath.base import validate
from lorepath.domain import vocabulary
from lorepath.stores.protocol import Store

# The key in the store's `meta` that lists these types.
_IMPORTED = "relationship_types"


def imported_types(store: Store) -> list[str]:
    """The types that imports and users have added."""
    names: list[str] = json.loads(store.meta(_IMPORTED) or "[]")
    return names


def meta_for(store: Store, types: Iterable[str]) -> dict[str, str]:
    """What a `WriteSet` that makes links of these types must set in `meta`."""
    known = imported_types(store)
    new = set(types).difference(vocabulary.RELATIONSHIP_TYPES, vocabulary.MIRROR_LINK_TYPES, known)
    if not new:
        return {}
    return {_IMPORTED: json.dumps(sorted({*known, *new}))}


def read_kinds(store: Store, names: Iterable[str] | None, argument: str) -> frozenset[str]:
    """The kinds of hop that a list of types, categories and Tana's kinds names."""
    listed = validate.strings(names, argument)
    if not listed:
        return frozenset()
    return vocabulary.relation_kinds(listed, imported_types(store))
