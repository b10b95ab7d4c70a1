"""Identifies an MCP client: its reply format, author name and project."""

from typing import Any, NamedTuple

from mcp import types
from mcp.server.context import ServerRequestContext

from lorepath import settings
from lorepath.base import validate
from lorepath.domain import authors
from lorepath.server import access
from lorepath.server.mcp import sessions

# Name prefixes of the clients that show their model `structuredContent` in place of the text. VS
# Code gives the name of its build.
_DROPPING_TEXT = ("claude-code", "visual studio code", "code - oss", "opencode", "codex")


class Client(NamedTuple):
    # Whether to send no `structuredContent`, and list no output schemas.
    text_only: bool
    # The project in the request's URL, which overrides the server's.
    project: str | None
    author: str


def of(context: ServerRequestContext[Any], replies: str) -> Client:
    """Identify a request's client. An HTTP request's URL overrides the `replies` setting."""
    name = _name(context)
    project = token_name = None
    if context.request is not None:
        address = context.request.query_params
        replies = validate.choice(address.get("replies") or replies, "replies", settings.REPLIES)
        project = address.get("project")
        token_name = context.request.scope.get(access.SCOPE_KEY)
    drops_text = name.lower().startswith(_DROPPING_TEXT)
    text_only = drops_text if replies == "auto" else replies == "text"
    return Client(text_only, project, author=token_name or authors.of_process(name))


def _name(context: ServerRequestContext[Any]) -> str:
    """Return the client's name, from the request's metadata or else from `initialize`."""
    meta: Any = context.meta or {}
    if isinstance(info := meta.get(types.CLIENT_INFO_META_KEY), dict):
        return str(info.get("name", ""))
    if greeting := context.session.client_params:
        return greeting.client_info.name
    if context.request is not None:
        return sessions.client_name(context.request.headers)
    return ""
