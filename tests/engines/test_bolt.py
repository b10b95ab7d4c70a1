"""What Memgraph's and Neo4j's sources say of their errors and syntax. No Memgraph runs here."""

import re
from types import SimpleNamespace

import pytest

import lorepath
from lorepath.cli import demo
from lorepath.stores import open_store
from lorepath.stores import target as targets
from lorepath.version import FORMAT
from tests.contract.building import import_data, load, memory, note

neo4j = pytest.importorskip("neo4j")
INDEXING = "Cannot get shared access to the storage."


def error(code, message):
    return neo4j.exceptions.Neo4jError._hydrate_neo4j(code=code, message=message)


def test_only_a_lost_race_is_tried_again():
    from lorepath.stores.cypher.bolt import Neo4j
    from lorepath.stores.cypher.memgraph import Memgraph

    transient = "Memgraph.TransientError.MemgraphError.MemgraphError"
    conflict = "Cannot resolve conflicting transactions. Retry this transaction when it is finished"
    assert Memgraph.is_write_conflict(error(transient, conflict))
    assert Memgraph.is_write_conflict(error(transient, INDEXING))
    assert not Memgraph.is_write_conflict(error(transient, "Memory limit exceeded!"))
    assert not Memgraph.is_write_conflict(
        error(transient, "Transaction was asked to abort: timeout.")
    )
    assert Neo4j.is_write_conflict(error("Neo.TransientError.Transaction.DeadlockDetected", ""))
    assert not Neo4j.is_write_conflict(
        error("Neo.ClientError.General.ForbiddenOnReadOnlyDatabase", "")
    )


def test_memgraphs_search_is_given_its_limit_as_each_release_takes_it():
    from lorepath.stores.cypher.memgraph import dialect_of

    assert "$tokens, $most)" in dialect_of("3.10.1").search
    assert "$tokens, {limit: $most})" in dialect_of("3.11.0+12~abc").search
    assert "WITH" not in dialect_of("3.12.0").then_where
    with pytest.raises(lorepath.StoreError, match=r"3\.8 or later"):
        dialect_of("3.7.2")


# Memgraph refuses `exists` anywhere in a WITH, its WHERE included, and a bare pattern as well.
IN_A_WITH = re.compile(r"\bWITH\b(?:(?!\bMATCH\b).)*\bexists\(", re.DOTALL)
BARE_PATTERN = re.compile(r"\b(?:AND|OR|NOT|WHERE) \(m\)<?-")


def test_no_call_sends_a_form_that_memgraph_refuses(backend, graph, monkeypatch):
    """Neo4j runs Memgraph's forms of the conditions too, so it stands in for the server."""
    if backend != "neo4j":
        pytest.skip("applies to neo4j")
    from lorepath.stores.cypher.memgraph import dialect_of

    store = graph._handle.original
    own = {name: getattr(store._dialect, name) for name in ("search", "route", "start")}
    monkeypatch.setattr(store, "_dialect", dialect_of("3.12.0")._replace(**own))
    sent = []
    monkeypatch.setattr(store._engine, "_hinted", lambda query: sent.append(query) or query)

    import_data(graph, demo.tana_export())
    demo.remember(graph)
    load(graph, [memory(f"m{n}") for n in range(1_600)])
    first, second = (note(graph, type="task", files=["a.py"], project_path="shop") for _ in "12")
    every_filter = {"status": "open", "relationship_filter": ["SOLVES"], "created_after": "2020-01"}
    for filters in ({}, {"status": "open"}, every_filter):
        for query in (None, "timeout", "what happened to the pool today?"):
            graph.search(query, **filters)
            graph.recall(query, **filters)
        graph.search("pool", search_tolerance="strict", **filters)
        for ask in (graph.recent, graph.order, graph.duplicates):
            ask(**filters)
    graph.brief(project_path="shop", files=["a.py"])
    graph.link(first.id, "DEPENDS_ON", second.id)
    graph.path(first.id, second.id, through="db")
    graph.merge(first.id, [second.id])
    graph.restore(second.id)
    graph.delete(second.id)
    graph.rename_project("shop", "store")
    for ask in (graph.projects, graph.changes, graph.statistics, graph.doctor, graph.purge):
        ask()

    assert any("exists(" in query for query in sent)
    assert [query for query in sent if IN_A_WITH.search(query) or BARE_PATTERN.search(query)] == []


@pytest.fixture
def memgraph(monkeypatch):
    """A stand-in for a server with a store. `failures` are raised by its next queries."""
    from lorepath.stores.cypher.bolt import Neo4j

    settings = {"storage_wal_enabled": "true", "storage_wal_file_flush_every_n_tx": "100000"}
    server = SimpleNamespace(settings=settings, failures=[], sent=[], auth=None)

    def driver(address, *, auth, **options):
        server.auth = auth
        agent = "Neo4j/v5.11.0 compatible graph database server - Memgraph"
        return SimpleNamespace(
            get_server_info=lambda: SimpleNamespace(agent=agent), close=lambda: None
        )

    def run(engine, query, parameters):
        server.sent.append(query)
        if server.failures:
            raise server.failures.pop()
        if query == "SHOW CONFIG":
            return [[name, "", value, ""] for name, value in settings.items()]
        return [["3.12.0"]] if query == "SHOW VERSION" else [[FORMAT, 0, 0, 0, None, None]]

    monkeypatch.setattr(neo4j.GraphDatabase, "driver", driver)
    monkeypatch.setattr(Neo4j, "_run", run)
    server.store = open_store(targets.parse("bolt://reader@127.0.0.1"))
    return server


def test_memgraph_is_recognized_at_a_bolt_address_and_told_a_user_without_a_password(memgraph):
    assert (memgraph.store.backend.name, memgraph.auth) == ("memgraph", ("reader", ""))
    memgraph.store._engine.prepare()
    assert "CREATE INDEX ON :LorepathChange" in memgraph.sent


def test_a_read_waits_while_memgraph_builds_an_index(memgraph):
    memgraph.failures += [
        error("Memgraph.TransientError.MemgraphError.MemgraphError", INDEXING)
    ] * 3
    assert memgraph.store.watermark() == 0


def test_memgraph_is_written_to_unless_it_says_that_it_does_not_flush(memgraph):
    check = memgraph.store._refuse_unless_writable
    with pytest.raises(lorepath.StoreError, match="--storage-wal-file-flush-every-n-tx=1`"):
        check()
    memgraph.failures.append(error("Memgraph.ClientError.MemgraphError.MemgraphError", "Denied"))
    check()
    memgraph.failures += [neo4j.exceptions.ServiceUnavailable("Lost")] * 2
    with pytest.raises(lorepath.StoreError, match="Can't reach"):
        check()
    memgraph.settings["storage_wal_file_flush_every_n_tx"] = "1"
    check()
    assert memgraph.store.describe().cautions == []
    memgraph.settings["storage_wal_enabled"] = "false"
    with pytest.raises(lorepath.StoreError, match="--storage-wal-enabled=true"):
        check()
