"""The web page's read endpoints. Each parses its arguments, calls the library and returns JSON."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.datastructures import QueryParams

from lorepath import limits
from lorepath.algorithms import detection
from lorepath.base import times, validate
from lorepath.base.messages import respelled
from lorepath.base.text import quoted
from lorepath.domain import ownership, vocabulary
from lorepath.edits import secrets
from lorepath.errors import ValidationError
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.graph.page import (
    cards,
    drafts,
    feed,
    links,
    newest,
    overview,
    past,
    plan,
    reading,
    review,
)
from lorepath.results import Cycle
from lorepath.search.filters import Filters
from lorepath.search.listing import Query
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Direction

Number = TypeVar("Number", int, float)


class Question:
    """Typed access to a request's query parameters."""

    def __init__(self, arguments: QueryParams, *, may_write: bool) -> None:
        self.may_write = may_write
        self.text = arguments.get
        self.texts = arguments.getlist

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise ValidationError(f"{name} is missing from the address.")
        return value

    def flag(self, name: str) -> bool:
        return self.text(name) == "1"

    def number(self, name: str, default: Number) -> Number:
        try:
            return type(default)(self.text(name) or default)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise ValidationError(
                f"{name} must be {kind}, not {quoted(self.text(name))}."
            ) from None

    def page(self) -> dict[str, Any]:
        return {
            "limit": self.number("limit", 20),
            "offset": self.number("offset", 0),
            "cursor": self.text("cursor"),
        }

    def request(self) -> PageRequest:
        return PageRequest.of(**self.page())


Json = dict[str, Any]


class Unmasked(Json):
    """An answer that is sent with its secrets as they are stored."""


_CUTS_SHOWN = 50
_ADVICE_ON_CYCLES = {
    detection.ASK_FOR_MIXED: "Choose Any relationship to see them.",
    detection.ASK_FOR_GROUPS: "You can instead show one cycle for each group.",
}
# The page's label for each library argument, for use in error messages.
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
    "folder": "Folder",
    "since": "Since",
    "author": "Author",
}


def _arrows(kind: str) -> Json:
    return {
        "out": vocabulary.pointing(kind, outgoing=True),
        "in": vocabulary.pointing(kind, outgoing=False),
    }


def _store(graph: Graph, params: Question) -> Json:
    """Describe the store, with tables of hop names and arrows so the page need not copy them."""
    kinds = (*vocabulary.TANA_KINDS, *vocabulary.IMPLIED_KINDS, *vocabulary.RELATIONSHIP_TYPES)
    return {
        "memory_types": sorted(vocabulary.MEMORY_TYPES),
        "writable_types": sorted(vocabulary.WRITABLE_TYPES),
        "work_types": vocabulary.WORK_TYPES,
        "may_write": params.may_write,
        "draft_owner": drafts.owner(graph),
        "categories": vocabulary.CATEGORIES,
        "link_types": [*vocabulary.RELATIONSHIP_TYPES, vocabulary.PART_OF],
        "tana_kinds": vocabulary.TANA_KINDS,
        "implied_kinds": vocabulary.IMPLIED_KINDS,
        "mirror_links": sorted(vocabulary.MIRROR_LINK_TYPES),
        "two_way": sorted(vocabulary.TWO_WAY),
        "backward_kinds": {
            type: vocabulary.hop_kind(type, outgoing=False) for type in vocabulary.MIRROR_LINK_TYPES
        },
        "arrows": {kind: _arrows(kind) for kind in kinds},
        "usual_arrows": _arrows("any imported type"),
        "imported_types": graph.imported_types(),
        "max_depth": limits.PATH_DEPTH,
        "notes": graph.notes(),
        "db_option": _for_shell("--db", Internals(graph).target),
        "projects": [project.name for project in graph.projects().projects],
    }


def _for_shell(*words: str) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(words)


def _id_for_shell(id: str) -> str:
    """Quote an id for a shell command, adding `--` if it would look like an option."""
    return _for_shell("--", id) if id.startswith("-") else _for_shell(id)


