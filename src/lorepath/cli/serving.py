"""The commands `serve`, `view` and `demo`."""

import gc
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lorepath import settings
from lorepath.base import files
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
_STDERR = 2
_SNAP_BROWSERS = ("/snap/bin/firefox", "/snap/bin/chromium")


@command("lorepath serve --profile extended", "lorepath serve --http --port 8765 --read-only")
@click.option(
    "--http",
    "over_http",
    is_flag=True,
    help="Serve streamable HTTP at /mcp and the page at /, not stdio.",
)
@click.option("--host", help="The address to listen on. Default 127.0.0.1.")
@click.option("--port", type=_PORT, help=f"Default {_SERVE_PORT}; 0 takes a free one.")
@click.option(
    "--no-token", is_flag=True, help="Let every user of this machine connect. Loopback only."
)
@options.server
def serve(over_http: bool, host: str | None, port: int | None, no_token: bool) -> None:
    """Run the MCP server, on stdio or HTTP.

    HTTP clients need a token. Unless LOREPATH_TOKEN or LOREPATH_TOKENS is set, the server makes
    one, and keeps it in your data folder.
    """
    if not over_http and (host is not None or port is not None or no_token):
        raise click.UsageError("--host, --port and --no-token require --http.")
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
            port = _SERVE_PORT if port is None else port
            _serve_http(service, offer, host or _LOOPBACK, port, no_token=no_token)
        else:
            _serve_stdio(service, offer)


def _service(project: str | None = None) -> "Service":
    from lorepath.server.service import Service, start_logging

    # The store is opened later, and again if that fails. A wrong setting would fail every time.
    settings.Settings.from_environment()
    start_logging(settings.log_level(chosen("log_level")))
    service = Service(options.target(), read_only=options.is_read_only(), project=project)
    signals.close_on_signal(service.close)
    return service


def _serve_http(
    service: "Service", offer: "Offer", host: str, port: int, *, no_token: bool
) -> None:
    from lorepath.server import access, http

    tokens = access.tokens_from_environment()
    if tokens and no_token:
        raise click.UsageError("--no-token can't be used with LOREPATH_TOKEN or LOREPATH_TOKENS.")
    saved = None if tokens or no_token else access.saved_token()
    if saved:
        tokens = [access.Token(saved.encode())]
    listener = http.listen(host, port, tokens)
    tell(f"Serving MCP at {http.url(listener)}mcp and the page at {http.url(listener)}")
    if saved:
        _tell_how_to_connect(f"{http.url(listener)}mcp", saved, access.token_file())
    service.start()
    http.serve(service, listener, offer, tokens=tokens)


def _tell_how_to_connect(url: str, token: str, file: Path) -> None:
    import shlex

    # The token outlives this run, so keep it out of a log that other users can read.
    if os.fstat(_STDERR).st_mode & stat.S_IROTH:
        token = f"$(cat {shlex.quote(str(file))})"
    tell(f"Clients need the token in {file}. A browser asks for it as the password. To connect:")
    header = f"Authorization: Bearer {token}"
    tell(f'  claude mcp add --transport http lorepath {url} --header "{header}"')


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

    The printed URL has an access key, which is new for each run. The page needs it to read and
    to write.
    """
    from lorepath.server import access, http

    with closing(_service(options.current_project())) as service:
        # Open the store first, so that an error is reported before a browser starts.
        service.graph()
        listener = _view_listener(port)
        key = access.new_secret()
        address = f"{http.url(listener)}?key={key}"
        tell(f"Lorepath is at {address} (Ctrl-C stops it)")
        with nullcontext() if no_browser else _opened_in_browser(address):
            service.start()
            http.serve(service, listener, offer=None, key=key)


@contextmanager
def _opened_in_browser(address: str) -> Iterator[None]:
    import threading
    import webbrowser

    # macOS and Windows don't show the address to other users. A browser that is reached through
    # $BROWSER or from WSL may be on another system, where our files don't exist.
    is_direct = sys.platform in ("darwin", "win32") or settings.variable(
        "BROWSER", "WSL_DISTRO_NAME"
    )
    with nullcontext(address) if is_direct else _redirect_to(address) as link:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        yield


@contextmanager
def _redirect_to(address: str) -> Iterator[str]:
    """Yield the URL of a private file that redirects to `address`, to keep the key out of `ps`."""
    # A snap can read neither /tmp nor the hidden folders in the home folder.
    parent = Path.home() if any(map(os.path.exists, _SNAP_BROWSERS)) else None
    with files.temporary_folder("lorepath-view-", parent) as folder:
        page = Path(folder, "open.html")
        with files.private_text_file(page) as out:
            out.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        yield page.as_uri()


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
