"""Running an API request of the web page, and cancelling it if the page disconnects."""

import json
import threading
from collections.abc import Callable
from http import HTTPStatus

import anyio
from starlette.requests import Request
from starlette.responses import Response

from lorepath.base import stopping
from lorepath.base.messages import respelling
from lorepath.errors import LorepathError, NotFoundError, ValidationError
from lorepath.graph import Graph
from lorepath.server.web.answers import ANSWERS, LABELS, Json
from lorepath.server.web.question import Question


async def serve(graph: Callable[[], Graph], request: Request) -> Response:
    answer = ANSWERS.get(request.path_params["name"])
    if answer is None:
        return _json({"error": "The page has no such route."}, HTTPStatus.NOT_FOUND)
    question = Question(request.query_params)
    abandoned = threading.Event()

    def respond() -> Response:
        try:
            opened = graph()
            with stopping.when(abandoned), respelling(LABELS):
                return _json(answer(opened, question))
        except LorepathError as error:
            return _json({"error": str(error)}, _status(error))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_notice_leaving, request, abandoned)
        response = await anyio.to_thread.run_sync(respond)
        tasks.cancel_scope.cancel()
    return response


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
    if isinstance(error, ValidationError):
        return HTTPStatus.BAD_REQUEST
    return HTTPStatus.SERVICE_UNAVAILABLE


def _json(body: Json, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(body, separators=(",", ":")), status, media_type="application/json")
