"""Searching relationships by their free-text `context` field."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from lorepath.base import cancellation, validate
from lorepath.base.folding import fold
from lorepath.domain.records import LinkRecord
from lorepath.model import PaginatedResult, Relationship
from lorepath.search import relationships
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import Store, View

SCOPES = ("partial", "full", "conditional")

# The clause after a keyword, up to the next punctuation. Dots inside names and numbers are kept.
_CLAUSE = r"\s+((?:[^,;.\n]|\.(?=\S)){1,200})"
_SCOPE_WORDS = {
    "partial": r"\b(?:partial(?:ly)?|partly|in part|limited|incomplete(?:ly)?|somewhat)\b",
    "full": r"\b(?:full(?:y)?|complete(?:ly)?|entire(?:ly)?|total(?:ly)?|wholly)\b",
    "conditional": r"\b(?:conditional(?:ly)?|only|provided that|as long as)\b",
}
_CONDITION = (
    r"\b(?:when(?:ever)?|if|unless|while|requires|provided that|as long as"
    rf"|only(?: works)? (?:in|on|with)){_CLAUSE}"
)
_SETTING = r"\bin\s+((?:[\w-]+ environments?|production|staging|development|testing))\b"
_EVIDENCE = (
    r"\b(?:verified|tested|proven|proved|confirmed|validated|observed|measured|shown)"
    rf" (?:by|in|with|on){_CLAUSE}"
)
_EXCEPTION = rf"\b(?:except|excluding|but not){_CLAUSE}"
_TIME = (
    rf"\b(?:since|after|before|until|as of|from version){_CLAUSE}"
    r"|\b(v?\d+(?:\.\d+)+|\d{4}-\d\d-\d\d)"
)


class ContextQuery(NamedTuple):
    """Criteria for a relationship's context. All must match; within a tuple, any item may."""

    scope: str | None
    conditions: tuple[str, ...]
    has_evidence: bool | None
    evidence: tuple[str, ...]
    components: tuple[str, ...]
    temporal: tuple[str, ...]

    @classmethod
    def of(
        cls,
        *,
        scope: str | None,
        conditions: Iterable[str] | None,
        has_evidence: bool | None,
        evidence: Iterable[str] | None,
        components: Iterable[str] | None,
        temporal: str | None,
    ) -> "ContextQuery":
        """Validate a caller's arguments, and build the query."""
        return cls(
            scope=validate.choice(scope, "scope", SCOPES) if scope else None,
            conditions=_folded(conditions, "conditions"),
            has_evidence=has_evidence,
            evidence=_folded(evidence, "evidence"),
            components=_folded(components, "components"),
            temporal=_folded(temporal, "temporal"),
        )

    def accepts(self, link: LinkRecord) -> bool:
        facts = context_facts(link)
        return (
            self.scope in (None, facts.get("scope"))
            and self.has_evidence in (None, bool(facts.get("evidence")))
            and _mentions(facts.get("conditions"), self.conditions)
            and _mentions(facts.get("evidence"), self.evidence)
            and _mentions(facts.get("temporal"), self.temporal)
            # Any word in the context may name a component, so search the whole text.
            and _mentions([link.context, facts.get("components")], self.components)
        )


class _Place(NamedTuple):
    """A link's sort key: strongest first, then newest."""

    weakness: float
    minus_valid_from: int
    minus_key: int

    @classmethod
    def of(cls, link: LinkRecord) -> "_Place":
        return cls(1 - link.strength, -link.valid_from, -link.key)


def search(
    store: Store, query: ContextQuery, request: PageRequest
) -> PaginatedResult[Relationship]:
    """Return a page of the current relationships whose context matches the query."""
    pager = Pager(store, request, ("context", query))
    links = store.links_with_context(View(watermark=pager.watermark))
    taken = pager.take(filter(query.accepts, cancellation.checked(links)), _Place, _Place.of)
    return pager.page(relationships.with_titles(store, taken.items), taken.positions, taken.total)


def context_facts(link: LinkRecord) -> dict[str, Any]:
    """Return a link's scope, conditions, evidence and time.

    Uses the values imported from MemoryGraph if present, or else extracts them by keyword.
    """
    recorded = link.extra.get("context_facts")
    if isinstance(recorded, dict):
        return recorded
    text = link.context or ""
    conditions = _clauses(_CONDITION, text) + _clauses(_SETTING, text)
    times = [found[0] for found in re.finditer(_TIME, text, re.IGNORECASE)]
    return {
        "scope": _scope(text),
        "components": [],
        "conditions": list(dict.fromkeys(conditions)),
        "evidence": _clauses(_EVIDENCE, text),
        "temporal": "; ".join(times) or None,
        "exceptions": _clauses(_EXCEPTION, text),
    }


def _scope(text: str) -> str | None:
    for scope, words in _SCOPE_WORDS.items():
        if re.search(words, text, re.IGNORECASE):
            return scope
    return None


def _clauses(pattern: str, text: str) -> list[str]:
    return [clause.strip() for clause in re.findall(pattern, text, re.IGNORECASE)]


def _folded(values: Iterable[str] | None, name: str) -> tuple[str, ...]:
    return tuple(sorted({fold(value.strip()) for value in validate.strings(values, name)}))


def _mentions(fact: object, wanted: tuple[str, ...]) -> bool:
    """Whether `fact`, a string or a list, contains any `wanted` string. True if none is wanted."""
    if not wanted:
        return True
    if isinstance(fact, list):
        return any(_mentions(item, wanted) for item in fact)
    if not isinstance(fact, str):
        return False
    folded = fold(fact)
    return any(text in folded for text in wanted)
