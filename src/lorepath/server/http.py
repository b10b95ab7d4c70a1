"""The HTTP server: the web page at `/`, MCP at `/mcp`, and the access checks for both."""

import base64
import binascii
import ipaddress
import socket
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lorepath import limits
from lorepath.errors import ValidationError
from lorepath.server import web
from lorepath.server.access import SCOPE_KEY, Token, matching_token
from lorepath.server.service import Offer, Service


class Guard:
    """Middleware that rejects cross-site requests, and requests without a required token."""

    def __init__(self, app: ASGIApp, *, local: bool, tokens: Sequence[Token]) -> None:
        self._app = app
        self._local = local
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            token = matching_token(self._tokens, _offered_secret(headers.get("authorization", "")))
            refusal = self._refusal(headers, scope["path"], token)
            scope[SCOPE_KEY] = token and token.name
        respond = refusal or self._app
        await respond(scope, receive, send)

    def _refusal(self, headers: Headers, path: str, token: Token | None) -> Response | None:
        host = headers.get("host", "")
        # Check Host only on loopback. Elsewhere any host name is valid, and a token is required.
        if self._local and not _is_loopback(_hostname(f"//{host}")):
            advice = "The Host header must name this machine: localhost or 127.0.0.1."
            return PlainTextResponse(advice, HTTPStatus.MISDIRECTED_REQUEST)
        if not self._allows_origin(headers.get("origin"), host):
            advice = "Requests from another site's Origin are refused."
            return PlainTextResponse(advice, HTTPStatus.FORBIDDEN)
        if self._tokens and token is None:
            return _demand_for_token(path)
        return None

    def _allows_origin(self, origin: str | None, host: str) -> bool:
        if origin is None or origin in (f"http://{host}", f"https://{host}"):
            return True
        return self._local and _is_loopback(_hostname(origin))


def listen(host: str, port: int, tokens: Sequence[Token] = ()) -> socket.socket:
    if not tokens and not _is_loopback(host):
        raise ValidationError(
            f"Refusing to serve on {host} without a token: anyone who can reach it could read and "
            "change the memories. Leave out --no-token, or serve on 127.0.0.1."
        )
    address = "127.0.0.1" if host == "localhost" else host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise ValidationError(
            f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if listener.family == socket.AF_INET6:
        host = f"[{host}]"
    return f"http://{host}:{port}/"


def serve(
    service: Service,
    listener: socket.socket,
    offer: Offer | None,
    *,
    tokens: Sequence[Token] = (),
    key: str | None = None,
) -> None:
    """Serve the web page until stopped, and also the MCP tools if `offer` is given.

    Every route requires one of `tokens`, and the page's API requires `key`. With neither, anyone
    on this machine can call the tools, and the page is read-only.
    """
    app = Starlette() if offer is None else _mcp_app(service, offer)
    access = web.Access(key, writable=bool(key or tokens) and not service.read_only)
    app.router.routes.extend(web.routes(service, access))
    host, *_ = listener.getsockname()
    guarded = Guard(app, local=_is_loopback(host), tokens=tokens)
    config = uvicorn.Config(
        guarded,
        log_config=None,
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=2,
        # Must exceed clients' idle timeouts, or a call could be sent on a closing connection.
        timeout_keep_alive=120,
    )
    uvicorn.Server(config).run([listener])


def _mcp_app(service: Service, offer: Offer) -> Starlette:
    from mcp.server.transport_security import TransportSecuritySettings

    from lorepath.server.mcp.server import build
    from lorepath.server.mcp.sessions import Sessions

    app = build(service, offer).streamable_http_app(
        # Tools keep no state between calls, so clients keep working across a server restart.
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=limits.REQUEST_BYTES,
        # `Guard` already checks Host and Origin, for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app.add_middleware(Sessions)
    return app


def _demand_for_token(path: str) -> Response:
    # A browser can't be told to send a bearer token, but it will ask its user for a password.
    challenge = "Bearer" if path.startswith("/mcp") else 'Basic realm="Lorepath", charset="UTF-8"'
    advice = (
        "Send the server's token as `Authorization: Bearer <token>`, or in a browser as the "
        "password. It is LOREPATH_TOKEN, or else the file http-token in Lorepath's data folder."
    )
    return PlainTextResponse(advice, HTTPStatus.UNAUTHORIZED, {"WWW-Authenticate": challenge})


def _hostname(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _offered_secret(authorization: str) -> bytes:
    """Return the bearer token or the basic-auth password, or b"" for any other header."""
    scheme, _, credentials = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    if scheme.lower() != b"basic":
        return b""
    try:
        _user, _, password = base64.b64decode(credentials).partition(b":")
    except binascii.Error:
        return b""
    return password