def _mark(graph: Graph, _: Question) -> Json:
    return {"mark": feed.change_mark(graph)}


def _search(graph: Graph, params: Question) -> Json:
    text, tolerance = params.text("q"), params.text("match") or "normal"
    filters = Filters(
        memory_types=params.texts("type"),
        all_tags=params.texts("tag"),
        project_path=params.text("project"),
        min_importance=params.number("importance", 0.0) or None,
        created_after=params.text("after"),
        created_before=params.text("before"),
    )
    if params.text("order") == "newest":
        page = newest.search(graph, Query.of(text, tolerance=tolerance), filters, params.request())
    else:
        page = graph.search(text, search_tolerance=tolerance, **filters, **params.page())
    reading.polish(graph, page.results, text)
    return page.to_dict() | {"sought": reading.sought(text)}


def _memory(graph: Graph, params: Question) -> Json:
    read = reading.read(
        graph, params.required("id"), whole=params.flag("all"), at=params.text("at")
    )
    record = read.record
    return read.memory.to_dict() | {
        "text": read.text,
        "is_cut": read.is_cut,
        "sought": reading.sought(params.text("q")),
        "files": record.files,
        "properties": read.properties,
        "aliases": record.mirror.aliases,
        "is_mirrored": ownership.is_read_only(record),
        "deleted_at": times.to_optional_iso(record.deleted),
        "conflict": record.open_conflict,
        "conflict_choices": read.conflict_choices,
        "survivor": read.survivor and read.survivor.to_dict(),
        "survivor_comes_first": read.survivor_comes_first,
        "to_release": read.to_release and read.to_release._asdict(),
        "revision_then": read.revision_then,
        "taken_in": [
            {**node.to_dict(), "revision": revision, "argument": _id_for_shell(node.id)}
            for node, revision in read.taken_in
        ],
        "argument": _id_for_shell(record.id),
    }


def _editing(graph: Graph, params: Question) -> Json:
    """Return a memory for the edit form: as it is stored, with any secret in it."""
    read = reading.read(graph, params.required("id"), whole=False, at=None)
    record = read.record
    memory = read.memory.to_dict() | {
        "files": record.files,
        "is_mirrored": ownership.is_read_only(record),
        "deleted_at": times.to_optional_iso(record.deleted),
        "seal": drafts.seal(record),
    }
    return Unmasked(memory, secrets=list(secrets.in_row(record))) if params.may_write else memory


def _seal(graph: Graph, params: Question) -> Json:
    return {"owner": drafts.owner(graph), "seal": drafts.current_seal(graph, params.required("id"))}


def _links(graph: Graph, params: Question) -> Json:
    request = params.request()
    direction: Direction = "in" if params.flag("back") else "out"
    return links.page(graph, params.required("id"), direction, request).to_dict()


def _glance(graph: Graph, params: Question) -> Json:
    found = cards.cards(graph, params.texts("id"), params.text("beside"))
    return {"results": list(map(_card, found))}


def _card(card: cards.Card) -> Json:
    return {
        **card.hit.to_dict(),
        **card.glance.to_dict(),
        "neighbours": card.neighbours,
        "role": card.role,
        "relations": [relation.to_dict() for relation in card.relations],
    }


def _related(graph: Graph, params: Question) -> Json:
    page = graph.related(
        params.required("id"), relationship_types=params.texts("via"), max_depth=1, **params.page()
    )
    return page.to_dict()


def _history(graph: Graph, params: Question) -> Json:
    return graph.history(params.required("id"), **params.page()).to_dict()


def _path(graph: Graph, params: Question) -> Json:
    result = graph.path(
        params.required("from"),
        params.required("to"),
        max_depth=params.number("depth", 5),
        all_paths=True,
        limit=params.number("limit", 5),
        via=params.texts("via"),
        exclude=params.texts("avoid"),
        through=params.text("through"),
        direction=params.text("direction") or "both",
        as_of=params.text("date"),
        prefer=params.text("prefer") or "shortest",
    )
    result.suggestion = result.suggestion and respelled(result.suggestion, LABELS)
    return result.to_dict()


