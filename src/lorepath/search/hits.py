"""Turning keys into the rows of a list: snippets and trails, in a fixed number of queries."""

from collections import Counter
from collections.abc import Sequence

from lorepath import limits
from lorepath.model import Hit
from lorepath.records import MemoryRecord
from lorepath.search.analyzer import Word, fold_in_place
from lorepath.stores.protocol import NOW, Store
from lorepath.text import one_line
from lorepath.times import to_datetime
from lorepath.vocabulary import TANA_NODE

# How much content one page may read in looking for the passages that matched.
_PAGE_CHARACTERS = 10_000_000
_TRAIL_LENGTH, _TRAIL_TITLE = 3, 40
_LEAD_IN = 40
_PLACES_PER_WORD, _SOUGHT_WORDS = 20, 16


def needles(words: Sequence[Word]) -> list[str]:
    """What to look for in folded text to find these words in any of their forms."""
    return [
        word.stem if word.text.startswith(word.stem) else word.stem[:-1] or word.text for word in words[:_SOUGHT_WORDS]
    ]


def read(store: Store, keys: Sequence[int], *, whole: bool) -> dict[int, MemoryRecord]:
    """The memories of a page, with as much content as snippets need."""
    return store.memories(keys, chars=_PAGE_CHARACTERS // max(1, len(keys)) if whole else 4 * limits.SNIPPET)


def hits(store: Store, keys: Sequence[int], sought: Sequence[str] = ()) -> dict[int, Hit]:
    """The row for each key, in the order given."""
    found = read(store, keys, whole=bool(sought))
    # On an engine without snapshots, a memory can be erased between two queries.
    memories = [found[key] for key in keys if key in found]
    trails = _trails(store, [memory.key for memory in memories if memory.type == TANA_NODE])
    return {
        m.key: Hit(
            m.id,
            m.type,
            m.title if len(m.title) <= limits.TITLE else one_line(m.title, limits.TITLE),
            _snippet(m, sought),
            list(m.tags),
            m.importance,
            to_datetime(m.created),
            m.summary and one_line(m.summary, limits.SNIPPET),
            trails.get(m.key),
        )
        for m in memories
    }


def passage(text: str, sought: Sequence[str], most: int = limits.SNIPPET) -> str:
    """The stretch of `text` that has the most of what is sought, on one line."""
    start = _best_place(fold_in_place(text), sought, most) if sought and len(text) > most else 0
    if start:
        start = text.find(" ", start, start + _LEAD_IN) + 1 or start
    stretch = text[start : start + 2 * most]
    line = ("…" if start else "") + stretch.lstrip() + ("…" if start + len(stretch) < len(text) else "")
    return one_line(line, most)


def _snippet(memory: MemoryRecord, sought: Sequence[str]) -> str:
    if memory.summary and not any(map(fold_in_place(memory.content).__contains__, sought)):
        return passage(memory.summary, sought)
    return passage(memory.content, sought)


def _best_place(folded: str, sought: Sequence[str], most: int) -> int:
    places: list[tuple[int, str]] = []
    for needle in sought:
        at = folded.find(needle)
        for _ in range(_PLACES_PER_WORD if len(sought) > 1 else 1):
            if at >= 0:
                places.append((at, needle))
                at = folded.find(needle, at + most // 4)
    places.sort()
    best, start, first = 0, 0, 0
    window: Counter[str] = Counter()
    for at, needle in places:
        window[needle] += 1
        while at - places[first][0] > most - 2 * _LEAD_IN:
            window[places[first][1]] -= 1
            first += 1
        if (worth := sum(len(needle) for needle, count in window.items() if count)) > best:
            best, start = worth, 0 if at + len(needle) < most - _LEAD_IN else places[first][0] - _LEAD_IN
    return max(0, start)


def _trails(store: Store, keys: Sequence[int]) -> dict[int, list[str]]:
    if not keys:
        return {}
    chains = {key: [key] for key in keys}
    for level in range(1, _TRAIL_LENGTH + 1):
        climbing = [chain for chain in chains.values() if len(chain) == level]
        steps = store.steps({chain[-1] for chain in climbing}, frozenset(), frozenset({"child"}), NOW)
        parents = {step.near: step.far for step in sorted(steps)}
        for chain in climbing:
            chain += [parents[chain[-1]]] if chain[-1] in parents else []
    names = store.refs({key for chain in chains.values() for key in chain[1:]})
    return {
        key: [one_line(names[ancestor].title, _TRAIL_TITLE) for ancestor in chain[:0:-1] if ancestor in names]
        for key, chain in chains.items()
    }
