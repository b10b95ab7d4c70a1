"""FalkorDB as its makers host it: users with few rights, their own URLs, Sentinel and clusters."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import lorepath
from lorepath.stores import target as targets
from tests import backends
from tests.contract.building import counts, note

pytestmark = pytest.mark.external


@pytest.fixture(autouse=True)
def _only_falkordb(backend):
    if backend != "falkordb":
        pytest.skip("applies to falkordb")


@pytest.fixture
def start_server(tmp_path):
    """Starts a server of this test's own on loopback. It gives the process and a client."""
    import redis

    # Imported here, since it needs Linux and this file is collected everywhere.
    from scripts.engine_tools.falkordb import BINARIES, FalkorDB

    binaries = FalkorDB(tmp_path).install() / BINARIES
    with ExitStack() as running:

        def start(*settings, sentinel=False):
            port = free_port()
            (folder := tmp_path / str(port)).mkdir()
            (folder / "conf").write_text("\n".join(["bind 127.0.0.1", f"port {port}", *settings]))
            mode = ["--sentinel"] if sentinel else ["--loadmodule", binaries / "falkordb.so"]
            command = [binaries / "redis-server", folder / "conf", *mode]
            process = running.enter_context(
                subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            )
            running.callback(process.kill)
            until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            client = redis.Redis("127.0.0.1", port, decode_responses=True, protocol=2)
            return port, process, running.enter_context(closing(client))

        yield start


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition):
    deadline = time.monotonic() + 60
    while True:
        try:
            if condition():
                return
        except ConnectionError:
            pass
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "rights",
    ["~* +@all -get -set -config", "~{graph} +@all", "~{graph} +ping +graph.query +graph.ro_query"],
)
def test_a_user_who_may_use_nothing_but_the_graph_can_write_even_in_a_crowd(target, rights):
    server = backends.redis(target)
    rules = rights.format(graph=targets.parse(target).name).split()
    server.execute_command("ACL", "SETUSER", "tenant", "reset", "on", ">secret", *rules)

    def store_some(_):
        with lorepath.open(target.replace("falkordb://", "falkor://tenant:secret@")) as graph:
            for _ in range(15):
                note(graph)
            return graph.status().notes

    try:
        store_some(0)
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(store_some, range(6))) == [[]] * 6
    finally:
        server.execute_command("ACL", "DELUSER", "tenant")
    with lorepath.open(target) as graph:
        assert counts(graph)[0] == 105


@pytest.mark.parametrize(("policy", "loss"), [("everysec", "last second"), ("no", "half minute")])
def test_a_log_that_is_not_synced_at_each_write_is_warned_of(graph, target, policy, loss):
    backends.redis(target).config_set("appendfsync", policy)
    try:
        assert loss in graph.notes()[0]
    finally:
        backends.redis(target).config_set("appendfsync", "always")


def test_a_graph_behind_a_sentinel_outlives_a_fail_over(start_server):
    master_port, master, master_client = start_server("repl-diskless-sync-delay 0")
    _, _, replica = start_server(f"replicaof 127.0.0.1 {master_port}")
    until(lambda: replica.info("replication")["master_link_status"] == "up")
    port, _, sentinel = start_server(
        f"sentinel monitor graphs 127.0.0.1 {master_port} 1",
        "sentinel down-after-milliseconds graphs 500",
        sentinel=True,
    )
    until(
        lambda: [one["master-link-status"] for one in sentinel.sentinel_slaves("graphs")] == ["ok"]
    )
    with lorepath.open(f"falkor://127.0.0.1:{port}/team") as graph:
        before = note(graph, content="needle")
        until(
            lambda: (
                replica.info()["slave_repl_offset"] == master_client.info()["master_repl_offset"]
            )
        )
        master.kill()
        graph.link(note(graph, content="needle").id, "SOLVES", before.id)
        assert graph.search("needle").total_count == 2 and graph.doctor().ok
    assert replica.info("replication")["role"] == "master"


def test_a_graph_in_a_cluster_is_found_from_any_node(start_server):
    bus_port = free_port()
    port, _, owner = start_server("cluster-enabled yes", f"cluster-port {bus_port}")
    other_port, _, other = start_server("cluster-enabled yes", f"cluster-port {free_port()}")
    owner.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    other.execute_command("CLUSTER", "MEET", "127.0.0.1", port, bus_port)
    for node in (owner, other):
        until(lambda node=node: node.cluster("info")["cluster_state"] == "ok")
    with lorepath.open(f"redis://127.0.0.1:{other_port}") as graph:
        graph.link(note(graph, content="needle").id, "SOLVES", note(graph).id)
        assert graph.search("needle").total_count == 1 and graph.status().version
    assert owner.keys("memorygraph") == ["memorygraph"]
