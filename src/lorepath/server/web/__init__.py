"""The read-only web page: its files, and the JSON routes that it asks."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from lorepath.graph import Graph
from lorepath.server.web import api, files

__all__ = ["routes"]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_READING = ("GET", "HEAD")
# These methods are refused here, not by the router, so that the refusal has our headers.
_OTHER_METHODS = ("POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def routes(graph: Callable[[], Graph]) -> list[BaseRoute]:
    """The page and API routes. Each API call runs `graph` on a worker; it may raise our errors."""
    return [
        _route("/", files.serve),
        _route("/static/{name:path}", files.serve),
        _route("/api/{name:path}", partial(api.serve, graph)),
    ]


def _route(path: str, serve: Callable[[Request], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        if request.method in _READING:
            response = await serve(request)
        else:
            allowed = {"Allow": ", ".join(_READING)}
            response = PlainTextResponse("The page only reads.", 405, allowed)
        response.headers.update(_HEADERS)
        return response

    return Route(path, endpoint, methods=[*_READING, *_OTHER_METHODS])
