"""Reading earlier revisions, and the feed of changes."""

from collections import defaultdict
from collections.abc import Collection

from lorepath.domain.memory import RevisionRecord
from lorepath.domain.records import Event
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.conditions import Clause, is_author
from lorepath.stores.cypher.database import Database
from lorepath.stores.protocol import EventFilter, EventPlace

_REVISIONS = """UNWIND $keys AS k MATCH (v:LorepathRevision {memory: k})
    WITH v WHERE v.number >= $lowest"""
# The condition for each field of an `EventFilter`, which is also its parameter.
_CONDITIONS = {
    "since": "c.at >= $since",
    "author": is_author("c.author"),
    "projects": "(c.project IN $projects OR c.other_project IN $projects)",
    "after": "c.key > $after",
    "watermark": "c.key <= $watermark",
}


class HistoryReads(Database):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        found = defaultdict(list)
        rows = self._rows(_REVISIONS, "v.memory, v.number, v.rest", keys=list(keys), lowest=lowest)
        for key, _, rest in sorted(rows):
            found[key].append(layout.revision_record(rest))
        return found

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        if offset >= self._state.sequence:
            return []
        clauses, values = _matching(where)
        if before:
            clauses += " AND (c.at < $at OR c.at = $at AND c.key < $key)"
            values |= before._asdict()
        clauses += " WITH c ORDER BY c.at DESC, c.key DESC SKIP $offset LIMIT $limit"
        texts = self._column(clauses, "c.rest", offset=offset, limit=limit, **values)
        return list(map(layout.event_record, texts))

    def count_events(self, where: EventFilter) -> int:
        clauses, values = _matching(where)
        return int(self._one(f"{clauses} RETURN count(c)", **values))


def _matching(where: EventFilter) -> Clause:
    """Return the clauses that bind `c` to each event that matches the filter."""
    values = {name: value for name, value in where._asdict().items() if value is not None}
    condition = " AND ".join(["true", *(_CONDITIONS[name] for name in values)])
    if where.projects is not None:
        values["projects"] = list(where.projects)
    return Clause(f"MATCH (c:LorepathChange) WHERE {condition}", values)
