"""Counting, checking, cleaning and copying the file."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

from lorepath.errors import BusyError
from lorepath.stores.protocol import CODE_BITS, Counts, Terms, Totals
from lorepath.stores.sqlite import failures
from lorepath.stores.sqlite.database import Database, array
from lorepath.stores.sqlite.schema import CURRENT, ENDED

_MEMORIES = "(SELECT key FROM memory)"
_DANGLING = f"FROM link WHERE source NOT IN {_MEMORIES} OR target NOT IN {_MEMORIES}"
_STRAYS = {
    "links point at a memory that does not exist": _DANGLING,
    "search index rows belong to no memory": f"FROM posting WHERE rowid >> {CODE_BITS} NOT IN {_MEMORIES}",
    "tag index rows belong to no memory": f"FROM tag WHERE key NOT IN {_MEMORIES}",
    "vectors belong to no memory": f"FROM vector WHERE key NOT IN {_MEMORIES}",
    "memories have a tag that is missing from the tag index": """FROM memory AS m WHERE EXISTS
        (SELECT 1 FROM json_each(m.tags) WHERE value NOT IN (SELECT tag FROM tag WHERE tag.key = m.key))""",
}


class Upkeep(Database):
    def counts(self) -> Counts:
        states = f"total(state = {CURRENT}), total(state = {ENDED})"
        current, ended = self._run(f"SELECT {states} FROM link INDEXED BY link_out").fetchone()
        return Counts(int(current), int(ended), self._one("SELECT count(*) FROM memory WHERE deleted IS NOT NULL"))

    def totals(self) -> Totals:
        groups = self._run(f"SELECT type, count(*), total(confidence) FROM link WHERE state = {CURRENT} GROUP BY 1")
        return Totals.of(groups, self._one("SELECT avg(importance) FROM memory WHERE deleted IS NULL"))

    def describe(self) -> dict[str, str | int]:
        size = self._one("PRAGMA page_count") * self._one("PRAGMA page_size")
        return {"version": sqlite3.sqlite_version, "size_bytes": size}

    def cautions(self) -> list[str]:
        return []

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        sql = f"""SELECT given.value, p.rowid & {(1 << CODE_BITS) - 1}, p.terms
            FROM json_each(?) AS given CROSS JOIN posting AS p
            ON p.rowid >= given.value << {CODE_BITS} AND p.rowid < (given.value + 1) << {CODE_BITS}"""
        found: dict[int, Terms] = {key: {} for key in keys}
        for key, code, terms in self._run(sql, array(keys)):
            found[key][code] = terms
        return found

    def check(self) -> list[str]:
        damage = [line for (line,) in self._run("PRAGMA integrity_check(5)") if line != "ok"]
        if damage:
            return [f"The file is damaged: {' '.join(line.split())}" for line in damage]
        counts = {what: self._one(f"SELECT count(*) {rows}") for what, rows in _STRAYS.items()}
        return [f"{count:,} {what}." for what, count in counts.items() if count] + self._check_postings()

    def _check_postings(self) -> list[str]:
        """FTS5's own check counts as a write. This one only reads, so it works on a read-only file too."""
        try:
            self._run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, posting, row)")
            findable = self._one("SELECT total(doc) FROM temp.vocabulary")
        except sqlite3.DatabaseError as error:
            return [f"The search index is damaged ({error})."]
        listed = self._one("SELECT total(length(terms) - length(replace(terms, ' ', '')) + 1) FROM posting")
        return [] if findable == listed else [f"The search index finds {findable:,.0f} of {listed:,.0f} terms."]

    def reset_derived(self) -> None:
        definition = self._one("SELECT sql FROM sqlite_master WHERE name = 'posting'")
        for sql in ("DROP TABLE posting", definition, "DELETE FROM tag", f"DELETE {_DANGLING}", "REINDEX"):
            self._run(sql)
        self._run(f"DELETE FROM vector WHERE key NOT IN {_MEMORIES}")

    def scrub(self) -> None:
        with self._transaction(writing=True):
            self._run("INSERT INTO posting (posting) VALUES ('rebuild')")
        with self._connection() as connection:
            self._patiently(connection, "VACUUM")
            connection.execute(f"PRAGMA busy_timeout = {int(self._write_timeout * 1000)}")
            blocked = self._one("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.execute("PRAGMA busy_timeout = 50")
        if blocked:
            raise BusyError(
                "The memories are erased, but a long read in another process keeps their text in the store's "
                "log. Run `lorepath purge` again when it has finished."
            )

    def backup(self, path: Path) -> bool:
        try:
            self._copy_to(path)
        except OSError as error:
            raise failures.explain(error, path) from error
        return True
