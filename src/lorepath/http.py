"""Serving over HTTP: the page at `/`, MCP at `/mcp`, and the guards in front of both."""

import base64
import binascii
import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lorepath import limits, web
from lorepath.errors import ValidationError
from lorepath.service import Service
from lorepath.settings import variable


class Guard:
    """Refuses requests that a web page on another site could have caused, and those without the token."""

    def __init__(self, app: ASGIApp, *, local: bool, token: str | None) -> None:
        self._app, self._local, self._token = app, local, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # Off loopback, clients may know this machine by any name, and it is the token that keeps others out.
        if self._local and not _is_loopback(_hostname(f"//{host}")):
            return PlainTextResponse("The Host header must name this machine: localhost or 127.0.0.1.", 421)
        own_origin = origin in (None, f"http://{host}", f"https://{host}")
        if not own_origin and not (self._local and _is_loopback(_hostname(origin or ""))):
            return PlainTextResponse("Requests from another site's Origin are refused.", 403)
        if self._token and not hmac.compare_digest(_offered(headers.get("authorization", "")), self._token.encode()):
            # A browser can't be told to send a bearer token, but it will ask its user for a password.
            challenge = "Bearer" if path.startswith("/mcp") else 'Basic realm="Lorepath", charset="UTF-8"'
            advice = "Send LOREPATH_TOKEN as `Authorization: Bearer <token>`, or in a browser as the password."
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": challenge})
        return None


def listen(host: str, port: int) -> socket.socket:
    if not _is_loopback(host) and not variable("LOREPATH_TOKEN"):
        raise ValidationError(
            f"Refusing to serve on {host}: anyone who can reach it could read and change the memories. "
            "Set LOREPATH_TOKEN to a long secret that clients send as a bearer token, or serve on 127.0.0.1."
        )
    address = "127.0.0.1" if host == "localhost" else host.strip("[]")
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ValidationError(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(service: Service, listener: socket.socket, profile: str | None) -> None:
    """Serve until stopped: the page, and with a `profile` those MCP tools too."""
    app = Starlette() if profile is None else _mcp_app(service, profile)
    app.router.routes.extend(web.routes(service.graph))
    guarded = Guard(app, local=_is_loopback(listener.getsockname()[0]), token=variable("LOREPATH_TOKEN"))
    config = uvicorn.Config(guarded, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _mcp_app(service: Service, profile: str) -> Starlette:
    from mcp.server.transport_security import TransportSecuritySettings

    from lorepath.mcp.server import build

    # No tool keeps anything between calls, so without sessions a client outlives a restart of the server.
    return build(service, profile).streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=limits.REQUEST_BYTES,
        # `Guard` does this for every route, not just this one.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )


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


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except binascii.Error:
            return b""
    return value.strip() if scheme.lower() == b"bearer" else b""
