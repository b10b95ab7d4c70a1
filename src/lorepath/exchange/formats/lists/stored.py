"""What a store has already of a list's names and links."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from lorepath.base.batches import batched
from lorepath.base.text import caseless, quoted
from lorepath.domain.records import Ref
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.errors import ValidationError
from lorepath.stores import rows
from lorepath.stores.protocol import Store

# The ids that yEd, igraph, TinkerPop and networkx count out.
NUMBERED = re.compile(r"(?:n|v|node)?\d+(?:::n\d+)*")
# No other graph has such an id, whatever its title has become.
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


def refuse_other_graph(store: Store, titles: Mapping[str, str]) -> None:
    """Raise if one of these ids is here as a memory that has never had the title given for it."""
    for ids in batched([id for id in titles if not _UUID.fullmatch(id)], rows.BATCH):
        others = [ref for ref in store.find(ids).values() if _differs(ref, titles[ref.id])]
        revisions = store.revisions([ref.key for ref in others])
        for ref in others:
            earlier = (old.fields.get("title", "") for old in revisions.get(ref.key, []))
            if _form(titles[ref.id]) not in map(_form, earlier):
                raise ValidationError(
                    f"The id {quoted(ref.id)} is {quoted(titles[ref.id])} in this file, but "
                    f"{quoted(ref.title)} in the store, so two graphs would be mixed. Import the "
                    "file into a store of its own with --db, or give its nodes other ids. If the "
                    "two are one thing, give them the same title first."
                )


def _differs(ref: Ref, title: str) -> bool:
    """Whether a memory is titled otherwise. One that is only a name has no title to differ."""
    is_only_a_name = ref.title == ref.id and not NUMBERED.fullmatch(ref.id)
    if is_only_a_name or ref.type in MIRRORED_TYPES:
        return False
    return _form(ref.title) != _form(title)


def _form(title: str) -> str:
    return " ".join(caseless(title).split())


def links_from(store: Store, ids: Collection[str]) -> set[tuple[str, str, str]]:
    """The source, target and type of each link that leaves these memories, or once did."""
    found: set[tuple[str, str, str]] = set()
    for batch in batched(ids, rows.BATCH):
        links = store.links(rows.keys_of(store, batch), "history", outgoing_only=True)
        found.update((link.from_id, link.to_id, link.type) for link in links)
    return found


def in_several_cases(store: Store, names: Collection[str]) -> list[list[str]]:
    """The groups of live memories whose ids are one of these names in different letter cases."""
    forms = set(map(caseless, names))
    groups = defaultdict(list)
    for keys in rows.key_batches(store):
        for ref in store.refs(keys).values():
            if not ref.deleted and caseless(ref.id) in forms:
                groups[caseless(ref.id)].append(ref.id)
    return [sorted(ids) for ids in groups.values() if len(ids) > 1]