def _cycles(graph: Graph, params: Question) -> Json:
    page = graph.detect_cycles(
        types=params.texts("type"),
        all=params.flag("all"),
        mixed=params.flag("mixed"),
        cuts=True,
        **params.page(),
    )
    if page.note:
        for advice, on_the_page in _ADVICE_ON_CYCLES.items():
            page.note = page.note.replace(advice, on_the_page)
    return page.to_dict() | {"results": [_cycle(graph, cycle) for cycle in page]}


def _cycle(graph: Graph, cycle: Cycle) -> Json:
    of_cycle, of_group = links.openings(graph, cycle)
    return cycle.to_dict() | {
        "cuts": [link.to_dict() for link in of_cycle],
        "group_cuts": [link.to_dict() for link in of_group[:_CUTS_SHOWN]],
        "group_cuts_total": len(of_group),
    }


def _plan(graph: Graph, params: Question) -> Json:
    page, in_the_way = plan.page(
        graph,
        params.text("goal"),
        params.text("project"),
        params.request(),
        all_types=params.flag("all"),
        words=validate.query(params.text("find")).strip(),
    )
    loops = [_cycle(graph, loop) for loop in page.loops]
    return page.to_dict() | {"loops": loops, "loops_in_the_way": in_the_way}


def _scope(params: Question) -> overview.Scope:
    return overview.Scope(*(params.text(name) or None for name in overview.Scope._fields))


def _overview(graph: Graph, params: Question) -> Json:
    if not (name := params.text("list")):
        return overview.summary(graph, _scope(params)).to_dict()
    page = overview.page(graph, _scope(params), name, params.request()).to_dict()
    for row in page["results"]:
        row.pop("members", None)
    return page


def _theme(graph: Graph, params: Question) -> Json:
    request = params.request()
    theme = overview.theme_of(graph, _scope(params), params.required("member"))
    if theme is None:
        return {"theme": None}
    return {
        "theme": {"number": theme.number, "name": theme.name, "size": theme.size},
        "members": overview.members(theme, request).to_dict(),
    }


def _changes(graph: Graph, params: Question) -> Json:
    since, author, project = map(params.text, ("since", "author", "project"))
    page = feed.page(graph, since, author, project, params.request()).to_dict()
    for row in page["results"]:
        row["argument"] = row["restorable"] and _id_for_shell(row["restorable"])
    return page


def _review(graph: Graph, params: Question) -> Json:
    kind = validate.choice(params.required("kind"), "kind", tuple(review.PILES))
    pile = review.PILES[kind](graph, params.text("project") or None)
    return pile._asdict() | {"items": list(map(_item, pile.items))}


def _item(item: review.Item) -> Json:
    first = item.records[0]
    return {
        "memories": [hit.to_dict() for hit in item.memories],
        "ticket": item.ticket,
        "conflict_choices": item.conflict_choices,
        "author": first.author,
        "updated_at": {record.id: times.to_iso(record.updated) for record in item.records},
        "is_deleted": first.deleted is not None,
        "is_mirrored": ownership.is_read_only(first),
    }


def _sync(graph: Graph, _: Question) -> Json:
    return {"state": review.sync_state(graph)}


def _revisions(graph: Graph, params: Question) -> Json:
    return past.page(graph, params.required("id"), params.request()).to_dict()


ANSWERS: dict[str, Callable[[Graph, Question], Json]] = {
    "store": _store,
    "search": _search,
    "memory": _memory,
    "editing": _editing,
    "seal": _seal,
    "glance": _glance,
    "related": _related,
    "links": _links,
    "history": _history,
    "path": _path,
    "cycles": _cycles,
    "plan": _plan,
    "overview": _overview,
    "theme": _theme,
    "changes": _changes,
    "revisions": _revisions,
    "review": _review,
    "sync": _sync,
    "mark": _mark,
}
