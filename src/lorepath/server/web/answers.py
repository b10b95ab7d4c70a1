"""The web page's API endpoints. Each reads its arguments, calls the library and returns JSON."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from lorepath import limits
from lorepath.base.messages import respelled
from lorepath.cycles import detection
from lorepath.domain import vocabulary
from lorepath.graph import Graph, viewing
from lorepath.paging import PageRequest
from lorepath.queries.filters import Filters
from lorepath.server.web.question import Question

Json = dict[str, Any]

_ADVICE_ON_CYCLES = {
    detection.ASK_FOR_MIXED: "Choose Any relationship to see them.",
    detection.ASK_FOR_GROUPS: "You can instead show one cycle for each group.",
}
# What the page's controls call the library's arguments.
LABELS = {
    "source": "From",
    "target": "To",
    "max_depth": "Depth",
    "via": "Via",
    "through": "Through tag",
    "direction": "Direction",
    "as_of": "As of",
    "exclude": "Avoiding",
    "prefer": "Prefer",
    "memory_types": "Type",
    "all_tags": "Tag",
    "min_importance": "Importance",
    "created_after": "Created after",
    "created_before": "Created before",
    "search_tolerance": "Match",
    "project_path": "Project",
    "since": "Since",
    "author": "Author",
}


def _arrows(kind: str) -> Json:
    return {
        "out": vocabulary.pointing(kind, outgoing=True),
        "in": vocabulary.pointing(kind, outgoing=False),
    }


def _store(graph: Graph, _: Question) -> Json:
    """Describe the store, with tables for naming and drawing hops, so the page repeats no rule."""
    kinds = (*vocabulary.TANA_KINDS, *vocabulary.RELATIONSHIP_TYPES)
    return {
        "memory_types": sorted(vocabulary.MEMORY_TYPES),
        "categories": vocabulary.CATEGORIES,
        "tana_kinds": vocabulary.TANA_KINDS,
        "tana_links": sorted(vocabulary.MIRROR_LINK_TYPES),
        "two_way": sorted(vocabulary.TWO_WAY),
        "backward_kinds": {
            type: vocabulary.hop_kind(type, outgoing=False) for type in vocabulary.MIRROR_LINK_TYPES
        },
        "arrows": {kind: _arrows(kind) for kind in kinds},
        "usual_arrows": _arrows("any imported type"),
        "imported_types": graph.imported_types(),
        "max_depth": limits.PATH_DEPTH,
        "notes": graph.notes(),
        "db_option": _db_option(viewing.target_of(graph)),
        "projects": [project.name for project in graph.projects().projects],
    }


def _db_option(target: str) -> str:
    """The `--db` option that names this store, quoted for the shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["--db", target])


def _mark(graph: Graph, _: Question) -> Json:
    return {"mark": viewing.change_mark(graph)}


def _search(graph: Graph, asked: Question) -> Json:
    return graph.search(
        asked.text("q"),
        search_tolerance=asked.text("match") or "normal",
        memory_types=asked.texts("type"),
        all_tags=asked.texts("tag"),
        project_path=asked.text("project"),
        min_importance=asked.number("importance", 0.0) or None,
        created_after=asked.text("after"),
        created_before=asked.text("before"),
        **asked.page(),
    ).to_dict()


def _memory(graph: Graph, asked: Question) -> Json:
    return graph.get(asked.required("id"), outline_depth=asked.number("outline", 0)).to_dict()


def _glance(graph: Graph, asked: Question) -> Json:
    cards = viewing.cards(graph, asked.texts("id"), asked.text("beside"))
    return {"results": list(map(_card, cards))}


def _card(card: viewing.Card) -> Json:
    return {
        **card.hit.to_dict(),
        **card.glance.to_dict(),
        "neighbours": card.neighbours,
        "role": card.role,
        "relations": [relation.to_dict() for relation in card.relations],
    }


def _related(graph: Graph, asked: Question) -> Json:
    page = graph.related(
        asked.required("id"), relationship_types=asked.texts("via"), max_depth=1, **asked.page()
    )
    return page.to_dict()


def _history(graph: Graph, asked: Question) -> Json:
    return graph.history(asked.required("id"), **asked.page()).to_dict()


def _path(graph: Graph, asked: Question) -> Json:
    result = graph.path(
        asked.required("from"),
        asked.required("to"),
        max_depth=asked.number("depth", 5),
        all_paths=True,
        limit=asked.number("limit", 5),
        via=asked.texts("via"),
        exclude=asked.texts("avoid"),
        through=asked.text("through"),
        direction=asked.text("direction") or "both",
        as_of=asked.text("date"),
        prefer=asked.text("prefer") or "shortest",
    )
    result.suggestion = result.suggestion and respelled(result.suggestion, LABELS)
    return result.to_dict()


def _cycles(graph: Graph, asked: Question) -> Json:
    page = graph.detect_cycles(
        types=asked.texts("type"),
        all=asked.text("all") == "1",
        mixed=asked.text("mixed") == "1",
        cuts=asked.text("cuts") == "1",
        **asked.page(),
    )
    if page.note:
        for advice, on_the_page in _ADVICE_ON_CYCLES.items():
            page.note = page.note.replace(advice, on_the_page)
    return page.to_dict()


def _plan(graph: Graph, asked: Question) -> Json:
    request = PageRequest.of(**asked.page())
    filters = Filters(project_path=asked.text("project"))
    return viewing.plan(graph, asked.text("goal"), request, filters).to_dict()


def _changes(graph: Graph, asked: Question) -> Json:
    return graph.changes(
        since=asked.text("since"),
        author=asked.text("author"),
        project_path=asked.text("project"),
        **asked.page(),
    ).to_dict()


def _revisions(graph: Graph, asked: Question) -> Json:
    return graph.revisions(asked.required("id"), **asked.page()).to_dict()


ANSWERS: dict[str, Callable[[Graph, Question], Json]] = {
    "store": _store,
    "search": _search,
    "memory": _memory,
    "glance": _glance,
    "related": _related,
    "history": _history,
    "path": _path,
    "cycles": _cycles,
    "plan": _plan,
    "changes": _changes,
    "revisions": _revisions,
    "mark": _mark,
}
