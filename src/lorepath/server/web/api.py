"""Handles the web page's API requests. A read is cancelled if the page disconnects."""

import json
import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from lorepath import limits
from lorepath.base import cancellation
from lorepath.base.messages import respelling
from lorepath.base.text import masked_json
from lorepath.errors import ConflictError, CycleError, LorepathError, NotFoundError, ValidationError
from lorepath.server.access import Access, author
from lorepath.server.service import Service
from lorepath.server.web.actions import ACTIONS, Unconfirmed
from lorepath.server.web.answers import ANSWERS, LABELS, Json, Question, Unmasked

_NO_ROUTE = {"error": "The page has no such route."}
_NO_KEY = {
    "error": "Open the whole address that `lorepath view` printed. Its key is new for each run."
}
_READ_ONLY = {
    "error": "This page is read-only. To write, open the address that `lorepath view` prints."
}
_TOO_LARGE = {"error": f"The request is too large; the limit is {limits.REQUEST_BYTES:,} bytes."}


class _Arguments(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise ValidationError(f"{name} is missing from the request.")


async def read(service: Service, access: Access, request: Request) -> Response:
    if not access.may_read(request):
        return _json(_NO_KEY, HTTPStatus.FORBIDDEN)
    answer = ANSWERS.get(request.path_params["name"])
    if answer is None:
        return _json(_NO_ROUTE, HTTPStatus.NOT_FOUND)
    question = Question(request.query_params, may_write=access.may_write(request))
    abandoned = threading.Event()

    def ask() -> Json:
        graph = service.graph(author=author(request))
        with cancellation.when(abandoned), respelling(LABELS):
            return answer(graph, question)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_notice_leaving, request, abandoned)
        response = await anyio.to_thread.run_sync(_respond, ask)
        tasks.cancel_scope.cancel()
    return response


async def write(service: Service, access: Access, request: Request) -> Response:
    if not access.may_write(request):
        return _json(_READ_ONLY if access.may_read(request) else _NO_KEY, HTTPStatus.FORBIDDEN)
    action = ACTIONS.get(request.path_params["name"])
    if action is None:
        return _json(_NO_ROUTE, HTTPStatus.NOT_FOUND)
    try:
        body = await _body(request)
        if body is None:
            return _json(_TOO_LARGE, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        given = _Arguments(**json.loads(body))
    except RecursionError:
        return _json({"error": "The request is nested too deeply."}, HTTPStatus.BAD_REQUEST)
    except (ValueError, TypeError, ClientDisconnect):
        return _json({"error": "The request must be a JSON object."}, HTTPStatus.BAD_REQUEST)

    def act() -> Json:
        return action(service.graph(author=author(request)), given)._asdict()

    return await anyio.to_thread.run_sync(_respond, act)


def _respond(run: Callable[[], Json]) -> Response:
    try:
        return _json(run())
    except CycleError as error:
        return _json({"error": str(error), "cycle": error.cycle}, HTTPStatus.BAD_REQUEST)
    except Unconfirmed as error:
        return _json({"error": str(error), "is_warning": True}, HTTPStatus.BAD_REQUEST)
    except LorepathError as error:
        return _json({"error": str(error)}, _status(error))


async def _body(request: Request) -> bytearray | None:
    """Read a request's body. Return None as soon as it is known to exceed the limit."""
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            return None
    return body


async def _notice_leaving(request: Request, left: threading.Event) -> None:
    """Set `left` when the client disconnects, as the page does when it sends a newer request."""
    try:
        while (await request.receive())["type"] != "http.disconnect":
            pass
    finally:
        left.set()


def _status(error: LorepathError) -> int:
    if isinstance(error, NotFoundError):
        return HTTPStatus.NOT_FOUND
    if isinstance(error, ConflictError):
        return HTTPStatus.CONFLICT
    if isinstance(error, ValidationError):
        return HTTPStatus.BAD_REQUEST
    return HTTPStatus.SERVICE_UNAVAILABLE


def _json(body: Json, status: int = HTTPStatus.OK) -> Response:
    shown = body if isinstance(body, Unmasked) else masked_json(body)
    return Response(json.dumps(shown, separators=(",", ":")), status, media_type="application/json")
