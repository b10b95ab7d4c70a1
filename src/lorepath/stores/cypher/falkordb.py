"""FalkorDB. It has no transactions, so a write is one query that does nothing if another came first."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import falkordb
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from lorepath.errors import StoreError
from lorepath.stores.cypher import engine
from lorepath.stores.cypher.engine import INDEXES, STATE, Conflict, Dialect, Parameters, Statement
from lorepath.stores.target import DEFAULT_GRAPH, Target

T = TypeVar("T")

_CONNECT_SECONDS = 10
_LOST = (redis.ConnectionError, redis.TimeoutError)
_PAUSE = 0.02
# A writer that has lost this many races asks the others to wait, for this long at most.
_PATIENCE, _PRIORITY_MS = 3, 2_000


class FalkorDB:
    dialect = Dialect(
        search="CALL db.idx.fulltext.queryNodes('Memory', $tokens) YIELD node WITH node AS m",
        either="|",
        # A plain variable-length match walks every path, ignores the timeout and blocks writes.
        route="WITH shortestPath((a)-[:{}*]->(b)) AS p",
    )

    def __init__(self, target: Target) -> None:
        self.target = target
        self._name = target.name or DEFAULT_GRAPH
        self._priority, self._token = f"lorepath:priority:{self._name}", secrets.token_hex(8)
        self._timeout = engine.LONGEST_QUERY_SECONDS * 1000
        with self._explained():
            self._redis = self._connect()

    def close(self) -> None:
        self._redis.close()

    def read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        return self._repeatable(lambda: self._query(query, parameters, writing=False))

    def prepare(self) -> None:
        indexes = [f"CREATE INDEX FOR (n:{label}) ON (n.{name})" for label in INDEXES for name in INDEXES[label]]
        for statement in (*indexes, "CREATE FULLTEXT INDEX FOR (m:Memory) ON (m._tokens)"):
            try:
                self._repeatable(lambda: self._query(statement, {}, writing=True))  # noqa: B023
            except StoreError as error:
                if "already indexed" not in str(error):
                    raise
        self.await_indexes()
        self._repeatable(lambda: self._query(engine.CREATE_STATE, {}, writing=True))

    def await_indexes(self) -> None:
        """After a restart the server answers while it rebuilds them, and a search then finds nothing."""
        deadline = time.monotonic() + engine.LONGEST_QUERY_SECONDS
        while any(status != "OPERATIONAL" for (status,) in self.read("CALL db.indexes() YIELD status", {})):
            if time.monotonic() > deadline:
                raise StoreError(f"FalkorDB at {self.target} is still building its indexes. Try again later.")
            time.sleep(_PAUSE)

    @contextmanager
    def turn(self, attempt: int) -> Iterator[None]:
        """Only for fairness, so that a long plan is not for ever overtaken by short ones."""
        if attempt >= _PATIENCE:
            self._repeatable(lambda: self._redis.set(self._priority, self._token, nx=True, px=_PRIORITY_MS))
        holder = self._repeatable(lambda: self._redis.get(self._priority))
        if holder not in (None, self._token):
            raise Conflict
        keep = False
        try:
            yield
        except Conflict:
            keep = True
            raise
        finally:
            if holder and not keep:
                self._repeatable(lambda: self._redis.delete(self._priority))

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        """The last statement moves the sequence on, so each can check it."""
        guard = f"MATCH {STATE} WHERE s.sequence = $seen WITH count(s) AS fresh WHERE fresh = 1"
        parts = [f"{guard} UNWIND $rows{n} AS r {statement.clauses}" for n, statement in enumerate(statements)]
        query = " WITH count(*) AS done ".join(parts) + " RETURN count(*)"
        parameters = {f"rows{n}": statement.rows for n, statement in enumerate(statements)}
        with self._explained():
            try:
                applied = self._query(query, {**parameters, "seen": seen}, writing=True)[0][0]
            except _LOST as error:
                raise engine.in_doubt(self.target) from error
        if not applied:
            raise Conflict

    def version(self) -> str:
        modules: Any = self._repeatable(lambda: self._redis.info("modules"))
        number = next((module["ver"] for module in modules.get("modules", ()) if module["name"] == "graph"), 0)
        return f"{number // 10_000}.{number // 100 % 100}.{number % 100}"

    def cautions(self) -> list[str]:
        if self._persistence().get("aof_enabled") != 0:
            return []
        return [
            "This FalkorDB keeps no log, so a crash loses all writes since its last snapshot. On the running server, "
            "send CONFIG SET appendonly yes, and only then put that setting in its configuration."
        ]

    def scrub(self) -> None:
        """The log and the snapshots are the server's own."""

    def _connect(self) -> redis.Redis:
        # A query may take minutes, but a greeting that takes seconds will never be answered.
        with self._client(_CONNECT_SECONDS) as probe, suppress(redis.BusyLoadingError):
            probe.ping()
        return self._client(engine.LONGEST_QUERY_SECONDS + _CONNECT_SECONDS)

    def _client(self, timeout: float) -> redis.Redis:
        # The client must never send a command again by itself: it could be a write that was made.
        return redis.Redis(
            host=self.target.host.strip("[]"),
            port=self.target.port,
            username=self.target.user,
            password=self.target.password,
            ssl=self.target.scheme.endswith("+s"),
            socket_connect_timeout=_CONNECT_SECONDS,
            socket_timeout=timeout,
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
            protocol=2,
        )

    def _reconnect(self) -> None:
        """The pool makes new connections as they are needed."""

    def _persistence(self) -> dict[str, Any]:
        info: Any = self._repeatable(lambda: self._redis.info("persistence"))
        return dict(info)

    def _repeatable(self, ask: Callable[[], T]) -> T:
        """For what does no harm if it is done twice. It waits for a server that is loading its data."""
        with self._explained():
            deadline, lost = time.monotonic() + engine.LONGEST_QUERY_SECONDS, False
            while True:
                try:
                    return ask()
                except redis.BusyLoadingError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(_PAUSE)
                except redis.ConnectionError as error:
                    if lost or isinstance(error, redis.AuthenticationError):
                        raise
                    lost = True
                    self._reconnect()

    def _query(self, query: str, parameters: Parameters, *, writing: bool) -> list[list[Any]]:
        graph = falkordb.Graph(self._redis, self._name)
        while True:
            try:
                # Without a timeout of our own, the Docker image stops a query after one second.
                result = (graph.query if writing else graph.ro_query)(query, parameters, self._timeout or None)
                return list(result.result_set)
            except redis.ResponseError as error:
                if "on empty key" in str(error):
                    return []
                if "TIMEOUT_MAX" in str(error) and self._timeout:
                    self._timeout = 0
                elif "Max pending queries" in str(error):
                    time.sleep(_PAUSE)
                else:
                    raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError as error:
            raise engine.refused(self.target, "MEMORY_FALKORDB_PASSWORD") from error
        except _LOST as error:
            raise engine.unreachable(self.target, error) from error
        except redis.RedisError as error:
            plain = "unknown command" in str(error)
            raise engine.failed(
                self.target, "it is a Redis without the FalkorDB module." if plain else error
            ) from error
