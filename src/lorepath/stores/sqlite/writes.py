"""Applying a `WriteSet` to the SQLite tables."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count, islice

from lorepath.base.text import caseless
from lorepath.domain.memory import MemoryRecord, RevisionRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.stores import errors
from lorepath.stores.link_states import EARLIER_STATES
from lorepath.stores.protocol import CODE_BITS, Entry, MetaRows, Outcome, WriteSet
from lorepath.stores.sqlite import failures, layout, probing
from lorepath.stores.sqlite.layout import Columns, LinkRow, array, columns_of
from lorepath.stores.sqlite.links import LinkReads
from lorepath.stores.sqlite.memories import BY_ID
from lorepath.stores.sqlite.search import postings_of

# On an update, the unused new key (`excluded.key`) serves as the stamp of this write.
_KEEP_EARLIER_STATE = f"""earlier = CASE
    WHEN state = excluded.state AND strength = excluded.strength THEN earlier
    ELSE json_insert(
        CASE WHEN json_array_length(earlier) >= {EARLIER_STATES} THEN json_remove(earlier, '$[0]')
            ELSE coalesce(earlier, '[]') END,
        '$[#]', json_array(excluded.key, state, strength)
    ) END"""


_FIXED_IN_A_LINK = ("key", "id", "source", "target", "type")
_LINK_UPDATES = [
    f"{name} = excluded.{name}" for name in LinkRow._fields if name not in _FIXED_IN_A_LINK
]
_UPDATE_LINK = f"ON CONFLICT (id) DO UPDATE SET {', '.join(_LINK_UPDATES)}, {_KEEP_EARLIER_STATE}"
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
_JOB_SETTINGS = {
    # A negative size is in kilobytes.
    "cache_size": -48_000,
    # Mapped pages would add to a long import's memory use, and it rereads few of them.
    "mmap_size": 0,
}


class Writes(LinkReads):
    def write(self, plan: Callable[[], tuple[WriteSet, Outcome]]) -> Outcome:
        if self._read_only:
            raise errors.read_only()
        with self._transaction(writing=True):
            writes, outcome = plan()
            if writes:
                self._apply(writes)
            return outcome

    @contextmanager
    def job(self, name: str) -> Iterator[None]:
        if self._read_only:
            raise errors.read_only()
        # Fail early: SQLite would report this only at the first write, after the work before it.
        if not probing.is_writable(self._path):
            raise failures.unwritable(self._path)
        with self._transaction(writing=True):
            usual = {pragma: self._one(f"PRAGMA {pragma}") for pragma in _JOB_SETTINGS}
            self._set(_JOB_SETTINGS)
            yield
            # After a failure the connection is discarded, so its settings need no restoring.
            self._set(usual)

    def unfinished(self) -> list[str]:
        return []

    def _set(self, settings: dict[str, int]) -> None:
        for pragma, value in settings.items():
            self._run(f"PRAGMA {pragma} = {value:d}")

    def _run_many(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        if listed := list(rows):
            self._db.executemany(sql, listed)

    def _insert(self, table: str, given: Columns, on_conflict: str = "") -> None:
        # Python binds None several times slower than a number, so all-NULL columns are left out.
        columns = {name: cells for name, cells in given.items() if cells.count(None) < len(cells)}
        marks = ", ".join("?" * len(columns))
        # OR FAIL avoids a statement journal for each insert. A failure ends the transaction anyway.
        sql = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES ({marks}) {on_conflict}"
        self._run_many(sql, zip(*columns.values(), strict=True))

    def _run_for_keys(self, statements: Iterable[str], keys: list[int]) -> None:
        for sql in statements:
            self._run_many(sql, zip(keys, strict=True))

    def _apply(self, writes: WriteSet) -> None:
        sequence = count(self.watermark() + 1)
        links = writes.links
        if writes.memories and (toggled := self._put_memories(writes.memories, sequence)):
            # Rewrite the links of deleted or restored memories, to hide or show them.
            links = [*{one.id: one for one in (*self.links(toggled, "all"), *links)}.values()]
        if links:
            self._put_links(links, sequence)
        for id, embedding in writes.vectors.items():
            self._run(_PUT_VECTORS, next(sequence), embedding.model, embedding.data, id)
        if writes.erase:
            self._run_for_keys(_ERASE, sorted(writes.erase))
        for column in ("project", "other_project"):
            refile = f"UPDATE event SET {column} = ?2 WHERE {column} = ?1"
            self._run_many(refile, writes.refiled.items())
        converted = writes.converted_events
        self._run_many("DELETE FROM event WHERE key = ?", ((event.key,) for event in converted))
        events = (event._replace(key=next(sequence)) for event in writes.events)
        rows = [(*event, caseless(event.author)) for event in (*converted, *events)]
        self._insert("event", columns_of((*Event._fields, "author_form"), rows))
        if writes.meta:
            self._put_meta(writes.meta)
        self._run("UPDATE meta SET value = ? WHERE name = 'sequence'", str(next(sequence) - 1))

    def _put_meta(self, rows: MetaRows) -> None:
        removed = (row for row, value in rows.items() if value is None)
        self._run_many("DELETE FROM meta_row WHERE kind = ? AND name = ?", removed)
        values = ((*row, json.dumps(value)) for row, value in rows.items() if value is not None)
        self._run_many("INSERT OR REPLACE INTO meta_row VALUES (?, ?, ?)", values)

    def _stored(self, ids: Iterable[str]) -> tuple[dict[str, int], set[str]]:
        """Return the keys of the stored memories with these ids, and the ids of the deleted."""
        found = self._run(f"SELECT m.id, m.key, m.deleted FROM {BY_ID}", array(ids)).fetchall()
        keys = {id: key for id, key, _ in found}
        return keys, {id for id, _, deleted in found if deleted is not None}

    def _put_links(self, links: list[LinkRecord], sequence: Iterator[int]) -> None:
        ends = self._stored({link.from_id for link in links} | {link.to_id for link in links})
        keys = list(islice(sequence, len(links)))
        self._insert("link", layout.link_columns(keys, links, *ends), _UPDATE_LINK)

    def _put_memories(self, entries: list[Entry], sequence: Iterator[int]) -> list[int]:
        """Write the memories. Return the keys of those that this deletes or restores."""
        old_keys, deleted_ids = self._stored([entry.memory.id for entry in entries])
        by_key = {old_keys.get(entry.memory.id) or next(sequence): entry for entry in entries}
        if old_keys:
            replacements = {key: by_key[key].memory for key in sorted(old_keys.values())}
            self._remove_replaced(replacements, stamp=next(sequence))

        keys = sorted(by_key)
        memories: list[MemoryRecord] = []
        tags: list[tuple[str, int]] = []
        postings: list[tuple[int, str]] = []
        revisions: list[tuple[object, ...]] = []
        # FTS5 starts a new segment whenever a rowid is lower than the last, so insert in key order.
        for key in keys:
            memory, terms = by_key[key]
            memories.append(memory)
            for tag in memory.tag_keys:
                tags.append((tag, key))
            for revision in memory.earlier:
                revisions.append(layout.revision_row(key, revision))
            for code in sorted(terms):
                postings.append((key << CODE_BITS | code, terms[code]))
        self._insert("memory", layout.memory_columns(keys, memories))
        self._insert("revision", columns_of(("memory", *RevisionRecord._fields), revisions))
        self._insert("tag", columns_of(("tag", "key"), tags))
        self._run_many("INSERT INTO posting (rowid, terms) VALUES (?, ?)", postings)
        return [
            key
            for id, key in old_keys.items()
            if (id in deleted_ids) != (by_key[key].memory.deleted is not None)
        ]

    def _remove_replaced(self, replacements: dict[int, MemoryRecord], stamp: int) -> None:
        """Delete the rows about to be replaced, and clear the vectors of any changed text."""
        new_texts = (
            (key, stamp, memory.title, memory.summary, memory.content)
            for key, memory in replacements.items()
        )
        self._run_many(_OUTDATE_VECTORS, new_texts)
        firsts = ((key, memory.first_revision_replaced) for key, memory in replacements.items())
        self._run_many(_DROP_REVISIONS, firsts)
        self._run_for_keys(_REMOVE_MEMORY, list(replacements))
