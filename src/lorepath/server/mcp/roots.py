"""Asks a stdio client for its workspace roots, which name its project."""

import os
import re
import time
from typing import Any
from urllib.parse import quote

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from lorepath.base.canonical import is_absolute
from lorepath.repository import git, naming
from lorepath.server.service import log

_SECONDS_TO_ANSWER = 3
# The key of our input request, and the state that marks a call as a retry.
_KEY = "roots"
_SLASH_BEFORE_DRIVE = re.compile(r"^[/\\](?=[A-Za-z]:[/\\])")


class Roots:
    """One client's roots.

    From protocol 2026-07-28 on, the server answers a call with an input request, and the client
    retries the call with its roots. That protocol has no change notification, so every call asks.
    In older protocols the server sends `roots/list`, and caches the answer until a notification.
    """

    def __init__(self) -> None:
        self._listed: list[types.Root] | None = None
        self._listing = anyio.Lock()
        self._first_asked: float | None = None
        self._has_retried = False

    def question(
        self, context: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> types.InputRequiredResult | None:
        """Return the result that asks for roots, unless the call is a retry or needs none."""
        if not (_has_roots(context) and _asks_by_result(context)):
            return None
        if params.request_state is not None or params.input_responses is not None:
            self._has_retried = True
            return None
        if self._first_asked is None:
            self._first_asked = time.monotonic()
        elif not self._has_retried and time.monotonic() > self._first_asked + _SECONDS_TO_ANSWER:
            # A client that fails to list its roots drops the call, and would drop every other.
            log.warning("The client did not list its roots, so they name no project.")
            return None
        asked: types.InputRequests = {_KEY: types.ListRootsRequest()}
        return types.InputRequiredResult(input_requests=asked, request_state=_KEY)

    async def project(
        self, context: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> str | None:
        """Return the server's working directory if it is a root, or else the first root."""
        if _asks_by_result(context):
            answer = (params.input_responses or {}).get(_KEY)
            return _chosen(answer.roots) if isinstance(answer, types.ListRootsResult) else None
        async with self._listing:
            if self._listed is None:
                self._listed = await _request(context)
            return _chosen(self._listed)

    async def forget(self, context: ServerRequestContext[Any], params: object) -> None:
        self._listed = None


def repair(message: types.JSONRPCMessage) -> None:
    """Make a message's roots valid, since the SDK refuses all for one that is no `file:` URL.

    A bare path becomes such a URL, and any other root is dropped. Mutates `message`.
    """
    match message:
        case (
            types.JSONRPCResponse(result={"roots": list(roots)})
            | types.JSONRPCRequest(params={"inputResponses": {"roots": {"roots": list(roots)}}})
        ):
            roots[:] = [{"uri": url} for root in roots if (url := _file_url(root))]


def _file_url(root: object) -> str | None:
    match root:
        case {"uri": str(url)} if url.startswith("file:"):
            return url
        case {"uri": str(path)} if is_absolute(path):
            with_slashes = path.replace("\\", "/").removeprefix("/")
            return f"file:///{quote(with_slashes, errors='replace')}"
    return None


def _has_roots(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


def _asks_by_result(context: ServerRequestContext[Any]) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


async def _request(context: ServerRequestContext[Any]) -> list[types.Root]:
    if not _has_roots(context):
        return []
    try:
        with anyio.fail_after(_SECONDS_TO_ANSWER):
            request = types.ListRootsRequest()
            return (await context.session.send_request(request, types.ListRootsResult)).roots
    except (MCPError, ValueError, TimeoutError) as error:
        log.warning("The client did not list its roots (%r), so they name no project.", error)
        return []


def _chosen(roots: list[types.Root]) -> str | None:
    folders = list(filter(None, map(_folder, roots)))
    return min(folders, key=lambda folder: not _is_working_directory(folder), default=None)


def _folder(root: types.Root) -> str | None:
    # VS Code's `file:///c%3A/shop` decodes to a path with a slash before its drive.
    return naming.workspace(_SLASH_BEFORE_DRIVE.sub("", git.folder_named(str(root.uri))))


def _is_working_directory(folder: str) -> bool:
    try:
        return os.path.samefile(folder, ".")
    except (OSError, ValueError):
        return False
