"""Session ids that distinguish HTTP clients, although the server is stateless.

Before the 2026 protocol, a client cancels a call by a second request that names only the call's id,
and every client counts its ids from 0 or 1. So `initialize` gives each client a session id, which
the client sends back and the server need not remember. The id includes the client's name, which
such a client sends only with `initialize`.
"""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SESSION_HEADER = "mcp-session-id"
# An `initialize` or a cancellation is shorter than this, and longer requests are not parsed here.
_SHORT_BYTES = 16_000
_NAME_CHARACTERS = 100

# The cancel events of running calls, by session and request id. Clients that send no session id
# can't be told apart, hence the lists.
_under_way: dict[tuple[str, str], list[threading.Event]] = defaultdict(list)


@contextmanager
def cancellable(headers: Headers, request_id: object, cancel: threading.Event) -> Iterator[None]:
    """Set `cancel` if the client cancels this request while the block runs."""
    key = _key(headers, request_id)
    _under_way[key].append(cancel)
    try:
        yield
    finally:
        _under_way[key].remove(cancel)
        if not _under_way[key]:
            del _under_way[key]


def client_name(headers: Headers) -> str:
    _random, _, name = headers.get(_SESSION_HEADER, "").partition(".")
    return unquote(name)


def _session_id(greeting: dict[str, Any]) -> str:
    name = ""
    match greeting:
        case {"params": {"clientInfo": {"name": str(given)}}}:
            name = quote(given[:_NAME_CHARACTERS], safe="", errors="replace")
    return f"{secrets.token_hex(16)}.{name}"


class Sessions:
    """Middleware that issues session ids, and forwards cancellations to running calls."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        session_id = None

        async def receive_and_look() -> Message:
            nonlocal session_id
            part = await receive()
            body.extend(part.get("body", b"")[: _SHORT_BYTES - len(body)])
            if part["type"] == "http.request" and not part.get("more_body"):
                request = _parsed(body)
                if request.get("method") == "initialize":
                    session_id = _session_id(request)
                if request.get("method") == "notifications/cancelled":
                    _cancel(Headers(scope=scope), request.get("params"))
            return part

        async def send_with_session(part: Message) -> None:
            if session_id and part["type"] == "http.response.start":
                MutableHeaders(scope=part)[_SESSION_HEADER] = session_id
            await send(part)

        await self._app(scope, receive_and_look, send_with_session)


def _parsed(body: bytearray) -> dict[str, Any]:
    """Parse a short JSON object, or return {}. The SDK reports malformed requests."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return request if isinstance(request, dict) else {}


def _cancel(headers: Headers, params: object) -> None:
    if not isinstance(params, dict):
        return
    calls = _under_way.get(_key(headers, params.get("requestId")), [])
    if len(calls) == 1:
        calls[0].set()


def _key(headers: Headers, request_id: object) -> tuple[str, str]:
    return headers.get(_SESSION_HEADER, ""), str(request_id)
