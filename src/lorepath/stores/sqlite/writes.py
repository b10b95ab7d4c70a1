"""Applying a change."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores import refusals
from lorepath.stores.protocol import CODE_BITS, Change, T, Terms
from lorepath.stores.sqlite.database import Database, array
from lorepath.stores.sqlite.schema import CURRENT, ENDED, HIDDEN

# Python binds None several times slower than a number, so a number that no such column can hold stands in for it.
_NULL = 0.5
_MAYBE = f"nullif(?, {_NULL})"
# Not REPLACE: a statement that may fail halfway first copies each page that it touches.
_PUT_MEMORY = f"""
    INSERT INTO memory VALUES (?, ?, ?, ?, ?, ?, {_MAYBE}, ?, {_MAYBE}, {_MAYBE}, ?,
        {_MAYBE}, {_MAYBE}, {_MAYBE}, {_MAYBE}, ?)"""
_PUT_LINK = f"""
    INSERT INTO link VALUES (?, ?, (SELECT key FROM memory WHERE id = ?), (SELECT key FROM memory WHERE id = ?),
        ?, ?, ?, ?, ?, ?, {_MAYBE}, ?, {_MAYBE}, {_MAYBE}, {_MAYBE})
    ON CONFLICT (id) DO UPDATE SET
        (state, label, strength, confidence, valid_from, valid_until, recorded, invalidated_by, context, extra)
        = (?5, ?7, ?8, ?9, ?10, excluded.valid_until, ?12, excluded.invalidated_by, excluded.context, excluded.extra)"""
_OUTDATE_VECTORS = """
    UPDATE vector SET data = x'', stamp = ?2 WHERE key = ?1 AND EXISTS
        (SELECT 1 FROM memory WHERE key = ?1 AND (title != ?3 OR summary IS NOT ?4 OR content != ?5))"""
_REMOVE = (
    f"DELETE FROM posting WHERE rowid >= ?1 << {CODE_BITS} AND rowid < (?1 + 1) << {CODE_BITS}",
    "DELETE FROM tag WHERE key = ?1",
    "DELETE FROM memory WHERE key = ?1",
)
_ERASE = (
    *_REMOVE,
    "DELETE FROM link WHERE source = ?1 OR target = ?1",
    "DELETE FROM vector WHERE key = ?1",
)
_JOB_CACHE_KB = 48_000


class Writes(Database):
    def write(self, plan: Callable[[], tuple[Change, T]]) -> T:
        self._refuse_if_read_only()
        with self._transaction(writing=True):
            change, result = plan()
            if change:
                self._apply(change)
            return result

    @contextmanager
    def job(self, name: str) -> Iterator[None]:
        self._refuse_if_read_only()
        with self._transaction(writing=True) as connection:
            # Mapped pages would count towards the memory of a long import, and it reads few of them twice.
            usual = {pragma: self._one(f"PRAGMA {pragma}") for pragma in ("cache_size", "mmap_size")}
            connection.execute(f"PRAGMA cache_size = -{_JOB_CACHE_KB}")
            connection.execute("PRAGMA mmap_size = 0")
            yield
            for pragma, value in usual.items():
                connection.execute(f"PRAGMA {pragma} = {value:d}")

    def unfinished(self) -> list[str]:
        return []

    def _refuse_if_read_only(self) -> None:
        if self._read_only:
            raise refusals.read_only()

    def _apply(self, change: Change) -> None:
        sequence = count(self.watermark() + 1)
        many = self._db.executemany
        if change.memories:
            self._put_memories(change.memories, sequence)
        if change.links:
            many(_PUT_LINK, [_link_row(next(sequence), link) for link in change.links])
        if change.vectors:
            sql = "INSERT OR REPLACE INTO vector SELECT key, ?, ?, ? FROM memory WHERE id = ?"
            many(sql, [(next(sequence), *vectors, id) for id, vectors in change.vectors.items()])
        for sql in _ERASE if change.erase else ():
            many(sql, [(key,) for key in sorted(change.erase)])
        meta = {**change.meta, "sequence": str(next(sequence) - 1)}
        many("INSERT OR REPLACE INTO meta VALUES (?, ?)", meta.items())

    def _put_memories(self, entries: list[tuple[MemoryRecord, Terms]], sequence: Iterator[int]) -> None:
        many = self._db.executemany
        sql = "SELECT m.id, m.key FROM json_each(?) AS given CROSS JOIN memory AS m ON m.id = given.value"
        old = dict(self._run(sql, array([memory.id for memory, _ in entries])))
        # FTS5 starts a new segment whenever a rowid is lower than the last, so all goes in key order.
        keyed = sorted((old.get(memory.id) or next(sequence), memory, terms) for memory, terms in entries)
        if replaced := [(key, memory) for key, memory, _ in keyed if memory.id in old]:
            many(_OUTDATE_VECTORS, [(key, next(sequence), m.title, m.summary, m.content) for key, m in replaced])
            for sql in _REMOVE:
                many(sql, [(key,) for key, _ in replaced])
        many(_PUT_MEMORY, [_memory_row(key, memory) for key, memory, _ in keyed])
        many("INSERT INTO tag VALUES (?, ?)", [(tag, key) for key, memory, _ in keyed for tag in memory.tag_keys])
        postings = [(key << CODE_BITS | code, terms[code]) for key, _, terms in keyed for code in sorted(terms)]
        many("INSERT INTO posting (rowid, terms) VALUES (?, ?)", postings)


def _memory_row(key: int, m: MemoryRecord) -> tuple[object, ...]:
    return (
        key,
        m.id,
        m.type,
        m.importance,
        m.created,
        m.updated,
        _NULL if m.deleted is None else m.deleted,
        m.fingerprint,
        (m.context and m.project) or _NULL,
        _NULL if m.origin is None else m.origin,
        m.title,
        array(m.tags) if m.tags else _NULL,
        _NULL if m.summary is None else m.summary,
        json.dumps(m.extra) if m.extra else _NULL,
        json.dumps(m.context) if m.context else _NULL,
        m.content,
    )


def _link_row(key: int, link: LinkRecord) -> tuple[object, ...]:
    return (
        key,
        link.id,
        link.from_id,
        link.to_id,
        HIDDEN if link.hidden else CURRENT if link.valid_until is None else ENDED,
        link.type,
        link.label,
        link.strength,
        link.confidence,
        link.valid_from,
        _NULL if link.valid_until is None else link.valid_until,
        link.recorded,
        _NULL if link.invalidated_by is None else link.invalidated_by,
        _NULL if link.context is None else link.context,
        json.dumps(link.extra) if link.extra else _NULL,
    )
