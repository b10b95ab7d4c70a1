"""The commands `serve`, `view` and `demo`."""

import gc
from contextlib import closing
from typing import TYPE_CHECKING

import click

from lorepath import settings
from lorepath.cli import options, signals
from lorepath.cli.console import tell
from lorepath.cli.options import chosen, command
from lorepath.errors import ValidationError
from lorepath.repository import naming

if TYPE_CHECKING:
    import socket

    from lorepath.server.service import Offer, Service

_LOOPBACK = "127.0.0.1"
_PORT = click.IntRange(0, 65_535)
_SERVE_PORT = 8765
_VIEW_PORT = 8766
_ANY_FREE_PORT = 0


@command("lorepath serve --profile extended", "lorepath serve --http --port 8765 --read-only")
@click.option(
    "--http",
    "over_http",
    is_flag=True,
    help="Serve streamable HTTP at /mcp and the page at /, not stdio.",
)
@click.option("--host", help="Default 127.0.0.1. Any other than loopback needs LOREPATH_TOKEN.")
@click.option("--port", type=_PORT, help=f"Default {_SERVE_PORT}; 0 takes a free one.")
@options.server
def serve(over_http: bool, host: str | None, port: int | None) -> None:
    """Run the MCP server, on stdio or HTTP."""
    if not over_http and (host is not None or port is not None):
        raise click.UsageError("--host and --port require --http.")
    from lorepath.server.service import Offer

    # An HTTP server's working directory says nothing about its clients' projects.
    project = chosen("current_project")
    asks_for_roots = not over_http and not naming.stated(project)
    if not over_http:
        project = naming.from_environment(project, for_server=True)
    profile, replies = settings.profile(chosen("profile")), settings.replies(chosen("replies"))
    offer = Offer(profile, replies, asks_for_roots)
    with closing(_service(project)) as service:
        if over_http:
            _serve_http(service, offer, host or _LOOPBACK, _SERVE_PORT if port is None else port)
        else:
            _serve_stdio(service, offer)


def _service(project: str | None = None) -> "Service":
    from lorepath.server.service import Service, start_logging

    start_logging(settings.log_level(chosen("log_level")))
    service = Service(options.target(), read_only=options.is_read_only(), project=project)
    signals.close_on_any_ending(service.close)
    return service


def _serve_http(service: "Service", offer: "Offer", host: str, port: int) -> None:
    from lorepath.server import http

    listener = http.listen(host, port)
    tell(f"Serving MCP at {http.url(listener)}mcp and the page at {http.url(listener)}")
    service.start()
    http.serve(service, listener, offer)


def _serve_stdio(service: "Service", offer: "Offer") -> None:
    from lorepath.server.service import log

    # Importing the MCP SDK dominates start-up and creates no garbage, so pause the GC.
    gc.disable()
    from lorepath.server.mcp import stdio

    gc.freeze()
    gc.enable()
    log.info("Serving the %s tools on stdio, for %s", offer.profile, service.target)
    service.start()
    stdio.serve(service, offer)


@command("lorepath view", "lorepath view --port 9000 --no-browser")
@click.option("--port", type=_PORT, help=f"Default {_VIEW_PORT}, or a free one if that is taken.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.db
@options.project
@options.read_only
def view(port: int | None, no_browser: bool) -> None:
    """Open a web page to read, edit and review the memories.

    The printed URL has an access key, which is new for each run. Without it the page is read-only.
    """
    import secrets
    import threading
    import webbrowser

    from lorepath.server import http

    with closing(_service(options.current_project())) as service:
        # Open the store first, so that an error is reported before a browser starts.
        service.graph()
        listener = _view_listener(port)
        key = None if service.read_only else secrets.token_urlsafe()
        address = http.url(listener) + (f"?key={key}" if key else "")
        tell(f"Lorepath is at {address} (Ctrl-C stops it)")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        service.start()
        http.serve(service, listener, offer=None, key=key)


def _view_listener(port: int | None) -> "socket.socket":
    from lorepath.server import http

    if port is not None:
        return http.listen(_LOOPBACK, port)
    try:
        return http.listen(_LOOPBACK, _VIEW_PORT)
    except ValidationError:
        return http.listen(_LOOPBACK, _ANY_FREE_PORT)


@command("lorepath demo")
@options.db
def demo() -> None:
    """Take a short tour, on a temporary store.

    Your own store is not touched, whatever --db says.
    """
    from lorepath.cli.demo import tour

    tour()
