"""Applying a change."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from lorepath.records import Event, MemoryRecord, RevisionRecord
from lorepath.stores import refusals
from lorepath.stores.protocol import CODE_BITS, Change, Entry
from lorepath.stores.protocol.links import EARLIER_VERSIONS
from lorepath.stores.protocol.transactions import Outcome
from lorepath.stores.sqlite import failures, kinds, layout
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.layout import LinkRow, MemoryRow, array
from lorepath.stores.sqlite.memories import BY_ID
from lorepath.stores.sqlite.search import postings_of
from lorepath.text import caseless

# The key that a link would get if it were new serves as the stamp of this write.
_KEEP_EARLIER_VERSION = f"""earlier = CASE
    WHEN state = excluded.state AND strength = excluded.strength THEN earlier
    ELSE json_insert(
        CASE WHEN json_array_length(earlier) >= {EARLIER_VERSIONS} THEN json_remove(earlier, '$[0]')
            ELSE coalesce(earlier, '[]') END,
        '$[#]', json_array(excluded.key, state, strength)
    ) END"""


def _insert(table: str, values: dict[str, str]) -> str:
    return f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join(values.values())})"


def _insert_or_update_link() -> str:
    values = layout.parameters(LinkRow)
    values["source"] = f"(SELECT key FROM memory WHERE id = {values.pop('from_id')})"
    values["target"] = f"(SELECT key FROM memory WHERE id = {values.pop('to_id')})"
    fixed = ("key", "id", "source", "target", "type")
    updates = [f"{name} = excluded.{name}" for name in values if name not in fixed]
    updates.append(_KEEP_EARLIER_VERSION)
    return f"{_insert('link', values)} ON CONFLICT (id) DO UPDATE SET {', '.join(updates)}"


# Not REPLACE: a statement that may fail halfway first copies each page that it touches.
_INSERT_MEMORY = _insert("memory", layout.parameters(MemoryRow))
_PUT_LINK = _insert_or_update_link()
_PUT_VECTORS = """
    INSERT OR REPLACE INTO vector (key, stamp, model, data)
    SELECT key, ?, ?, ? FROM memory WHERE id = ?"""
_OUTDATE_VECTORS = """
    UPDATE vector SET data = x'', stamp = ?2 WHERE key = ?1 AND EXISTS (
        SELECT 1 FROM memory WHERE key = ?1 AND (title != ?3 OR summary IS NOT ?4 OR content != ?5)
    )"""
_REMOVE_MEMORY = (
    f"DELETE FROM posting WHERE {postings_of('?1')}",
    "DELETE FROM tag WHERE key = ?1",
    "DELETE FROM memory WHERE key = ?1",
)
_ERASE = (
    *_REMOVE_MEMORY,
    "DELETE FROM link WHERE source = ?1 OR target = ?1",
    "DELETE FROM vector WHERE key = ?1",
    "DELETE FROM revision WHERE memory = ?1",
)
_DROP_REVISIONS = "DELETE FROM revision WHERE memory = ? AND number >= ?"
_INSERT_REVISION = _insert("revision", dict.fromkeys(("memory", *RevisionRecord._fields), "?"))
_INSERT_EVENT = _insert("event", dict.fromkeys((*Event._fields, "author_form"), "?"))
_JOB_SETTINGS = {
    # A negative size is in kilobytes.
    "cache_size": -48_000,
    # Mapped pages would count towards the memory of a long import, and it reads few of them twice.
    "mmap_size": 0,
}


class Writes(Database):
    def write(self, plan: Callable[[], tuple[Change, Outcome]]) -> Outcome:
        if self._read_only:
            raise refusals.read_only()
        with self._transaction(writing=True):
            change, outcome = plan()
            if change:
                self._apply(change)
            return outcome

    @contextmanager
    def job(self, name: str) -> Iterator[None]:
        if self._read_only:
            raise refusals.read_only()
        # SQLite itself would say so only at the first write, after the work that leads up to it.
        if not kinds.is_writable(self._path):
            raise failures.unwritable(self._path)
        with self._transaction(writing=True):
            usual = {pragma: self._one(f"PRAGMA {pragma}") for pragma in _JOB_SETTINGS}
            self._set(_JOB_SETTINGS)
            yield
            # After a failure there is no need: the connection is not used again.
            self._set(usual)

    def unfinished(self) -> list[str]:
        return []

    def _set(self, settings: dict[str, int]) -> None:
        for pragma, value in settings.items():
            self._run(f"PRAGMA {pragma} = {value:d}")

    def _run_many(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        if listed := list(rows):
            self._db.executemany(sql, listed)

    def _run_for_keys(self, statements: Iterable[str], keys: list[int]) -> None:
        for sql in statements:
            self._run_many(sql, zip(keys, strict=True))

    def _apply(self, change: Change) -> None:
        sequence = count(self.watermark() + 1)
        if change.memories:
            self._put_memories(change.memories, sequence)
        if change.links:
            rows = (layout.link_row(next(sequence), link) for link in change.links)
            self._run_many(_PUT_LINK, rows)
        for id, embedding in change.vectors.items():
            self._run(_PUT_VECTORS, next(sequence), embedding.model, embedding.data, id)
        if change.erase:
            self._run_for_keys(_ERASE, sorted(change.erase))
        events = (event._replace(key=next(sequence)) for event in change.events)
        self._run_many(_INSERT_EVENT, ((*event, caseless(event.author)) for event in events))
        meta = {**change.meta, "sequence": str(next(sequence) - 1)}
        self._run_many("INSERT OR REPLACE INTO meta (name, value) VALUES (?, ?)", meta.items())

    def _put_memories(self, entries: list[Entry], sequence: Iterator[int]) -> None:
        ids = array([entry.memory.id for entry in entries])
        old_keys = dict(self._run(f"SELECT m.id, m.key FROM {BY_ID}", ids))
        by_key = {old_keys.get(entry.memory.id) or next(sequence): entry for entry in entries}
        if old_keys:
            replacements = {key: by_key[key].memory for key in sorted(old_keys.values())}
            self._make_way_for(replacements, stamp=next(sequence))

        memories: list[MemoryRow] = []
        tags: list[tuple[str, int]] = []
        postings: list[tuple[int, str]] = []
        revisions: list[tuple[object, ...]] = []
        # FTS5 starts a new segment whenever a rowid is lower than the last, so all goes in order.
        for key in sorted(by_key):
            memory, terms = by_key[key]
            memories.append(layout.memory_row(key, memory))
            for tag in memory.tag_keys:
                tags.append((tag, key))
            for number, updated, author, fields in memory.earlier:
                revisions.append((key, number, updated, author, json.dumps(fields)))
            for code in sorted(terms):
                postings.append((key << CODE_BITS | code, terms[code]))
        self._run_many(_INSERT_MEMORY, memories)
        self._run_many(_INSERT_REVISION, revisions)
        self._run_many("INSERT INTO tag (tag, key) VALUES (?, ?)", tags)
        self._run_many("INSERT INTO posting (rowid, terms) VALUES (?, ?)", postings)

    def _make_way_for(self, replacements: dict[int, MemoryRecord], stamp: int) -> None:
        """Remove the memories that have these keys, and empty the vectors of any text that goes."""
        new_texts = (
            (key, stamp, memory.title, memory.summary, memory.content)
            for key, memory in replacements.items()
        )
        self._run_many(_OUTDATE_VECTORS, new_texts)
        firsts = ((key, memory.first_revision_replaced) for key, memory in replacements.items())
        self._run_many(_DROP_REVISIONS, firsts)
        self._run_for_keys(_REMOVE_MEMORY, list(replacements))
