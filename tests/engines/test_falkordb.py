"""FalkorDB as its makers host it: no log, users with few rights, Sentinel and clusters."""

import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import lorepath
from lorepath.maintenance.opening import open_as_it_is
from lorepath.stores import target as targets
from tests import backends
from tests.contract.building import counts, ids, note
from tests.releases import COMMITS, Release
from tests.running import in_process, run

pytestmark = pytest.mark.external
LOG = "appendonly yes"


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
    master_port, master, master_client = start_server("repl-diskless-sync-delay 0", LOG)
    _, _, replica = start_server(f"replicaof 127.0.0.1 {master_port}", LOG)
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
    port, _, owner = start_server("cluster-enabled yes", f"cluster-port {bus_port}", LOG)
    # Only the settings of the node that holds the graph count, and the other has no log.
    other_port, _, other = start_server("cluster-enabled yes", f"cluster-port {free_port()}")
    owner.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    other.execute_command("CLUSTER", "MEET", "127.0.0.1", port, bus_port)
    for node in (owner, other):
        until(lambda node=node: node.cluster("info")["cluster_state"] == "ok")
    with lorepath.open(f"redis://127.0.0.1:{other_port}") as graph:
        graph.link(note(graph, content="needle").id, "SOLVES", note(graph).id)
        assert graph.search("needle").total_count == 1 and graph.status().version
    assert owner.keys("memorygraph") == ["memorygraph"]


@pytest.fixture
def unlogged(start_server):
    """The target of a server with Redis's default settings, which keep no log."""
    return f"falkordb://127.0.0.1:{start_server()[0]}/team"


def refusal():
    return pytest.raises(lorepath.StoreError, match="would lose acknowledged writes")


def follow_advice(target, advice):
    with closing(backends.redis(target)) as client:
        client.execute_command(*re.search("`(CONFIG .*?)`", advice)[1].split())


def contents(target):
    nodes = backends.cypher(target, "MATCH (n) WHERE NOT n:Lorepath RETURN properties(n)")
    return nodes, backends.cypher(target, "MATCH ()-[e]->() RETURN type(e), properties(e)")


def test_an_empty_server_without_a_log_is_read_and_is_written_once_it_has_one(unlogged, tmp_path):
    assert "CONFIG SET appendonly yes" in run("status", "--db", unlogged).stdout
    for command in (["doctor"], ["search", "needle"], ["backup", tmp_path / "copy.db"]):
        run(*command, "--db", unlogged)
    with in_process(unlogged) as session:
        advice = session.error("store_memory", type="general", title="t", content="c")
        assert f"{unlogged}?durable=false" in advice
        follow_advice(unlogged, advice)
        session.store("Kept")
        backends.redis(unlogged).config_set("appendonly", "no")
        assert session.error("store_memory", type="general", title="t", content="c") == advice
        assert session.data("search_memories")["total_count"] == 1


def test_only_a_target_that_accepts_the_risk_changes_a_server_without_a_log(unlogged, tmp_path):
    with lorepath.open(f"{unlogged}?durable=false") as risky:
        kept = note(risky, content="needle")
        assert risky.notes() == []
        with pytest.raises(lorepath.ValidationError, match="already at"):
            risky.migrate(unlogged)
    before = contents(unlogged)
    with lorepath.open(unlogged) as graph, lorepath.open(tmp_path / "other.db") as other:
        backup = graph.backup(tmp_path / "copy.db")
        assert graph.migrate(tmp_path / "other.db").verified
        for write in (
            lambda: graph.delete(kept.id),
            lambda: graph.doctor(repair=True),
            lambda: graph.roll_back(backup),
            lambda: other.migrate(unlogged),
        ):
            with refusal():
                write()
        assert contents(unlogged) == before and not list(tmp_path.glob("*.replaced-*"))
        assert ids(graph.search("needle")) == [kept.id] and graph.doctor().ok
        assert other.migrate(f"{unlogged}?durable=false").verified


def test_memorygraphs_graph_is_read_whole_and_taken_over_only_with_a_log(unlogged, tmp_path):
    backends.cypher(
        unlogged,
        "CREATE (:Memory {id: 'a', title: 'Fix', content: 'needle'})"
        "-[:SOLVES]->(:Memory {title: 'Without an id', content: 'c'})",
    )
    before = contents(unlogged)
    with lorepath.open(unlogged) as graph:
        assert ids(graph.search("needle")) == ["a"]
        for place in (graph.backup(tmp_path / "copy.db"), unlogged):
            with lorepath.open(place, read_only=True) as same:
                assert counts(same) == (2, 1, 0)
        with pytest.raises(lorepath.StoreError, match="needs an upgrade"):
            open_as_it_is(targets.parse(unlogged))
        with refusal():
            note(graph)
        assert contents(unlogged) == before
        follow_advice(unlogged, graph.notes()[0])
        graph.link(note(graph).id, "SOLVES", "a")
        assert (counts(graph), graph.notes(), graph.doctor().ok) == ((3, 2, 0), [], True)


STORE_ONE = """
import lorepath, sys
with lorepath.open(sys.argv[1]) as graph:
    graph.store(type="task", title="Old", content="needle")
"""


@pytest.mark.parametrize("format", COMMITS)
def test_an_old_format_is_read_and_is_upgraded_only_with_a_log(unlogged, tmp_path, format):
    Release(format, tmp_path).run(STORE_ONE, unlogged)
    backends.cypher(unlogged, "CREATE (:Memory {id: 'a', title: 'Theirs', content: 'needle'})")
    before = contents(unlogged)
    with lorepath.open(unlogged) as graph:
        with lorepath.open(graph.backup(tmp_path / "copy.db")) as copy:
            assert copy.search("needle").total_count == 2
        with refusal():
            note(graph)
        assert contents(unlogged) == before
        follow_advice(unlogged, graph.status().notes[0])
        note(graph, content="needle")
        assert graph.search("needle").total_count == 3


def test_a_server_is_judged_by_what_this_user_may_ask_it(unlogged):
    server = backends.redis(unlogged)
    as_tenant = unlogged.replace("//", "//tenant:secret@")
    server.execute_command("ACL", "SETUSER", "tenant", "on", ">secret", "~*", "+@all", "-config")
    with lorepath.open(as_tenant) as graph:
        with refusal() as refused:
            note(graph)
        assert "secret" not in str(refused.value)
        server.execute_command("ACL", "SETUSER", "tenant", "-info")
        assert graph.get(note(graph).id)


def test_a_server_that_is_replaying_its_log_is_not_taken_to_have_none(graph, monkeypatch):
    answers = [{"loading": 0, "aof_enabled": 1}, {"loading": 1, "aof_enabled": 0}]
    monkeypatch.setattr(graph._handle.original._engine._redis, "info", lambda _: answers.pop())
    assert graph._handle.original._engine.durability_fix() is None
