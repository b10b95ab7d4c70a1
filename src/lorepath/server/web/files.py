"""The page's own files. A request picks one from a list, and never names a path on disk."""

from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_FOLDER = Path(__file__).with_name("static")
# Not `mimetypes`: on Windows it trusts the registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


async def serve(request: Request) -> Response:
    file = _files().get(request.path_params.get("name", "index.html"))
    if file is None:
        return PlainTextResponse("The page has no such file.", 404)
    return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])


@cache
def _files() -> dict[str, Path]:
    served = [file for file in _FOLDER.rglob("*") if file.suffix in _MEDIA_TYPES]
    return {file.relative_to(_FOLDER).as_posix(): file for file in served}
