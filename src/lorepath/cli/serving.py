"""The commands that run until they are stopped, and the tour."""

import os
import signal
from contextlib import closing

import click

from lorepath import settings
from lorepath.cli import options
from lorepath.cli.console import tell
from lorepath.cli.options import chosen, command
from lorepath.errors import ValidationError

_PORT = click.IntRange(0, 65_535)
_SERVE_PORT, _VIEW_PORT = 8765, 8766


@command("lorepath serve --profile extended", "lorepath serve --http --port 8765 --read-only")
@click.option("--http", "over_http", is_flag=True, help="Serve streamable HTTP at /mcp and the page at /, not stdio.")
@click.option("--host", help="Default 127.0.0.1. Any other than loopback needs LOREPATH_TOKEN.")
@click.option("--port", type=_PORT, help=f"Default {_SERVE_PORT}; 0 takes a free one.")
@options.server
def serve(over_http: bool, host: str | None, port: int | None) -> None:
    """Run the MCP server, on stdio or HTTP."""
    from lorepath.service import Service, log, start_logging

    if not over_http and (host is not None or port is not None):
        raise click.UsageError("--host and --port go with --http.")
    start_logging(settings.log_level(chosen("log_level")))
    profile = settings.profile(chosen("profile"))
    with closing(Service(options.target(), read_only=bool(chosen("read_only")))) as service:
        if over_http:
            from lorepath import http

            listener = http.listen(host or "127.0.0.1", _SERVE_PORT if port is None else port)
            tell(f"Serving MCP at {http.url(listener)}mcp and the page at {http.url(listener)}")
            service.start()
            http.serve(service, listener, profile)
        else:
            from lorepath.mcp.server import serve_stdio

            # A thread that waits for input can't be stopped, and the store is safe against any sudden end.
            signal.signal(signal.SIGINT, lambda *_: os._exit(130))
            log.info("Serving the %s tools on stdio, for %s", profile, service.target)
            service.start()
            serve_stdio(service, profile)


@command("lorepath view", "lorepath view --port 9000 --no-browser")
@click.option("--port", type=_PORT, help=f"Default {_VIEW_PORT}, or a free one if that is taken.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.db
def view(port: int | None, no_browser: bool) -> None:
    """Open a read-only web page on the graph."""
    import threading
    import webbrowser

    from lorepath import http
    from lorepath.service import Service, start_logging

    start_logging(settings.log_level(chosen("log_level")))
    with closing(Service(options.target(), read_only=bool(chosen("read_only")))) as service:
        service.graph()
        try:
            listener = http.listen("127.0.0.1", _VIEW_PORT if port is None else port)
        except ValidationError:
            if port is not None:
                raise
            listener = http.listen("127.0.0.1", 0)
        tell(f"Lorepath is at {http.url(listener)} (Ctrl-C stops it)")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[http.url(listener)], daemon=True).start()
        service.start()
        http.serve(service, listener, None)


@command("lorepath demo")
@options.db
def demo() -> None:
    """Take a short tour, on a temporary store.

    Your own store is not touched, whatever --db says.
    """
    from lorepath.cli.tour import tour

    tour()
