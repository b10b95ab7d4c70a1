"""The web page's routes: its static files and its JSON API."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from lorepath.server.access import Access
from lorepath.server.service import Service
from lorepath.server.web import api

__all__ = ["Access", "routes"]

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
# Routes accept every method and reject wrong ones themselves, so that a 405 has our headers.
_METHODS = (*_READING, "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def routes(service: Service, access: Access) -> list[BaseRoute]:
    """Return the routes for the API, and for the static files, which need no key."""
    return [
        _route("/", serve_file),
        _route("/static/{name:path}", serve_file),
        _route("/api/do/{name}", partial(api.write, service, access), ("POST",)),
        _route("/api/{name:path}", partial(api.read, service, access)),
    ]


def _route(
    path: str, serve: Callable[[Request], Awaitable[Response]], allowed: tuple[str, ...] = _READING
) -> Route:
    async def endpoint(request: Request) -> Response:
        if request.method in allowed:
            response = await serve(request)
        else:
            methods = ", ".join(allowed)
            response = PlainTextResponse(f"Allowed methods: {methods}.", 405, {"Allow": methods})
        response.headers.update(_HEADERS)
        return response

    return Route(path, endpoint, methods=list(_METHODS))


_FOLDER = Path(__file__).with_name("static")
# Not `mimetypes`: on Windows it trusts the registry, which may map `.js` to text/plain.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


async def serve_file(request: Request) -> Response:
    file = _files().get(request.path_params.get("name", "index.html"))
    if file is None:
        return PlainTextResponse("The page has no such file.", 404)
    return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])


@cache
def _files() -> dict[str, Path]:
    served = [file for file in _FOLDER.rglob("*") if file.suffix in _MEDIA_TYPES]
    return {file.relative_to(_FOLDER).as_posix(): file for file in served}
