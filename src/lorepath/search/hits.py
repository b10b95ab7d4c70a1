"""Building result rows (`Hit`) from memory keys, in a fixed number of queries."""

from collections.abc import Callable, Collection, Sequence

from lorepath import limits
from lorepath.base.secrets import masked, masked_after, may_end_in_one
from lorepath.base.text import one_line
from lorepath.base.times import to_datetime
from lorepath.domain import authors
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import NOT_READY, PROBLEM_TYPES, TANA_NODE, WORK_TYPES
from lorepath.model import Hit, Node
from lorepath.repository import naming
from lorepath.search import sections, solutions, succession
from lorepath.search.snippets import snippet
from lorepath.stores import claims
from lorepath.stores.protocol import NO_TYPES, NOW, Store

# The most characters of content that one page may read to build its snippets.
_PAGE_CHARACTERS = 10_000_000
_TRAIL_LENGTH = 3
_TRAIL_TITLE = 40

# Given a memory and its masked content, returns the part of that to take the snippet from.
PassageOf = Callable[[MemoryRecord, str], range | None]


def hits(
    store: Store,
    keys: Sequence[int],
    sought: Sequence[str] = (),
    *,
    reader: str | None = None,
    passage_of: PassageOf = lambda memory, text: None,
) -> dict[int, Hit]:
    """Return a `Hit` for each key, in the order given. Snippets show the `sought` strings.

    With a `reader`, a hit names its author if that is someone else.
    """
    chars = 4 * limits.SNIPPET
    if sought:
        chars = _PAGE_CHARACTERS // max(1, len(keys))
    found = store.memories(keys, chars=chars)
    cut = [key for key, one in found.items() if len(one.content) >= chars]
    in_full = [key for key in cut if may_end_in_one(found[key].content)]
    # A `plan_status` is in the context, which a truncated read may drop.
    in_full += [key for key, one in found.items() if NOT_READY in one.tags]
    if in_full:
        found |= store.memories(set(in_full))
    # On an engine without snapshots, a memory can be erased between two queries.
    memories = [found[key] for key in keys if key in found]
    trails = _trails(store, [memory.key for memory in memories if memory.type == TANA_NODE])
    rows = {
        memory.key: _hit(memory, sought, trails.get(memory.key), passage_of) for memory in memories
    }
    projects = naming.of_memories(memories)
    successors = newest_successors(store, rows)
    solved = solutions.of(store, [key for key, row in rows.items() if row.type in PROBLEM_TYPES])
    work = [row.id for row in rows.values() if row.type in WORK_TYPES]
    held = claims.holding(store, work) if work else {}
    for key, row in rows.items():
        if claim := held.get(row.id):
            row.claimed_by, row.claimed_until = claim.claimant, to_datetime(claim.until)
        if reader and (author := found[key].author) and not authors.is_same_user(author, reader):
            row.author = author
        row.project = projects[key]
        row.superseded_by = successors.get(key)
        row.solved_by = solved.get(key)
    return rows


def newest_successors(store: Store, keys: Collection[int]) -> dict[int, Node]:
    """Map each superseded memory among `keys` to its newest direct successor."""
    successors = succession.successors(store, keys, NOW, generations=1)
    if not successors:
        return {}
    newest = {key: others[-1] for key, others in successors.items()}
    refs = store.refs(set(newest.values()))
    return {key: Node.of(refs[other]) for key, other in newest.items() if other in refs}


def _hit(
    memory: MemoryRecord, sought: Sequence[str], trail: list[str] | None, passage_of: PassageOf
) -> Hit:
    title = masked(memory.title)
    summary = memory.summary and masked_after(title, memory.summary)
    # An imported title can exceed the length limit.
    if len(title) > limits.TITLE:
        title = one_line(title, limits.TITLE)
    content = masked_after(f"{title} {summary or ''}", memory.content)
    shown = snippet(content, summary, sought, passage_of(memory, content))
    return Hit(
        id=memory.id,
        type=memory.type,
        title=title,
        snippet=shown.text,
        tags=[masked(tag) for tag in memory.tags],
        importance=memory.importance,
        created_at=to_datetime(memory.created),
        summary=summary and one_line(summary, limits.SNIPPET),
        trail=trail,
        status=memory.status,
        plan_status=memory.plan_status and one_line(masked(memory.plan_status), limits.TAG),
        section=None if shown.place is None else sections.at(content, shown.place),
    )


def _trails(store: Store, keys: Sequence[int]) -> dict[int, list[str]]:
    """Return each node's breadcrumb: the titles of its nearest ancestors, outermost first."""
    if not keys:
        return {}
    ancestors: dict[int, list[int]] = {key: [] for key in keys}
    # The highest ancestor found so far, for each node that may have more.
    highest = {key: key for key in keys}
    for _ in range(_TRAIL_LENGTH):
        steps = store.steps(set(highest.values()), NO_TYPES, frozenset({"child"}), NOW)
        parents = {step.near: step.far for step in sorted(steps)}
        highest = {key: parents[top] for key, top in highest.items() if top in parents}
        for key, parent in highest.items():
            ancestors[key].insert(0, parent)
    refs = store.refs({ancestor for line in ancestors.values() for ancestor in line})
    titles = {key: one_line(masked(ref.title), _TRAIL_TITLE) for key, ref in refs.items()}
    return {
        key: [titles[ancestor] for ancestor in line if ancestor in titles]
        for key, line in ancestors.items()
    }
