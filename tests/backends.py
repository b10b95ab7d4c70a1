"""The back ends that the contract suite runs on, and how to get an empty store on each.

LOREPATH_TEST_BACKENDS lists them. LOREPATH_TEST_NEO4J, _MEMGRAPH and _FALKORDB name the servers;
the first two are emptied before each test.
"""

import os
import uuid
from contextlib import closing, contextmanager
from dataclasses import replace

import lorepath
from lorepath.stores import target as targets


def chosen():
    return os.environ.get("LOREPATH_TEST_BACKENDS", "sqlite").split(",")


def server(backend):
    url = os.environ.get(f"LOREPATH_TEST_{backend.upper()}")
    assert url, (
        f"LOREPATH_TEST_{backend.upper()} must name a server; `scripts/engines up` starts one"
    )
    return url


@contextmanager
def empty_store(backend, folder):
    """The target of an empty store. Neo4j and Memgraph have one at a time, so these don't nest."""
    if backend == "sqlite":
        yield str(folder / "store.db")
    elif backend == "falkordblite":
        target = f"falkordblite://{folder / 'store.db'}"
        # Holding it open keeps one server running, however the test's own processes end.
        with lorepath.open(target):
            yield target
    elif backend == "falkordb":
        target = f"{server(backend).rpartition('/')[0]}/test-{uuid.uuid4().hex}"
        yield target
        drop(target)
    else:
        drop(server(backend))
        yield server(backend)


def drop(target):
    where = targets.parse(target)
    if where.backend.name == "falkordb":
        with closing(redis(target)) as client:
            client.delete(where.name)
        return
    while cypher(target, "MATCH ()-[e]->() WITH e LIMIT 20000 DELETE e RETURN count(*)")[0][0]:
        pass
    while cypher(target, "MATCH (n) WITH n LIMIT 20000 DELETE n RETURN count(*)")[0][0]:
        pass


def redis(target):
    import redis

    where = targets.parse(target)
    return redis.Redis(
        where.host, where.port, password=where.password, decode_responses=True, protocol=2
    )


def cypher(target, query, **parameters):
    """Run a query as another program would."""
    where = targets.parse(target)
    if where.backend.name in ("neo4j", "memgraph"):
        import neo4j

        address = str(replace(where, scheme="bolt", user=None, name=None))
        auth = (where.user, where.password) if where.password else None
        with neo4j.GraphDatabase.driver(address, auth=auth) as driver, driver.session() as session:
            return session.run(query, parameters).values()
    import falkordb

    if where.backend.name == "falkordb":
        with closing(redis(target)) as client:
            return falkordb.Graph(client, where.name).query(query, parameters).result_set
    from lorepath.stores.cypher.falkordblite import FalkorDBLite

    with closing(FalkorDBLite(where)) as engine:
        return falkordb.Graph(engine._redis, "memorygraph").query(query, parameters).result_set
