"""Counting, checking, cleaning, copying and upgrading the file."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from lorepath.base import files
from lorepath.errors import BusyError
from lorepath.stores import errors
from lorepath.stores.link_states import CURRENT, ENDED
from lorepath.stores.protocol import CODE_BITS, Counts, Description, Fault, MetaRows, Totals
from lorepath.stores.sqlite import failures, schema
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.writes import Writes

_MEMORIES = "(SELECT key FROM memory)"
_DANGLING_LINKS = f"FROM link WHERE source NOT IN {_MEMORIES} OR target NOT IN {_MEMORIES}"
_STRAY_REVISIONS = f"FROM revision WHERE memory NOT IN {_MEMORIES}"
_STRAY_VECTORS = f"FROM vector WHERE key NOT IN {_MEMORIES}"
# For each kind of inconsistent row: its description, and the SQL that selects such rows.
_STRAYS = {
    "links point at a memory that does not exist": _DANGLING_LINKS,
    "search index rows belong to no memory": (
        f"FROM posting WHERE rowid >> {CODE_BITS} NOT IN {_MEMORIES}"
    ),
    "tag index rows belong to no memory": f"FROM tag WHERE key NOT IN {_MEMORIES}",
    "revisions belong to no memory": _STRAY_REVISIONS,
    "vectors belong to no memory": _STRAY_VECTORS,
    "memories have a tag that is missing from the tag index": """
        FROM memory AS m WHERE EXISTS (
            SELECT 1 FROM json_each(m.tags)
            WHERE value NOT IN (SELECT tag FROM tag WHERE tag.key = m.key)
        )""",
}
_VOCABULARY = """
    CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, posting, row)"""
# Terms are separated by spaces, so a row's term count is its number of spaces plus one.
_TERMS_LISTED = "SELECT total(length(terms) - length(replace(terms, ' ', '')) + 1) FROM posting"
_META_BLOBS = f"FROM meta WHERE name NOT IN ('sequence', '{schema.LINEAGE}')"
# Pages per backup step: fewer than an empty store has, so that there are several steps.
_PAGES_PER_STEP = 8


class Maintenance(Database):
    def counts(self) -> Counts:
        sql = f"""SELECT count(*), total(state = {ENDED})
            FROM link INDEXED BY link_past WHERE state > {CURRENT}"""
        past, ended = self._run(sql).fetchone()
        current = self._one("SELECT count(*) FROM link") - past
        deleted = self._one("SELECT count(*) FROM memory WHERE deleted IS NOT NULL")
        return Counts(current_links=int(current), ended_links=int(ended), deleted_memories=deleted)

    def totals(self) -> Totals:
        importance = self._one("SELECT avg(importance) FROM memory WHERE deleted IS NULL")
        sql = f"""SELECT type, count(*), total(confidence) FROM link NOT INDEXED
            WHERE state = {CURRENT} GROUP BY type"""
        return Totals.of(self._run(sql).fetchall(), importance)

    def describe(self) -> Description:
        size = self._one("PRAGMA page_count") * self._one("PRAGMA page_size")
        return Description(sqlite3.sqlite_version, size)

    def check(self) -> list[Fault]:
        findings = self._column("PRAGMA integrity_check(5)")
        if findings != ["ok"]:
            lines = [" ".join(finding.split()) for finding in findings]
            return [Fault(f"The file is damaged: {line}", is_damage=True) for line in lines]
        faults = []
        for meaning, rows in _STRAYS.items():
            if count := self._one(f"SELECT count(*) {rows}"):
                faults.append(Fault(f"{count:,} {meaning}."))
        return faults + self._check_postings()

    def _check_postings(self) -> list[Fault]:
        """Check the search index without writing. FTS5's own check fails on a read-only file."""
        try:
            self._run(_VOCABULARY)
            findable = self._one("SELECT total(doc) FROM temp.vocabulary")
        except sqlite3.DatabaseError as error:
            return [Fault(f"The search index is damaged ({error}).", is_damage=True)]
        listed = self._one(_TERMS_LISTED)
        if findable != listed:
            return [Fault(f"The search index finds {findable:,.0f} of {listed:,.0f} terms.")]
        return []

    def reset_derived(self) -> None:
        self._empty_search_index()
        self._run(f"DELETE {_DANGLING_LINKS}")
        self._run(f"DELETE {_STRAY_REVISIONS}")
        self._run("REINDEX")
        self._run(f"DELETE {_STRAY_VECTORS}")

    def scrub(self) -> None:
        # Erased text lingers in three places: old segments of the index, free pages, and the log.
        with self._transaction(writing=True):
            self._run("INSERT INTO posting (posting) VALUES ('rebuild')")
        with self._write_lock(), self._connection() as connection:
            self._run_waiting("VACUUM")
            self._checkpoints.note_commit()
            log_is_empty = self._checkpoints.empty_log(connection)
        if not log_is_empty:
            raise BusyError(
                "The text is erased, but a long read in another process keeps it in the store's "
                "log. When that has finished, run `lorepath redact` with any memory's id."
            )

    def copy_to(self, path: Path) -> None:
        try:
            files.create_private(path)
            # Use a separate connection, which sees only committed data even if we are mid-write.
            with self._connections.borrowed() as source, closing(sqlite3.connect(path)) as copy:
                source.backup(copy)
        except (sqlite3.Error, OSError) as error:
            raise failures.explain(error, path) from error

    def replace_with(self, path: Path, *, keep: Path) -> None:
        """Restore with SQLite's backup API, which copies pages and so works on a damaged store.

        The API holds the write lock from its first step to its last. The copy at `keep` is made
        between two steps, so no write can follow that copy and be lost.
        """
        if self._read_only:
            raise errors.read_only()
        deadline = time.monotonic() + self._write_timeout
        is_kept = False

        def after_step(status: int, pages_left: int, pages: int) -> None:
            nonlocal is_kept
            if status == sqlite3.SQLITE_OK and not is_kept:
                with files.whole_file(keep) as partial:
                    self.copy_to(partial)
                is_kept = True
            elif not is_kept and time.monotonic() > deadline:
                raise failures.busy(self._path)

        with (
            self._write_lock(),
            self._connection() as connection,
            closing(sqlite3.connect(path, isolation_level=None)) as source,
        ):
            lineage = (schema.LINEAGE, os.urandom(8).hex())
            source.execute("INSERT OR REPLACE INTO meta (name, value) VALUES (?, ?)", lineage)
            source.backup(connection, pages=_PAGES_PER_STEP, progress=after_step, sleep=0.001)
            self._checkpoints.note_commit()


def create_in_format(path: Path, format: int, meta_blobs: dict[str, str]) -> None:
    """Create an empty store of an older format, which an older release can open."""
    try:
        files.create_private(path)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("PRAGMA journal_mode = WAL")
            for statement in schema.migration(0, format):
                db.execute(statement)
            db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", meta_blobs.items())
    except (sqlite3.Error, OSError) as error:
        raise failures.explain(error, path) from error


class Upgrades(Writes):
    def adopt_format(self, convert_meta: Callable[[dict[str, str]], MetaRows]) -> None:
        # Every release checks the format in each transaction, so this locks out older releases.
        self._change_tables(after_format=self.stored_format())
        self._empty_search_index()
        self._put_meta(convert_meta(self.meta_blobs()))
        self._run(f"DELETE {_META_BLOBS}")

    def meta_blobs(self) -> dict[str, str]:
        return dict(self._run(f"SELECT name, value {_META_BLOBS}"))

    def foreign_rows(self) -> None:
        """Return None: MemoryGraph's SQLite file is copied, so its rows are never in ours."""
