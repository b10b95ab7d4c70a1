"""Install, start and stop real graph servers for the tests.

Servers listen on loopback only. Their records, data and logs are in .engines/ in the checkout, or
in $LOREPATH_ENGINES_DIR. Their code is in ${XDG_CACHE_HOME:-~/.cache}/lorepath-engines.

Needs Linux and pip; for Neo4j, a JDK 17 and Maven; and micromamba where glibc is older than 2.38
or, for lite-python, Python is older than 3.12.
"""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .console import EngineError, say
from .falkordb import FalkorDB
from .lite import lite_python
from .neo4j import Neo4j
from .server import Server

CHECKOUT = Path(__file__).resolve().parents[2]
SERVERS: dict[str, type[Server]] = {"neo4j": Neo4j, "falkordb": FalkorDB}


def main() -> int:
    arguments = _parser().parse_args()
    try:
        _run(arguments.command, arguments.name)
    except EngineError as error:
        say(str(error))
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.set_defaults(name=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, count, summary in (
        ("up", "?", "start empty servers, or the one named, and print name=TARGET for each"),
        ("down", "?", "stop the servers, or the one named, and remove their data"),
        ("kill", None, "SIGKILL one server and keep its data"),
        ("start", None, "start one server again, on the same port with the same data"),
    ):
        commands.add_parser(command, help=summary).add_argument(
            "name", nargs=count, choices=SERVERS
        )
    commands.add_parser("lite-python", help="print the path of a Python that can run FalkorDBLite")
    return parser


def _run(command: str, name: str | None) -> None:
    if sys.platform != "linux":
        raise EngineError("this script needs Linux; elsewhere, start the servers in compose.yaml")
    state = Path(os.environ.get("LOREPATH_ENGINES_DIR") or CHECKOUT / ".engines").resolve()
    servers = [SERVERS[each](state) for each in ([name] if name else SERVERS)]
    match command:
        case "up":
            print(*_up(servers), sep="\n")
        case "down":
            for server in servers:
                server.remove()
        case "kill":
            servers[0].kill()
        case "start":
            print(f"{name}={servers[0].start()}")
        case "lite-python":
            print(lite_python())


def _up(servers: Sequence[Server]) -> list[str]:
    """Start all of the servers or leave none running. A failure keeps their logs."""
    for server in servers:
        server.install()
    lines = []
    with contextlib.ExitStack() as on_failure:
        for server in servers:
            server.create()
            on_failure.callback(server.kill)
            lines.append(f"{server.name}={server.start()}")
        on_failure.pop_all()
    return lines
