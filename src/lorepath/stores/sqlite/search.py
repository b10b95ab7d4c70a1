"""The reads behind search: the term index, the raw texts and the embedding vectors."""

from collections.abc import Collection, Iterator, Sequence

from lorepath.base.patterns import regex
from lorepath.domain.records import Vectors
from lorepath.stores.protocol import CODE_BITS, Bound, Filter, Terms
from lorepath.stores.sqlite import conditions
from lorepath.stores.sqlite.conditions import Clause
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.layout import array


def postings_of(key: str) -> str:
    """Return the condition for a memory's `posting` rows. `key` is an SQL expression."""
    return f"posting.rowid >= {key} << {CODE_BITS} AND posting.rowid < ({key} + 1) << {CODE_BITS}"


_HIGHEST_KEY = 2 ** (62 - CODE_BITS)
_INDEXED = f"""
    SELECT given.value, posting.rowid & {(1 << CODE_BITS) - 1}, posting.terms
    FROM json_each(?) AS given CROSS JOIN posting ON {postings_of("given.value")}"""
_TAG_LINES = "coalesce((SELECT group_concat(value, char(10)) FROM json_each(m.tags)), '')"
_ALL_BUT_TITLE = f"""coalesce(m.summary, '') || char(10) || m.content || char(10) || {_TAG_LINES}
    || coalesce(m.files, '')"""
_TEXT_COLUMNS = ("content", "title", "summary", "tags", "files")
# A run of printable ASCII, without LIKE's wildcards or the characters that JSON escapes in tags.
_PLAIN_RUN = regex(r"[ !#$&-\[\]^`-~]{1,64}")
_MOST_PREFILTER_PATTERNS = 16
_FEW_POSTINGS = 20_000


class SearchReads(Database):
    def postings(
        self,
        terms: Sequence[str],
        *,
        prefix: bool = False,
        but: Sequence[str] = (),
        bound: Bound | None = None,
    ) -> Sequence[int]:
        if prefix and but and bound is None and len(terms) == 1:
            found = self._few_with_start(terms[0], but)
            if found is not None:
                return found
        query = _any_of(terms, prefix=prefix)
        if but:
            query += f" NOT {_any_of(but)}"
        sql = "SELECT rowid FROM posting WHERE posting MATCH ?"
        if bound is None:
            return self._many_integers(sql, query)
        beyond = (min(bound.watermark, _HIGHEST_KEY) + 1) << CODE_BITS
        return self._integers(f"{sql} AND rowid < ? LIMIT ?", query, beyond, bound.limit)

    def _few_with_start(self, start: str, but: Sequence[str]) -> list[int] | None:
        """Return a prefix's postings, or None if there are many.

        This avoids FTS5's prefix query, which would also read the postings of the terms in `but`.
        """
        sql = "SELECT doc FROM posting_term WHERE term >= ? AND term <= ? LIMIT ?"
        longer = self._integers(sql, f"{start}\x01", f"{start}\U0010ffff", _FEW_POSTINGS)
        if len(longer) == _FEW_POSTINGS:
            return None
        if start not in but:
            sql = "SELECT rowid FROM posting WHERE posting MATCH ?"
            longer += self._integers(sql, f"{_any_of([start])} NOT {_any_of(but)}")
        return sorted(set(longer))

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        sql = f"""SELECT rowid >> {CODE_BITS} FROM posting
            WHERE posting MATCH ? ORDER BY rowid DESC LIMIT ?"""
        return [self._integers(sql, _any_of([term]), limit) for term in terms]

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        found: dict[int, Terms] = {key: {} for key in keys}
        for key, code, terms in self._run(_INDEXED, array(keys)):
            found[key][code] = terms
        return found

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        passes = conditions.passing(where)
        prefilter = _may_have_one_of(sought)
        # Most of the table is read, which is quickest in rowid order.
        sql = f"""SELECT m.key, m.title, {_ALL_BUT_TITLE}
            FROM memory AS m NOT INDEXED WHERE {passes.sql} AND ({prefilter.sql})"""
        return self._run(sql, *passes.values, *prefilter.values)

    def vectors(self, since: int) -> Iterator[Vectors]:
        rows = self._run("SELECT key, model, data, stamp FROM vector WHERE stamp > ?", since)
        return map(Vectors._make, rows)


def _may_have_one_of(sought: Sequence[str]) -> Clause:
    """Return a LIKE prefilter for literal search. On ASCII, LIKE ignores case as folding does."""
    pieces = {max(_PLAIN_RUN.findall(text), key=len, default="") for text in sought}
    if "" in pieces or len(pieces) > _MOST_PREFILTER_PATTERNS:
        return Clause("1", [])
    # Most memories have NULL in some columns, and testing for that is quicker than LIKE.
    tests = [f"m.{name} NOTNULL AND m.{name} LIKE ?" for _ in pieces for name in _TEXT_COLUMNS]
    patterns: list[object] = [f"%{piece}%" for piece in pieces for _ in _TEXT_COLUMNS]
    return Clause(" OR ".join(["NOT m.is_ascii", *tests]), patterns)


def _any_of(terms: Sequence[str], *, prefix: bool = False) -> str:
    """Return an FTS5 query for any of the terms, quoted so that none is parsed as syntax."""
    ending = "*" if prefix else ""
    phrases = ['"' + term.replace('"', '""') + '"' + ending for term in terms]
    return f"({' OR '.join(phrases)})"
