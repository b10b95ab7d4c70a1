"""The folder that a client is working in, which it lists among its *roots*."""

import os
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from lorepath.repository import naming
from lorepath.server.service import log

_SECONDS_TO_ANSWER = 3


class Roots:
    """Asks the one client of a stdio server at its first call, and again after they change."""

    def __init__(self) -> None:
        self._folders: list[str] | None = None
        self._asking = anyio.Lock()

    async def project(self, context: ServerRequestContext[Any]) -> str | None:
        """The folder that the server was started in if that is a root, or else the first."""
        if self._folders is None:
            async with self._asking:
                if self._folders is None:
                    self._folders = await _ask(context)
        return next(iter(self._folders), None)

    async def forget(self, context: ServerRequestContext[Any], params: object) -> None:
        self._folders = None


async def _ask(context: ServerRequestContext[Any]) -> list[str]:
    greeting = context.session.client_params
    if greeting is None or greeting.capabilities.roots is None:
        return []
    try:
        with anyio.fail_after(_SECONDS_TO_ANSWER):
            request = types.ListRootsRequest()
            answer = await context.session.send_request(request, types.ListRootsResult)
    except (MCPError, ValueError, TimeoutError) as error:
        log.warning("The client did not list its roots (%r), so they name no project.", error)
        return []
    folders = filter(None, (naming.workspace(str(root.uri)) for root in answer.roots))
    return sorted(folders, key=lambda folder: os.path.realpath(folder) != os.path.realpath("."))
