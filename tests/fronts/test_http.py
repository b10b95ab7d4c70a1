"""The shared server: its guards, and the protocol's own test tools on both transports."""

import http.client
import json
import os
import subprocess
from urllib.parse import urlsplit

import pytest

from tests import peers
from tests.running import LOREPATH, connect, serving, spawn

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(
        "serve", "--http", "--db", tmp_path_factory.mktemp("http") / "store.db"
    ) as address:
        yield address


def status(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection.request("POST" if body else "GET", path, body, usual | headers)
    with connection.getresponse() as response:
        return response.status


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_two_agents_share_one_store(url, mode):
    with connect(f"{url}mcp", mode=mode) as one, connect(f"{url}mcp", mode=mode) as other:
        assert other.data("get_memory", memory_id=one.store(mode))["title"] == mode


@pytest.mark.parametrize(("path", "body"), [("/mcp", PING), ("/", None), ("/api/search", None)])
def test_another_sites_host_or_origin_is_refused_on_every_route(url, path, body):
    assert status(url, path, body) == status(url, path, body, Origin=url.rstrip("/")) == 200
    assert status(url, path, body, Host="other.example") == 421
    assert (
        status(url, path, body, Origin="https://other.example")
        == status(url, path, body, Origin="null")
        == 403
    )


def test_a_request_past_the_limit_is_refused_unread(url):
    assert status(url, "/mcp", "{}", **{"Content-Length": str(9 * 1024**2)}) == 413


def test_with_a_token_every_route_wants_it(tmp_path):
    with serving("serve", "--http", "--db", tmp_path / "store.db", LOREPATH_TOKEN="sesame") as url:
        for path, body in (("/mcp", PING), ("/api/search", None)):
            assert (
                status(url, path, body)
                == status(url, path, body, Authorization="Bearer wrong")
                == 401
            )
            assert status(url, path, body, Authorization="Bearer sesame") == 200


def write_status(url, **headers):
    """The status of an attempt to delete a memory that is not there: 404 if it may write."""
    return status(url, "/api/do/delete", json.dumps({"ids": ["nothing"]}), **headers)


def test_only_the_page_that_has_this_runs_key_may_write(tmp_path):
    arguments = ("view", "--no-browser", "--db", tmp_path / "store.db")
    with serving(*arguments) as address:
        url, key = address.split("/?key=")
        keyed = {"Lorepath-Key": key}
        assert write_status(url, **keyed, Origin=url) == 404
        assert write_status(url) == write_status(url, **{"Lorepath-Key": key[1:]}) == 403
        for origin in ("http://127.0.0.1:1", "http://localhost", "https://example.com", "null"):
            assert write_status(url, **keyed, Origin=origin) == 403
        assert status(url, "/api/do/delete", **keyed) == 405
        for body in ("[]", "{", "{}", '{"ids": 5}', '{"ids": [null]}'):
            assert status(url, "/api/do/delete", body, **keyed) == 400
    with serving(*arguments) as address:
        assert write_status(address, **keyed) == 403
    with serving(*arguments, "--read-only") as address:
        assert "key" not in address and write_status(address, **keyed) == 403


def test_a_servers_page_writes_only_with_a_token_and_its_own_header(url, tmp_path):
    own, token = {"Lorepath-Key": "none"}, {"Authorization": "Bearer sesame"}
    assert write_status(url, **own) == 403
    arguments = ("serve", "--http", "--db", tmp_path / "store.db")
    with serving(*arguments, LOREPATH_TOKEN="sesame") as guarded:
        assert write_status(guarded, **own, **token) == 404
        assert (write_status(guarded, **own), write_status(guarded, **token)) == (401, 403)
        assert write_status(guarded, **own, **token, Origin="http://127.0.0.1:1") == 403
    with serving(*arguments, "--read-only", LOREPATH_TOKEN="sesame") as guarded:
        assert write_status(guarded, **own, **token) == 403


def test_without_a_token_only_loopback_is_bound(tmp_path):
    refusal = spawn("serve", "--http", "--host", "0.0.0.0", "--db", tmp_path / "store.db", status=1)
    assert "LOREPATH_TOKEN" in refusal.stderr


@pytest.mark.external
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_inspector_lists_and_calls_our_tools(url, transport):
    # The command line alone: the full package brings a web front whose packages are not pinned.
    package = "@modelcontextprotocol/inspector-cli@0.15.0"
    inspector = peers.node_program(package, "mcp-inspector-cli")
    executable = os.path.join(os.path.dirname(LOREPATH[0]), "lorepath")
    server = [f"{url}mcp", "--transport", "http"] if transport == "http" else [executable]

    def ask(*arguments):
        done = subprocess.run(
            [inspector, "--cli", *server, "--method", *arguments], capture_output=True, check=True
        )
        return json.loads(done.stdout)

    assert len(ask("tools/list")["tools"]) == 17
    fields = [
        "--tool-arg",
        "type=fix",
        "title=Inspected",
        "content=c",
        'tags=["a","b"]',
        "importance=0.7",
    ]
    assert ask("tools/call", "--tool-name", "store_memory", *fields)["structuredContent"][
        "tags"
    ] == ["a", "b"]
    ends = ["--tool-arg", "from=Inspected", "to=Inspected", "maxDepth=3"]
    assert (
        ask("tools/call", "--tool-name", "find_path", *ends)["structuredContent"][
            "shortestDistance"
        ]
        == 0
    )


@pytest.mark.external
@pytest.mark.parametrize(
    "scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]
)
def test_the_conformance_scenarios_for_a_tools_server_pass(url, tmp_path, scenario):
    suite = peers.node_program("@modelcontextprotocol/conformance@0.1.13", "conformance")
    command = [suite, "server", "--url", f"{url}mcp", "--scenario", scenario]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "0 failed" in done.stdout, done.stdout
