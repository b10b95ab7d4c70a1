"""The FalkorDB engine.

FalkorDB has no transactions, so a write is one query, which does nothing if another write has
committed since it was planned.
"""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from typing import Any, TypeVar

import falkordb
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from lorepath.base import cancellation
from lorepath.errors import StoreError
from lorepath.stores.backends import DEFAULT_GRAPH
from lorepath.stores.cypher import CypherStore, engine
from lorepath.stores.cypher.engine import (
    CONNECT_SECONDS,
    INDEXES,
    LONGEST_QUERY_SECONDS,
    STATE,
    Conflict,
    Dialect,
    Engine,
    Parameters,
    Statement,
)
from lorepath.stores.target import Target

Answer = TypeVar("Answer")

_LOST = (redis.ConnectionError, redis.TimeoutError, redis.exceptions.RedisClusterException)
_PAUSE_SECONDS = 0.02
# After this many conflicts a writer takes priority, and other writers wait up to `_PRIORITY_MS`.
_RACES_BEFORE_PRIORITY = 3
_PRIORITY_MS = 2_000
# The priority is stored on the state node, since a hosted server may allow only graph commands.
_PRIORITY_OWNER = f"MATCH {STATE} WHERE s.priority_until > timestamp() RETURN s.priority"
_TAKE_PRIORITY = f"""MATCH {STATE} WHERE coalesce(s.priority_until, 0) <= timestamp()
    SET s.priority = $token, s.priority_until = timestamp() + {_PRIORITY_MS}"""
_GIVE_UP_PRIORITY = f"MATCH {STATE} WHERE s.priority = $token SET s.priority_until = 0"
_FAIL_OVER_SECONDS = 60
# What a power cut can lose under each of Redis's weaker `appendfsync` policies.
_UNSYNCED = {"everysec": "the last second", "no": "the last half minute or so"}
_IF_NO_WRITE_CAME_FIRST = (
    f"MATCH {STATE} WHERE s.sequence = $seen WITH count(s) AS fresh WHERE fresh = 1"
)


class _KnownError(Enum):
    """The server errors that need handling, identified by their text since they have no codes."""

    NO_GRAPH = "on empty key"
    ALREADY_INDEXED = "already indexed"
    NO_INDEX = "no such index"
    TIMEOUT_TOO_LONG = "TIMEOUT_MAX"
    QUEUE_FULL = "Max pending queries"
    NO_MODULE = "unknown command"

    @classmethod
    def of(cls, error: redis.RedisError) -> "_KnownError | None":
        for known in cls:
            if known.value in str(error):
                return known
        return None


def open_falkordb(target: Target, *, read_only: bool, write_timeout: float) -> CypherStore:
    return CypherStore(FalkorDB(target), read_only=read_only, write_timeout=write_timeout)


