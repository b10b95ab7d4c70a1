"""What Memgraph's and Neo4j's sources say of their errors and syntax. No Memgraph runs here."""

import pytest

import lorepath

neo4j = pytest.importorskip("neo4j")


def error(code, message):
    return neo4j.exceptions.Neo4jError._hydrate_neo4j(code=code, message=message)


def test_only_a_lost_race_is_tried_again():
    from lorepath.stores.cypher.bolt import Neo4j
    from lorepath.stores.cypher.memgraph import Memgraph

    transient = "Memgraph.TransientError.MemgraphError.MemgraphError"
    conflict = "Cannot resolve conflicting transactions. Retry this transaction when it is finished"
    assert Memgraph.is_lost_race(error(transient, conflict))
    assert not Memgraph.is_lost_race(error(transient, "Memory limit exceeded!"))
    assert not Memgraph.is_lost_race(error(transient, "Transaction was asked to abort: timeout."))
    assert Neo4j.is_lost_race(error("Neo.TransientError.Transaction.DeadlockDetected", ""))
    assert not Neo4j.is_lost_race(error("Neo.ClientError.General.ForbiddenOnReadOnlyDatabase", ""))


def test_memgraphs_search_is_given_its_limit_as_each_release_takes_it():
    from lorepath.stores.cypher.memgraph import dialect_of

    assert "$tokens, $most)" in dialect_of("3.10.1").search
    assert "$tokens, {limit: $most})" in dialect_of("3.11.0+12~abc").search
    assert "WITH" not in dialect_of("3.12.0").then_where
    with pytest.raises(lorepath.StoreError, match=r"3\.6 or later"):
        dialect_of("2.22.1")
