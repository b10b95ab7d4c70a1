"""The reads behind search: the term index, the raw texts and the embedding vectors."""

import base64
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lorepath.base.batches import batched
from lorepath.domain.records import Vectors
from lorepath.stores.cypher import tokens
from lorepath.stores.cypher.database import BY_KEY, READ_BATCH
from lorepath.stores.cypher.memories import MemoryReads
from lorepath.stores.protocol import CODE_BITS, Bound, Filter, Terms

# Lucene refuses a query of more than 1,024 clauses.
_TOKENS_PER_QUERY = 500
_LINES_WITH_A_NEEDLE = """UNWIND m._terms AS line
    WITH m, line WHERE any(needle IN $needles WHERE line CONTAINS needle)
    AND NOT any(needle IN $but WHERE line CONTAINS needle)"""
# A line begins with its code, which has four digits at most.
_POSTING = f"m._key * {1 << CODE_BITS} + toInteger(split(left(line, 5), ' ')[0])"
# A full-text index is not ordered by key, so read this many results per key and keep the newest.
_SEEN_PER_KEY_WANTED = 2


class SearchReads(MemoryReads):
    def postings(
        self,
        terms: Sequence[str],
        *,
        prefix: bool = False,
        but: Sequence[str] = (),
        bound: Bound | None = None,
    ) -> list[int]:
        clauses = _LINES_WITH_A_NEEDLE
        bounds = {}
        if bound:
            clauses += " AND m._key <= $watermark WITH m, line LIMIT $limit"
            bounds = bound._asdict()
        token_of = tokens.of_prefix if prefix else tokens.of_term
        after_term = "" if prefix else " "
        found: set[int] = set()
        for batch in batched(terms, _TOKENS_PER_QUERY):
            postings = self._with_tokens(
                list(map(token_of, batch)),
                clauses,
                _POSTING,
                needles=[f" {term}{after_term}" for term in batch],
                but=[f" {term} " for term in but],
                **bounds,
            )
            found.update(postings)
        return sorted(found)

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        """Look up all the terms in one round trip. A token may also match a word's prefix."""
        if not terms:
            return []
        self._await_indexes()
        query = " UNION ALL ".join(
            f"""{self._dialect.search.replace("$tokens", f"$token{number}")}
            WITH m LIMIT $seen WITH m ORDER BY m._key DESC LIMIT $limit
            RETURN {number} AS term, collect(m._key) AS keys"""
            for number in range(len(terms))
        )
        values = {f"token{number}": tokens.of_term(term) for number, term in enumerate(terms)}
        seen = _SEEN_PER_KEY_WANTED * limit
        found = dict(self._read(query, {**values, "limit": limit, "seen": seen, "most": seen}))
        return [found.get(number) or [] for number in range(len(terms))]

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """Return the terms of those memories that a search can actually find.

        A memory is included if its tokens agree with its terms, and the full-text index has this
        version of the tokens. After a crash, the index may not.
        """
        terms_by_key = {}
        checksums = []
        for key, lines, stored in self._rows(BY_KEY, "k, m._terms, m._tokens", keys=list(keys)):
            terms = tokens.read_term_lines(lines or ())
            expected = tokens.of_memory(key, terms)
            if expected == (stored or "").split():
                terms_by_key[key] = terms
                checksums.append(expected[-1])
        findable = set()
        for batch in batched(checksums, _TOKENS_PER_QUERY):
            findable.update(self._with_tokens(batch, "", "m._key"))
        return {key: terms for key, terms in terms_by_key.items() if key in findable}

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        columns = "m._key, m.title, m.summary, m.content, m._tag_text, m._files"
        for batch in batched(self.keys(where), READ_BATCH):
            for key, title, *others in self._rows(BY_KEY, columns, keys=batch):
                yield key, title, "\n".join(text or "" for text in others)

    def vectors(self, since: int) -> Iterator[Vectors]:
        # Stop at the sequence number that was read, to exclude a write that is only partly visible.
        last = self._state.sequence
        if since >= last:
            return
        clauses = "MATCH (m:Memory) WHERE m._stamp > $since AND m._stamp <= $last"
        keys = self._column(clauses, "m._key", since=since, last=last)
        for batch in batched(keys, READ_BATCH):
            rows = self._rows(BY_KEY, "m._key, m._model, m._vectors, m._stamp", keys=batch)
            for key, model, data, stamp in rows:
                yield Vectors(key, model, base64.b64decode(data), min(stamp, last))

    def _await_indexes(self) -> None:
        if not self._local.indexes_ready:
            self._engine.await_indexes()
            self._local.indexes_ready = True

    def _with_tokens(
        self, any_of: list[str], clauses: str, value: str, **parameters: object
    ) -> list[Any]:
        """Like `_column`, with `m` bound to each memory that has one of these tokens."""
        self._await_indexes()
        return self._column(
            f"{self._dialect.search} {clauses}",
            value,
            tokens=self._dialect.either.join(any_of),
            # Leave room for memories that a concurrent write adds.
            most=self._state.memories + READ_BATCH,
            **parameters,
        )
