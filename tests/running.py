"""Lorepath as users run it: the command, a real MCP client, and the HTTP server."""

import json
import logging
import os
import re
import subprocess
import sys
import threading
from contextlib import chdir, closing, contextmanager
from functools import cache

import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner
from mcp import Client, StdioServerParameters, types

from lorepath import cli, settings
from lorepath.server.mcp.server import build
from lorepath.server.service import Offer, Service
from lorepath.stores.target import choose

LOREPATH = [sys.executable, "-m", "lorepath"]


def run(*arguments, status=0, input="", cwd=None, **variables):
    """Run a command in this process, which is quick. Threads must use `spawn` instead."""
    assert threading.current_thread() is threading.main_thread()
    words = list(map(str, arguments))
    with (
        pytest.MonkeyPatch.context() as patch,
        chdir(cwd or "."),
        CliRunner().isolation(input) as streams,
    ):
        for name, value in variables.items():
            patch.setenv(name, str(value))
        # With no handler, as in a process of its own, a warning goes to stderr.
        patch.setattr(logging.getLogger("lorepath"), "propagate", False)
        with pytest.raises(SystemExit) as ended:
            cli.run(words)
        sys.stdout.flush()
        sys.stderr.flush()
        *said, both = (stream.getvalue().decode().replace(os.linesep, "\n") for stream in streams)
    done = subprocess.CompletedProcess(words, ended.value.code or 0, *said)
    done.transcript = both
    assert done.returncode == status and "Traceback" not in done.stderr, done
    return done


def spawn(*arguments, status=0, input="", cwd=None, **variables):
    """Run a command as a process: for streams, signals, start-up, races and the hook."""
    done = subprocess.run(
        [*LOREPATH, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **variables},
        cwd=cwd,
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


@cache
def _validator(text):
    """Check each schema once, since that takes far longer than checking a reply."""
    schema = json.loads(text)
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


class Session:
    """The SDK's client, for tests that are not asynchronous. It holds replies to their schemas."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}

    def start(self, tool, /, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def reply(self, tool, /, **arguments):
        result = self.start(tool, **arguments).result()
        assert not result.is_error, result.content[0].text
        if schema := self.tools[tool].output_schema:
            _validator(json.dumps(schema)).validate(result.structured_content)
        else:
            assert result.structured_content is None
        return result.content[0].text, result.structured_content

    def text(self, tool, /, **arguments):
        return self.reply(tool, **arguments)[0]

    def data(self, tool, /, **arguments):
        return self.reply(tool, **arguments)[1]

    def error(self, tool, /, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error, result
        return result.content[0].text

    def store(self, title, content="text", **fields):
        return self.data(
            "store_memory", **{"type": "general", "title": title, "content": content} | fields
        )["id"]

    def link(self, a, type, b, **fields):
        return self.data(
            "create_relationship",
            from_memory_id=a,
            relationship_type=type,
            to_memory_id=b,
            **fields,
        )


@contextmanager
def connect(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Session(portal, client)


def stdio(*arguments, mode="auto", cwd=None, client="tests", list_roots=None, **variables):
    command = [*LOREPATH[1:], *map(str, arguments)]
    environment = {**os.environ, **variables}
    server = StdioServerParameters(command=LOREPATH[0], args=command, env=environment, cwd=cwd)
    return connect(server, mode=mode, client_info=named(client), list_roots_callback=list_roots)


@contextmanager
def in_process(db=None, *, profile="core", replies=None, client="tests", cwd=None, mode="auto"):
    """The MCP server inside this process, which is quick. `stdio` also tests how it is started."""
    project = str(cwd) if cwd else os.environ.get("LOREPATH_PROJECT", "global")
    with closing(Service(choose(db and str(db), None), project=project)) as service:
        server = build(service, Offer(profile, settings.replies(replies)))
        with connect(server, mode=mode, client_info=named(client)) as session:
            yield session


def named(client):
    return types.Implementation(name=client, version="1")


@contextmanager
def serving(*arguments, port=0, cwd=None, **variables):
    """The address of `serve --http` or `view`, on a free loopback port, with any key."""
    command = [*LOREPATH, *map(str, arguments), "--port", str(port)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, cwd=cwd, env={**os.environ, **variables}
    ) as server:
        try:
            yield next(
                found[0]
                for line in server.stderr
                if (found := re.search(r"http://[\d.:]+/(\?key=\S+)?", line))
            )
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
