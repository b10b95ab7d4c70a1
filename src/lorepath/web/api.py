"""The questions that the page asks. Each reads its arguments, calls the library and gives JSON."""

import json
import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

import anyio
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from lorepath import limits, stopping, vocabulary
from lorepath.errors import LorepathError, NotFoundError, ValidationError
from lorepath.graph import Graph
from lorepath.messages import respelling
from lorepath.model import PATH_SPELLING
from lorepath.text import quoted

Json = dict[str, Any]
Number = TypeVar("Number", int, float)


class _Question:
    """A request's arguments."""

    def __init__(self, arguments: QueryParams) -> None:
        self.text = arguments.get
        self.texts = arguments.getlist

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise ValidationError(f"{name} is missing from the address.")
        return value

    def number(self, name: str, default: Number) -> Number:
        try:
            return type(default)(self.text(name) or default)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise ValidationError(
                f"{name} must be {kind}, not {quoted(self.text(name))}."
            ) from None

    def page(self) -> Json:
        return {"limit": self.number("limit", 20), "offset": self.number("offset", 0)}


async def serve(graph: Callable[[], Graph], request: Request) -> Response:
    answer = _ANSWERS.get(request.path_params["name"])
    if answer is None:
        return _json({"error": "The page has no such route."}, HTTPStatus.NOT_FOUND)
    question = _Question(request.query_params)
    abandoned = threading.Event()

    def respond() -> Response:
        try:
            opened = graph()
            with stopping.when(abandoned):
                return _json(answer(opened, question))
        except LorepathError as error:
            return _json({"error": str(error)}, _status(error))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_notice_leaving, request, abandoned)
        response = await anyio.to_thread.run_sync(respond)
        tasks.cancel_scope.cancel()
    return response


async def _notice_leaving(request: Request, left: threading.Event) -> None:
    """The page drops a request when it asks a newer one, and the work on it should stop too."""
    try:
        while (await request.receive())["type"] != "http.disconnect":
            pass
    finally:
        left.set()


def _status(error: LorepathError) -> int:
    if isinstance(error, NotFoundError):
        return HTTPStatus.NOT_FOUND
    if isinstance(error, ValidationError):
        return HTTPStatus.BAD_REQUEST
    return HTTPStatus.SERVICE_UNAVAILABLE


def _json(body: Json, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(body, separators=(",", ":")), status, media_type="application/json")


def _arrows(kind: str) -> Json:
    return {
        "out": vocabulary.pointing(kind, outgoing=True),
        "in": vocabulary.pointing(kind, outgoing=False),
    }


def _store(graph: Graph, _: _Question) -> Json:
    """With the rules for naming and drawing hops as tables, so that the page repeats none."""
    kinds = (*vocabulary.TANA_KINDS, *vocabulary.RELATIONSHIP_TYPES)
    return {
        "memory_types": sorted(vocabulary.MEMORY_TYPES),
        "categories": vocabulary.CATEGORIES,
        "tana_kinds": vocabulary.TANA_KINDS,
        "tana_links": sorted(vocabulary.TANA_LINKS),
        "two_way": sorted(vocabulary.TWO_WAY),
        "backward_kinds": {
            type: vocabulary.hop_kind(type, outgoing=False) for type in vocabulary.TANA_LINKS
        },
        "arrows": {kind: _arrows(kind) for kind in kinds},
        "usual_arrows": _arrows("any imported type"),
        "imported_types": graph.imported_types(),
        "max_depth": limits.PATH_DEPTH,
        "notes": graph.notes(),
    }


def _search(graph: Graph, asked: _Question) -> Json:
    return graph.search(
        asked.text("q"),
        search_tolerance=asked.text("match") or "normal",
        memory_types=asked.texts("type"),
        all_tags=asked.texts("tag"),
        min_importance=asked.number("importance", 0.0) or None,
        created_after=asked.text("after"),
        created_before=asked.text("before"),
        **asked.page(),
    ).to_dict()


def _memory(graph: Graph, asked: _Question) -> Json:
    return graph.get(asked.required("id")).to_dict()


def _glance(graph: Graph, asked: _Question) -> Json:
    return {"results": [memory.to_dict() for memory in graph.glance(asked.texts("id"))]}


def _related(graph: Graph, asked: _Question) -> Json:
    page = graph.related(
        asked.required("id"), relationship_types=asked.texts("via"), max_depth=1, **asked.page()
    )
    return page.to_dict()


def _history(graph: Graph, asked: _Question) -> Json:
    return graph.history(asked.required("id"), **asked.page()).to_dict()


@respelling(PATH_SPELLING)
def _path(graph: Graph, asked: _Question) -> Json:
    return graph.path(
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
    ).to_dict()


def _cycles(graph: Graph, asked: _Question) -> Json:
    every = asked.text("all") == "1"
    return graph.detect_cycles(types=asked.texts("type"), all=every, **asked.page()).to_dict()


_ANSWERS: dict[str, Callable[[Graph, _Question], Json]] = {
    "store": _store,
    "search": _search,
    "memory": _memory,
    "glance": _glance,
    "related": _related,
    "history": _history,
    "path": _path,
    "cycles": _cycles,
}