class FalkorDB(Engine):
    dialect = Dialect(
        search="CALL db.idx.fulltext.queryNodes('Memory', $tokens) YIELD node WITH node AS m",
        either="|",
        # A plain variable-length match walks every path, ignores the timeout and blocks writes.
        route="WITH shortestPath((a)-[:{}*]->(b)) AS p",
    )

    def __init__(self, target: Target) -> None:
        self.target = target
        self._name = target.name or DEFAULT_GRAPH
        self._follows_fail_over = False
        self._token = secrets.token_hex(8)
        # Without a timeout of our own, the Docker image stops a query after one second.
        self._timeout_ms: int | None = LONGEST_QUERY_SECONDS * 1000
        with self._translating_errors():
            self._redis = self._connect()

    def close(self) -> None:
        self._redis.close()

    def read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        return self._run_idempotent(partial(self._query, query, parameters, writing=False))

    def prepare(self) -> None:
        for label, names in INDEXES.items():
            for name in names:
                self._define(f"CREATE INDEX FOR (n:{label}) ON (n.{name})")
        self._define("CREATE FULLTEXT INDEX FOR (m:Memory) ON (m._tokens)")
        self.await_indexes()
        self._define(engine.CREATE_STATE)

    def drop_text_index(self) -> None:
        self._define("DROP FULLTEXT INDEX FOR (m:Memory) ON (m._tokens)")

    def await_indexes(self) -> None:
        """Wait for the indexes. After a restart, searches find nothing until they are rebuilt."""
        deadline = time.monotonic() + LONGEST_QUERY_SECONDS
        while not self._indexes_work():
            if time.monotonic() > deadline:
                raise StoreError(
                    f"FalkorDB at {self.target} is still building its indexes. Try again later."
                )
            time.sleep(_PAUSE_SECONDS)

    @contextmanager
    def write_lock(self, attempt: int) -> Iterator[None]:
        """Give priority to a writer that keeps conflicting, so that a slow plan can't starve."""
        if attempt >= _RACES_BEFORE_PRIORITY:
            self._set_priority(_TAKE_PRIORITY)
        [[owner]] = self.read(_PRIORITY_OWNER, {}) or [[None]]
        if owner not in (None, self._token):
            raise Conflict
        will_try_again = False
        try:
            yield
        except Conflict:
            will_try_again = True
            raise
        finally:
            if owner and not will_try_again:
                self._set_priority(_GIVE_UP_PRIORITY)

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        """Run the statements as one query. Each checks the sequence; only the last advances it."""
        parts = []
        parameters: Parameters = {"seen": seen}
        for number, statement in enumerate(statements):
            parts.append(f"{_IF_NO_WRITE_CAME_FIRST} UNWIND $rows{number} AS r {statement.clauses}")
            parameters[f"rows{number}"] = statement.rows
        query = " WITH count(*) AS done ".join(parts) + " RETURN count(*)"
        with self._translating_errors():
            try:
                [[applied]] = self._query(query, parameters, writing=True)
            except _LOST as error:
                raise engine.in_doubt(self.target) from error
        if not applied:
            raise Conflict

    def version(self) -> str:
        modules = self._info("modules").get("modules", ())
        number = next((module["ver"] for module in modules if module["name"] == "graph"), 0)
        major, minor_and_patch = divmod(number, 10_000)
        minor, patch = divmod(minor_and_patch, 100)
        return f"{major}.{minor}.{patch}"

    def durability_fix(self) -> str | None:
        if self._info("persistence").get("aof_enabled") != 0:
            return None
        return (
            "Turn on its log: send `CONFIG SET appendonly yes appendfsync always` to the running "
            "server, and only then put those settings in its configuration."
        )

    def cautions(self) -> list[str]:
        policy = self._if_allowed("config_get", "appendfsync").get("appendfsync")
        if policy not in _UNSYNCED:
            return []
        return [
            f"This FalkorDB has appendfsync {policy}, so a power cut can lose {_UNSYNCED[policy]} "
            "of acknowledged writes. Set appendfsync always."
        ]

    def scrub(self) -> None:
        """Do nothing: the log and the snapshots belong to the server."""

    # Connecting

    def _connect(self) -> redis.Redis:
        # Probe with a short timeout first: a query may take minutes, but a handshake must be fast.
        with suppress(redis.BusyLoadingError):
            self._client(CONNECT_SECONDS).close()
        return self._retry_while_loading(
            lambda: self._client(LONGEST_QUERY_SECONDS + CONNECT_SECONDS)
        )

    def _client(self, timeout: float) -> redis.Redis:
        """Connect with FalkorDB's own client, which detects a Sentinel or a cluster."""
        options: dict[str, Any] = {
            "host": self.target.host.strip("[]"),
            "port": self.target.port,
            "username": self.target.user,
            "password": self.target.password,
            "ssl": self.target.scheme.endswith("+s"),
            "ssl_check_hostname": True,
            "socket_connect_timeout": CONNECT_SECONDS,
            "socket_timeout": timeout,
            # The client must never resend a command: it could be a write that was applied.
            "retry": Retry(NoBackoff(), 0),
            "protocol": 2,
        }
        try:
            database = falkordb.FalkorDB(**options, cluster_error_retry_attempts=0)
        except redis.exceptions.NoPermissionError:
            # FalkorDB's client sends INFO, which this user may not run.
            return redis.Redis(**options, decode_responses=True)
        self._follows_fail_over = hasattr(database, "sentinel")
        connection: redis.Redis = database.connection
        return connection

    def _reconnect(self) -> None:
        """Do nothing: the pool makes new connections as they are needed."""

    # Running queries

    def _info(self, section: str) -> dict[str, Any]:
        return self._if_allowed("info", section)

    def _if_allowed(self, method: str, argument: str) -> dict[str, Any]:
        """Run an admin command. Return {} if the server refuses it, as hosted servers do."""

        def request_or_empty() -> dict[str, Any]:
            try:
                answer = dict(getattr(self._redis, method)(argument, **self._on_the_graphs_node()))
            except redis.ResponseError:
                return {}
            # While a server replays its log, it reports that the log is off.
            if answer.get("loading"):
                raise redis.BusyLoadingError("it is loading its data")
            return answer

        return self._run_idempotent(request_or_empty)

    def _on_the_graphs_node(self) -> dict[str, Any]:
        """Return the options that send a command to the node of a cluster that holds the graph."""
        if isinstance(self._redis, redis.RedisCluster):
            return {"target_nodes": self._redis.get_node_from_key(self._name)}
        return {}

    def _set_priority(self, statement: str) -> None:
        self._run_idempotent(partial(self._query, statement, {"token": self._token}, writing=True))

    def _indexes_work(self) -> bool:
        statuses = self.read("CALL db.indexes() YIELD status", {})
        return all(status == "OPERATIONAL" for (status,) in statuses)

    def _define(self, statement: str) -> None:
        self._run_idempotent(partial(self._query, statement, {}, writing=True))

    def _run_idempotent(self, request: Callable[[], Answer]) -> Answer:
        """Run an idempotent request, and retry it if the connection is lost.

        This reconnects once. Behind a Sentinel, it keeps reconnecting for as long as a fail-over
        may take.
        """
        deadline = time.monotonic() + _FAIL_OVER_SECONDS
        reconnected = False
        with self._translating_errors():
            while True:
                try:
                    return self._retry_while_loading(request)
                except redis.ConnectionError as error:
                    awaits_fail_over = self._follows_fail_over and time.monotonic() < deadline
                    gives_up = reconnected and not awaits_fail_over
                    if gives_up or isinstance(error, redis.AuthenticationError):
                        raise
                if reconnected:
                    cancellation.check()
                    time.sleep(_PAUSE_SECONDS)
                reconnected = True
                self._reconnect()

    def _retry_while_loading(self, request: Callable[[], Answer]) -> Answer:
        """Run a request, and retry it while the server is loading its data."""
        deadline = time.monotonic() + LONGEST_QUERY_SECONDS
        while True:
            try:
                return request()
            except redis.BusyLoadingError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE_SECONDS)

    def _query(self, query: str, parameters: Parameters, *, writing: bool) -> list[list[Any]]:
        graph = falkordb.Graph(self._redis, self._name)
        run = graph.query if writing else graph.ro_query
        while True:
            try:
                return list(run(query, parameters, self._timeout_ms).result_set)
            except redis.ResponseError as error:
                match _KnownError.of(error):
                    case _KnownError.NO_GRAPH | _KnownError.ALREADY_INDEXED | _KnownError.NO_INDEX:
                        return []
                    case _KnownError.TIMEOUT_TOO_LONG if self._timeout_ms:
                        self._timeout_ms = None
                    case _KnownError.QUEUE_FULL:
                        time.sleep(_PAUSE_SECONDS)
                    case _:
                        raise

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError as error:
            raise engine.refused(self.target) from error
        except _LOST as error:
            raise engine.unreachable(self.target, error) from error
        except (redis.exceptions.NoPermissionError, redis.ReadOnlyError) as error:
            raise engine.forbidden(self.target, error) from error
        except redis.RedisError as error:
            if _KnownError.of(error) is _KnownError.NO_MODULE:
                cause = "it is a Redis without the FalkorDB module."
                raise engine.failed(self.target, cause) from error
            raise engine.failed(self.target, error) from error
