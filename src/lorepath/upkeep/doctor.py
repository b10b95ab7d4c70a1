"""`doctor`: check a store, and rebuild what is derived from its rows."""

from dataclasses import replace
from functools import partial

from lorepath.formats import rows
from lorepath.model import Checkup, Progress
from lorepath.paths import cycles
from lorepath.records import LinkRecord
from lorepath.search.index import entry
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Change, Store, Terms

_REWRITTEN_AT_ONCE = 500


def doctor(store: Store, repair: bool, progress: Progress) -> Checkup:
    checkup = _examine(store, progress)
    if not repair:
        return checkup
    with store.job("repair"):
        store.reset_derived()
        for number, keys in enumerate(rows.key_batches(store, _REWRITTEN_AT_ONCE)):
            store.write(partial(_plan_rebuild, store, keys))
            progress("Rebuilding", number * _REWRITTEN_AT_ONCE + len(keys), None)
    after = _examine(store, progress)
    after.repaired = [problem for problem in checkup.problems if problem not in after.problems]
    return after


def _examine(store: Store, progress: Progress) -> Checkup:
    with store.snapshot():
        problems = store.check()
        problems += [f"The job `{name}` is unfinished. Run it again to complete it." for name in store.unfinished()]
        if any("damaged" in problem for problem in problems):
            return Checkup(False, problems, [], 0, 0)
        checked = misindexed = misplaced = 0
        for batch in rows.memory_batches(store):
            keys = [memory.key for memory in batch]
            indexed = store.indexed(keys)
            misindexed += sum(_sets(indexed.get(memory.key, {})) != _sets(entry(memory)[1]) for memory in batch)
            misplaced += len(_wrongly_shown(store, keys))
            progress("Checking", checked := checked + len(batch), None)
        loops = cycles.detect(store, frozenset(), False, PageRequest(1, 0, None)).total_count
    counts = {
        "memories disagree with the search index": misindexed,
        "links are hidden or shown wrongly, given which memories are deleted": misplaced,
    }
    problems += [f"{count:,} {what}." for what, count in counts.items() if count]
    return Checkup(not problems, problems, [], checked, loops)


def _sets(terms: Terms) -> dict[int, set[str]]:
    return {code: set(text.split(" ")) for code, text in terms.items()}


def _wrongly_shown(store: Store, keys: list[int]) -> list[LinkRecord]:
    links = store.links(keys, "all", outgoing_only=True)
    ends = store.refs({key for link in links for key in (link.source, link.target)})
    whole = [link for link in links if link.target in ends]
    return [link for link in whole if link.hidden != bool(ends[link.source].deleted or ends[link.target].deleted)]


def _plan_rebuild(store: Store, keys: list[int]) -> tuple[Change, None]:
    links = [replace(link, hidden=not link.hidden) for link in _wrongly_shown(store, keys)]
    return Change(list(map(entry, store.memories(keys).values())), links), None
