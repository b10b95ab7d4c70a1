"""Reading what search works on: the index of terms, the bare texts, and the vectors."""

import base64
from collections.abc import Collection, Iterator, Sequence

from lorepath.batches import batched
from lorepath.records import Vectors
from lorepath.stores.cypher import tokens
from lorepath.stores.cypher.conditions import Clause
from lorepath.stores.cypher.database import BY_KEY, READ_BATCH
from lorepath.stores.cypher.memories import MemoryReads
from lorepath.stores.protocol import CODE_BITS, Filter, Terms

# Lucene refuses a query of more than 1,024 clauses.
_TOKENS_PER_QUERY = 500
_LINES_WITH_A_NEEDLE = """UNWIND m._terms AS line
    WITH m, line WHERE any(needle IN $needles WHERE line CONTAINS needle)
    AND NOT any(needle IN $but WHERE line CONTAINS needle)"""
# A line begins with its code, which has four digits at most.
_POSTING = f"m._key * {1 << CODE_BITS} + toInteger(split(left(line, 5), ' ')[0])"
_LACKS_VECTORS = "m._live AND (m._model IS NULL OR m._model <> $model OR m._vectors = '')"


class SearchReads(MemoryReads):
    def postings(
        self, terms: Sequence[str], *, prefix: bool = False, but: Sequence[str] = ()
    ) -> list[int]:
        if not self._local.indexes_ready:
            self._engine.await_indexes()
            self._local.indexes_ready = True
        token_of = tokens.of_prefix if prefix else tokens.of_term
        after_term = "" if prefix else " "
        found: set[int] = set()
        for batch in batched(terms, _TOKENS_PER_QUERY):
            postings = self._column(
                f"{self._dialect.search} {_LINES_WITH_A_NEEDLE}",
                _POSTING,
                tokens=self._dialect.either.join(map(token_of, batch)),
                needles=[f" {term}{after_term}" for term in batch],
                but=[f" {term} " for term in but],
                # With room for the memories of a write that comes meanwhile.
                most=self._state.memories + READ_BATCH,
            )
            found.update(postings)
        return sorted(found)

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """A memory whose tokens don't go with its terms can't be found, so it is left out."""
        found = {}
        for key, lines, stored in self._rows(BY_KEY, "k, m._terms, m._tokens", keys=list(keys)):
            terms = tokens.read_term_lines(lines or ())
            if tokens.of_terms(terms) == (stored or "").split():
                found[key] = terms
        return found

    def texts(self, where: Filter) -> Iterator[tuple[int, str, str]]:
        matching = self._matching(where)
        keys = self._column(matching.cypher, "m._key", **matching.values)
        columns = "m._key, m.title, m.summary, m.content, m._tag_text"
        for batch in batched(keys, READ_BATCH):
            for key, title, *others in self._rows(BY_KEY, columns, keys=batch):
                yield key, title, "\n".join(text or "" for text in others)

    def vectors(self, since: int) -> Iterator[Vectors]:
        # Stopping at the sequence as it was read keeps out a write that can be seen only in part.
        last = self._state.sequence
        if since >= last:
            return
        clauses = "MATCH (m:Memory) WHERE m._stamp > $since AND m._stamp <= $last"
        keys = self._column(clauses, "m._key", since=since, last=last)
        for batch in batched(keys, READ_BATCH):
            rows = self._rows(BY_KEY, "m._key, m._model, m._vectors, m._stamp", keys=batch)
            for key, model, data, stamp in rows:
                yield Vectors(key, model, base64.b64decode(data), min(stamp, last))

    def unembedded(self, model: str, after: int, limit: int) -> list[int]:
        return self._next_keys(Clause(_LACKS_VECTORS, {"model": model}), after, limit)
