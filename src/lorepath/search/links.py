"""Lists of relationships: one memory's history, and a search of what their contexts say."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lorepath import validate
from lorepath.model import PaginatedResult, Relationship
from lorepath.records import LinkRecord, Ref
from lorepath.search.analyzer import fold
from lorepath.search.paging import PageRequest, Walk
from lorepath.stores.protocol import Store, View

SCOPES = ("partial", "full", "conditional")

_CLAUSE = r"\s+((?:[^,;.\n]|\.(?=\S)){1,200})"
_SCOPE_WORDS = {
    "partial": r"\b(?:partial(?:ly)?|partly|in part|limited|incomplete(?:ly)?|somewhat)\b",
    "full": r"\b(?:full(?:y)?|complete(?:ly)?|entire(?:ly)?|total(?:ly)?|wholly)\b",
    "conditional": r"\b(?:conditional(?:ly)?|only|provided that|as long as)\b",
}
_CONDITION = (
    rf"\b(?:when(?:ever)?|if|unless|while|requires|provided that|as long as|only(?: works)? (?:in|on|with)){_CLAUSE}"
)
_SETTING = r"\bin\s+((?:[\w-]+ environments?|production|staging|development|testing))\b"
_EVIDENCE = (
    rf"\b(?:verified|tested|proven|proved|confirmed|validated|observed|measured|shown) (?:by|in|with|on){_CLAUSE}"
)
_TIME = rf"\b(?:since|after|before|until|as of|from version){_CLAUSE}|\b(v?\d+(?:\.\d+)+|\d{{4}}-\d\d-\d\d)"


class ContextQuery(NamedTuple):
    """What a relationship's context must say. Within a list, any one item is enough."""

    scope: str | None
    conditions: tuple[str, ...]
    has_evidence: bool | None
    evidence: tuple[str, ...]
    components: tuple[str, ...]
    temporal: tuple[str, ...]

    @classmethod
    def of(
        cls,
        scope: str | None,
        conditions: Iterable[str] | None,
        has_evidence: bool | None,
        evidence: Iterable[str] | None,
        components: Iterable[str] | None,
        temporal: str | None,
    ) -> "ContextQuery":
        def folded(values: Iterable[str] | None, name: str) -> tuple[str, ...]:
            return tuple(sorted({fold(value.strip()) for value in validate.strings(values, name)}))

        return cls(
            validate.choice(scope, "scope", SCOPES) if scope else None,
            folded(conditions, "conditions"),
            has_evidence,
            folded(evidence, "evidence"),
            folded(components, "components"),
            folded(temporal, "temporal"),
        )

    def accepts(self, link: LinkRecord) -> bool:
        facts = context_facts(link)
        # Any word of a context may name a component, so the whole text is tried, not a guess at them.
        places = {
            "conditions": facts.get("conditions"),
            "evidence": facts.get("evidence"),
            "components": [link.context, facts.get("components")],
            "temporal": facts.get("temporal"),
        }
        return (
            self.scope in (None, facts.get("scope"))
            and self.has_evidence in (None, bool(facts.get("evidence")))
            and all(_mentions(place, getattr(self, name)) for name, place in places.items())
        )


def context_facts(link: LinkRecord) -> dict[str, Any]:
    """Scope, conditions, evidence and time: as MemoryGraph recorded them, or else by keywords in the text."""
    if isinstance(recorded := link.extra.get("context_facts"), dict):
        return recorded
    text = link.context or ""

    def clauses(pattern: str) -> list[str]:
        return [found[found.lastindex or 0].strip() for found in re.finditer(pattern, text, re.IGNORECASE)]

    return {
        "scope": next((scope for scope, words in _SCOPE_WORDS.items() if clauses(words)), None),
        "components": [],
        "conditions": list(dict.fromkeys(clauses(_CONDITION) + clauses(_SETTING))),
        "evidence": clauses(_EVIDENCE),
        "temporal": "; ".join(found[0] for found in re.finditer(_TIME, text, re.IGNORECASE)) or None,
        "exceptions": clauses(rf"\b(?:except|excluding|but not){_CLAUSE}"),
    }


def relationships(store: Store, links: Sequence[LinkRecord]) -> list[Relationship]:
    refs = store.refs({key for link in links for key in (link.source, link.target)}) if links else {}
    return [Relationship.of(link, refs[link.source].title, refs[link.target].title) for link in links]


def history(store: Store, memory: Ref, request: PageRequest) -> PaginatedResult[Relationship]:
    """Current and ended relationships, oldest first."""
    walk = Walk(store, request, ("history", memory.id))
    last = walk.last(2)
    after = (int(last[0]), int(last[1])) if last else None
    links, total = store.link_page(memory.key, "history", walk.wanted, walk.skip, after, walk.watermark)
    return walk.page(relationships(store, links[: walk.limit]), [(n.valid_from, n.key) for n in links], total)


def by_context(store: Store, query: ContextQuery, request: PageRequest) -> PaginatedResult[Relationship]:
    """Current relationships that have a context, strongest first, then newest."""
    walk = Walk(store, request, ("context", query))
    links = filter(query.accepts, store.links_with_context(View(watermark=walk.watermark)))
    found = [((1 - link.strength, -link.valid_from, -link.key), link) for link in links]
    rows = walk.slice(found, 3)
    shown = relationships(store, [link for _, link in rows[: walk.limit]])
    return walk.page(shown, [position for position, _ in rows], len(found))


def _mentions(place: object, wanted: tuple[str, ...]) -> bool:
    if isinstance(place, list):
        return not wanted or any(_mentions(item, wanted) for item in place)
    return not wanted or (isinstance(place, str) and any(map(fold(place).__contains__, wanted)))
