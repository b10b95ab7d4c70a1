"""Finding memories by an id, or by the first characters of a UUID."""

from collections.abc import Iterable

from lorepath.base.patterns import regex
from lorepath.domain.records import Ref
from lorepath.stores.protocol import Store

_SHORTEST_PREFIX = 8
# `x` stands for a hexadecimal digit.
_UUID_SHAPE = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
_DIGIT = regex("[0-9a-fA-F]")
_MOST_WITH_A_PREFIX = 100
_MOST_TEXTS = 16


def is_uuid_prefix(text: str) -> bool:
    if not _SHORTEST_PREFIX <= len(text) <= len(_UUID_SHAPE) or "x" in text:
        return False
    return _UUID_SHAPE.startswith(_DIGIT.sub("x", text))


def with_prefix(store: Store, text: str) -> list[Ref]:
    """Return the memories, including deleted ones, whose UUID starts with `text` in either case."""
    if not is_uuid_prefix(text):
        return []
    return sorted(
        ref
        for prefix in {text.lower(), text.upper()}
        for ref in store.with_id_prefix(prefix, _MOST_WITH_A_PREFIX)
        if len(ref.id) == len(_UUID_SHAPE) and is_uuid_prefix(ref.id)
    )


def named_by(store: Store, texts: Iterable[str]) -> set[int]:
    """Return the keys of the live memories whose id, or UUID prefix, is one of `texts`."""
    candidates = [text.strip() for text in texts][:_MOST_TEXTS]
    if not candidates:
        return set()
    refs = list(store.find(candidates).values())
    for text in candidates:
        refs += with_prefix(store, text)
    return {live.key for ref in refs if (live := after_merges(store, ref))}


def after_merges(store: Store, ref: Ref) -> Ref | None:
    """Return `ref` if it is live, else the live memory that it was merged into, else None."""
    seen = set()
    while ref.deleted and ref.key not in seen:
        seen.add(ref.key)
        memory = store.memories([ref.key], chars=0).get(ref.key)
        survivor = (memory and memory.survivor_id) or ""
        ref = store.find([survivor]).get(survivor, ref) if survivor else ref
    return None if ref.deleted else ref
