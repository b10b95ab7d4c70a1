"""The shared server: its guards, and the protocol's own test tools on both transports."""

import http.client
import json
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from lorepath import limits
from lorepath.server import access
from lorepath.server.web.answers import ANSWERS
from tests import peers
from tests.running import LOREPATH, connect, run, serving, spawn

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(
        "serve", "--http", "--no-token", "--db", tmp_path_factory.mktemp("http") / "store.db"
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
        assert write_status(address, **{"Lorepath-Key": address.partition("=")[2]}) == 403


@pytest.mark.parametrize(
    ("options", "variables"), [([], {}), (["--read-only"], {}), ([], {"LOREPATH_TOKEN": "sesame"})]
)
def test_view_is_read_with_its_key_and_nothing_else(options, variables):
    run("add", "A title", "A text")
    with serving("view", "--no-browser", *options, **variables) as address:
        url, key = address.split("/?key=")
        for path in (f"/api/{name}" for name in ANSWERS):
            assert status(url, path) == status(url, path, Authorization="Bearer sesame") == 403
        for wrong in ("", "none", key[1:], "é"):
            assert status(url, "/api/search", **{"Lorepath-Key": wrong}) == 403
        assert status(url, "/api/search", **{"Lorepath-Key": key}) == status(url, "/") == 200


def test_a_write_that_is_too_deep_too_large_or_cut_short_is_refused():
    with serving("view", "--no-browser") as address:
        url, key = address.split("/?key=")
        keyed, place = {"Lorepath-Key": key}, urlsplit(url)
        with socket.create_connection((place.hostname, place.port)) as leaving:
            head = f"Host: localhost\r\nLorepath-Key: {key}\r\nContent-Length: 9"
            leaving.sendall(f"POST /api/do/delete HTTP/1.1\r\n{head}\r\n\r\n{{".encode())
        for depth in (*range(900, 1000, 5), 100_000):
            body = f'{{"ids": {"[" * depth}{"]" * depth}}}'
            assert status(url, "/api/do/delete", body, **keyed) == 400
        announced = {"Content-Length": str(limits.REQUEST_BYTES + 1)}
        assert status(url, "/api/do/delete", "{}", **keyed, **announced) == 413
        chunks = [b" " * limits.REQUEST_BYTES, b"{}"]
        assert status(url, "/api/do/delete", iter(chunks), **keyed) == 413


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


def test_with_no_token_set_one_is_made_and_outlasts_a_restart():
    assert str(access.token_file()) in run("--show-config").stdout
    assert not access.token_file().exists()
    command = [*LOREPATH, "serve", "--http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            *_, advice = (server.stderr.readline() for _ in range(3))
        finally:
            server.terminate()
    token = {"Authorization": f"Bearer {access.token_file().read_text()}"}
    assert os.name == "nt" or token["Authorization"] in advice
    with serving("serve", "--http") as url:
        for path, body in (("/mcp", PING), ("/api/search", None)):
            assert status(url, path, body) == status(url, path, body, Authorization="Bearer") == 401
            assert status(url, path, body, **token) == 200
        assert write_status(url, **token, **{"Lorepath-Key": "none"}) == 404
    with serving("serve", "--http", LOREPATH_TOKEN="sesame") as url:
        assert status(url, "/mcp", PING, **token) == 401


@posix
def test_the_token_is_kept_out_of_a_log_that_others_can_read(tmp_path):
    os.mkfifo(log := tmp_path / "log")
    log.chmod(0o644)
    command = [*LOREPATH, "serve", "--http", "--port", "0"]
    with subprocess.Popen(["sh", "-c", 'exec "$@" 2>"$0"', log, *command]) as server:
        try:
            with log.open() as lines:
                told = "".join(lines.readline() for _ in range(3))
        finally:
            server.terminate()
    assert "Bearer $(cat " in told and access.saved_token() not in told


def test_servers_that_start_together_agree_on_the_token(monkeypatch):
    both_found_none, new_secret = threading.Barrier(2), access.new_secret
    one_has_read = threading.Event()

    def secret_in_turn():
        if both_found_none.wait():
            one_has_read.wait()
        return new_secret()

    def start(_):
        try:
            return access.saved_token()
        finally:
            one_has_read.set()

    monkeypatch.setattr(access, "new_secret", secret_in_turn)
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(start, range(2))) == {access.token_file().read_text()}
    assert os.listdir(access.token_file().parent) == ["http-token"]


@pytest.mark.parametrize("content", [b"", b"\n", b"abc123", b"\xff" * 64])
def test_a_damaged_token_stops_the_server(content):
    access.saved_token()
    access.token_file().write_bytes(content)
    assert "is damaged. Delete it" in spawn("serve", "--http", "--port", 0, status=1).stderr


@posix
def test_the_token_must_stay_private():
    access.saved_token()
    assert access.token_file().stat().st_mode & 0o777 == 0o600
    access.token_file().chmod(0o644)
    assert "Other users" in spawn("serve", "--http", "--port", 0, status=1).stderr


def test_no_token_is_only_for_http_on_loopback_with_no_token_set():
    tokenless = ("serve", "--http", "--no-token", "--port", 0)
    assert "without a token" in spawn(*tokenless, "--host", "0.0.0.0", status=1).stderr
    assert "LOREPATH_TOKEN" in spawn(*tokenless, status=2, LOREPATH_TOKEN="sesame").stderr
    assert "require --http" in run("serve", "--no-token", status=2).stderr
    assert not access.token_file().exists()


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

    assert len(ask("tools/list")["tools"]) == 18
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
