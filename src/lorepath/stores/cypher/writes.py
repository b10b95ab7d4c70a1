"""Turning a `WriteSet` into Cypher statements."""

import base64
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from lorepath.domain.records import Event, LinkRecord
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.database import BY_ID, BY_KEY, MILESTONE, MILESTONES_KEPT
from lorepath.stores.cypher.engine import STATE, Statement
from lorepath.stores.cypher.layout import Properties
from lorepath.stores.cypher.links import BETWEEN, LinkReads
from lorepath.stores.cypher.retries import Retries
from lorepath.stores.link_states import CURRENT, EARLIER_STATES, state_of
from lorepath.stores.protocol import Entry, MetaRows, Outcome, WriteSet

CREATE_POINTER = "CREATE (l:LorepathLink) SET l = r"

# Binds `e` to the edge described by a row `r` of [source key, target key, properties].
_THAT_EDGE = f"{BETWEEN} MATCH (a)-[e]->(b) WHERE e.id = r[2].id"
_CREATE_EVENT = "CREATE (c:LorepathChange) SET c = r"
_DROP_REVISIONS = (
    "MATCH (v:LorepathRevision {memory: r[0]}) WITH v, r WHERE v.number >= r[1] DELETE v"
)
_STORED_NODE = """m._key, m._live, m._rest,
    CASE WHEN m._stamp IS NULL THEN null ELSE [m.title, m.summary, m.content] END"""


class _StoredNode(NamedTuple):
    """Our properties of a stored node. MemoryGraph's nodes lack them until taken over."""

    key: int | None
    live: bool | None
    rest: str | None
    # The title, summary and content, if the node has vectors.
    embedded_texts: list[str | None] | None


class _StoredEdge(NamedTuple):
    type: str
    # These are None for an edge that MemoryGraph wrote.
    key: int | None
    state: int | None
    strength: str | None
    earlier: str | None

    def earlier_after(self, link: LinkRecord, state: int, counters: "_Counters") -> str | None:
        """Return the edge's JSON list of earlier states, as it is once `link` is written."""
        if self.key is None or (self.state, self.strength) == (state, repr(link.strength)):
            return self.earlier
        versions = [
            *json.loads(self.earlier or "[]"),
            [counters.next_key(), self.state, self.strength],
        ]
        return json.dumps(versions[-EARLIER_STATES:])


class _Nodes(NamedTuple):
    statements: list[Statement]
    # The keys of the memories that are written, by their indexed ids.
    keys: dict[str, int]
    # Whether each of those is live, and the keys of the stored ones that are deleted or restored.
    is_live: dict[str, bool]
    toggled: list[int]


@dataclass
class _Counters:
    """The state node's counters, as a `WriteSet` advances them."""

    sequence: int
    memories: int
    live: int
    milestones: list[int]

    def next_key(self) -> int:
        self.sequence += 1
        return self.sequence


class Writes(LinkReads, Retries):
    def write(self, plan: Callable[[], tuple[WriteSet, Outcome]]) -> Outcome:
        def plan_statements() -> tuple[list[Statement], Outcome]:
            writes, outcome = plan()
            if not writes:
                return [], outcome
            return self._statements(writes), outcome

        return self._run_plan(plan_statements)

    @contextmanager
    def job(self, name: str) -> Iterator[None]:
        """Group writes as a job. Its first write also lists it as unfinished."""

        def plan_finish() -> tuple[list[Statement], None]:
            if name not in self._state.jobs:
                return [], None
            jobs = json.dumps([job for job in self._state.jobs if job != name])
            return [self._set_state(sequence=self._state.sequence + 1, jobs=jobs)], None

        self._refuse_unless_writable()
        outer_job = self._local.job
        self._local.job = name
        try:
            yield
        finally:
            self._local.job = outer_job
        self._run_plan(plan_finish)

    def unfinished(self) -> list[str]:
        return list(self._state.jobs)

    def _statements(self, writes: WriteSet) -> list[Statement]:
        state = self._state
        counters = _Counters(state.sequence, state.memories, state.live, list(state.milestones))
        nodes = self._put_memories(writes, counters)
        statements = [
            *nodes.statements,
            *self._put_links(writes.links, nodes, counters),
            *self._erase(writes.erase, counters),
            *(_refile(field, writes.refiled) for field in ("project", "other_project")),
            *_replace_events(writes.converted_events),
            _add_events(writes.events, counters),
            *put_meta(writes.meta),
        ]
        new_state = self._set_state(
            sequence=counters.next_key(),
            memories=counters.memories,
            live=counters.live,
            milestones=counters.milestones[-MILESTONES_KEPT:],
            jobs=self._jobs_after_write(state.jobs),
        )
        return [*(statement for statement in statements if statement.rows), new_state]

    def _set_state(self, *, sequence: int, **others: object) -> Statement:
        return Statement(f"MATCH {STATE} SET s += r", [{"sequence": sequence, **others}])

    def _jobs_after_write(self, jobs: list[str]) -> str:
        """Return the state node's `jobs`, with the job that this write is part of added."""
        return json.dumps(list(dict.fromkeys(filter(None, [*jobs, self._local.job]))))

    # Memories

    def _put_memories(self, writes: WriteSet, counters: _Counters) -> _Nodes:
        ids = {entry.memory.id for entry in writes.memories} | writes.vectors.keys()
        rows = self._rows(BY_ID, f"id, {_STORED_NODE}", keys=list(map(layout.indexed_id, ids)))
        stored = {id: _StoredNode._make(values) for id, *values in rows}

        nodes: dict[str, Properties] = {}
        for entry in writes.memories:
            id = layout.indexed_id(entry.memory.id)
            nodes[id] = _node(entry, stored.get(id), counters)
        for memory_id, embedding in writes.vectors.items():
            id = layout.indexed_id(memory_id)
            if id in nodes or id in stored:
                node = nodes.setdefault(id, {"id": id})
                node["_model"] = embedding.model
                node["_vectors"] = base64.b64encode(embedding.data).decode()
                node["_stamp"] = counters.next_key()

        known = [node for id, node in nodes.items() if id in stored]
        new = [_without_nulls(node) for id, node in nodes.items() if id not in stored]
        statements = [
            # Properties are added, not replaced, so that those set by other programs stay.
            Statement("MATCH (m:Memory {id: r.id}) SET m += r", known),
            Statement("CREATE (m:Memory) SET m = r", new),
            *_put_revisions(writes, nodes, stored),
        ]
        written = {id: node for id, node in nodes.items() if "_key" in node}
        return _Nodes(
            statements,
            keys={id: node["_key"] for id, node in written.items()},
            is_live={id: node["_live"] for id, node in written.items()},
            toggled=[
                node["_key"]
                for id, node in written.items()
                if id in stored and stored[id].live not in (None, node["_live"])
            ],
        )

    def _erase(self, keys: list[int], counters: _Counters) -> list[Statement]:
        live = self._column(BY_KEY, "m._live", keys=keys)
        counters.memories -= len(live)
        counters.live -= sum(live)
        pointers = [layout.indexed_id(link.id) for link in self.links(keys, "all")]
        return [
            Statement("MATCH (l:LorepathLink {id: r}) DELETE l", pointers),
            Statement("MATCH (v:LorepathRevision {memory: r}) DELETE v", keys),
            Statement("MATCH (m:Memory {_key: r}) DETACH DELETE m", keys),
        ]

    # Links

    def _put_links(
        self, links: list[LinkRecord], nodes: _Nodes, counters: _Counters
    ) -> list[Statement]:
        """Return the statements that write links.

        An edge's type can't be changed, so ending or restoring a link recreates its edge.
        """
        # Rewrite the links of deleted or restored memories, to hide or show them.
        affected = self.links(nodes.toggled, "all") if nodes.toggled else []
        by_id = {link.id: link for link in (*affected, *links)}
        ends, deleted_ids = self._ends_of(by_id.values(), nodes)
        stored = self._stored_edges(ends)
        kept = []
        removed = []
        made: dict[str, list[Any]] = defaultdict(list)
        pointers = []
        for id, link in by_id.items():
            old = stored.get(id)
            key = old.key if old else None
            is_new_to_us = key is None
            if key is None:
                key = counters.next_key()
                pointers.append(layout.pointer_properties(id, key, *ends[id]))
            state = state_of(link, deleted_ids)
            edge_type = link.type if state == CURRENT else layout.PAST
            stays = old is not None and old.type == edge_type

            properties = layout.edge_properties(link, state, key, *ends[id])
            if old:
                properties["_earlier"] = old.earlier_after(link, state, counters)
            # When converting an edge that MemoryGraph wrote, keep its original properties.
            if not (stays and is_new_to_us):
                properties |= layout.shown_edge_properties(link)
            if stays:
                kept.append([*ends[id], properties])
                continue
            if old:
                removed.append([*ends[id], {"id": id}])
            made[edge_type].append([*ends[id], _without_nulls(properties)])
        return [
            Statement(f"{_THAT_EDGE} SET e += r[2]", kept),
            Statement(f"{_THAT_EDGE} DELETE e", removed),
            *(Statement(_create_edge(edge_type), rows) for edge_type, rows in made.items()),
            Statement(CREATE_POINTER, pointers),
        ]

    def _ends_of(
        self, links: Collection[LinkRecord], nodes: _Nodes
    ) -> tuple[dict[str, tuple[int, int]], set[str]]:
        """Return each link's endpoint keys by its id, and the ids of the deleted endpoints."""
        ids = {id: layout.indexed_id(id) for link in links for id in (link.from_id, link.to_id)}
        found = self._rows(BY_ID, "id, m._key, m._live", keys=list(ids.values()))
        keys = {id: key for id, key, _ in found} | nodes.keys
        is_live = {id: live for id, _, live in found} | nodes.is_live
        ends = {link.id: (keys[ids[link.from_id]], keys[ids[link.to_id]]) for link in links}
        return ends, {id for id, indexed in ids.items() if not is_live[indexed]}

    def _stored_edges(self, ends: dict[str, tuple[int, int]]) -> dict[str, _StoredEdge]:
        sought = [[source, target, {"id": id}] for id, (source, target) in ends.items()]
        columns = "e.id, type(e), e._key, e._state, e._strength, e._earlier"
        rows = self._rows(f"UNWIND $keys AS r {_THAT_EDGE}", columns, keys=sought)
        return {id: _StoredEdge._make(values) for id, *values in rows}


def _node(entry: Entry, old: _StoredNode | None, counters: _Counters) -> Properties:
    """Return the node properties to set for a memory. Mutates `counters`."""
    memory = entry.memory
    key = old.key if old else None
    if key is None:
        key = counters.next_key()
        counters.memories += 1
        if counters.memories % MILESTONE == 0:
            counters.milestones.append(key)
    if old and old.live:
        counters.live -= 1
    if memory.deleted is None:
        counters.live += 1

    properties = layout.node_properties(memory, entry.terms, key)
    shown = layout.shown_node_properties(memory)
    if old is None:
        return properties | shown
    # Keep MemoryGraph's properties through a take-over or upgrade, until an edit changes them.
    if old.rest and shown != layout.shown_node_properties(layout.bare_memory_record(old.rest)):
        properties |= shown
    if old.embedded_texts and old.embedded_texts != [memory.title, memory.summary, memory.content]:
        properties |= {"_vectors": "", "_stamp": counters.next_key()}
    return properties


def _put_revisions(
    writes: WriteSet, nodes: dict[str, Properties], stored: dict[str, _StoredNode]
) -> list[Statement]:
    dropped = []
    added = []
    for memory, _ in writes.memories:
        id = layout.indexed_id(memory.id)
        key = nodes[id]["_key"]
        rest = stored[id].rest if id in stored else None
        if rest and layout.bare_memory_record(rest).revision > memory.first_revision_replaced:
            dropped.append([key, memory.first_revision_replaced])
        added += [layout.revision_properties(revision, key) for revision in memory.earlier]
    return [
        Statement(_DROP_REVISIONS, dropped),
        Statement("CREATE (v:LorepathRevision) SET v = r", added),
    ]


def put_meta(rows: MetaRows) -> list[Statement]:
    new = [layout.meta_properties(*row, value) for row, value in rows.items() if value is not None]
    return [
        Statement(
            "MATCH (n:LorepathMeta {id: r}) DELETE n", [layout.meta_id(*row) for row in rows]
        ),
        Statement("CREATE (n:LorepathMeta) SET n = r", new),
    ]


def _refile(field: str, new_names: Mapping[str, str | None]) -> Statement:
    query = f"""MATCH (c:LorepathChange) WHERE c.{field} = r[0]
        SET c.{field} = r[1], c.rest = replace(c.rest, r[2], r[3])"""
    return Statement(query, [layout.refiling(field, *names) for names in new_names.items()])


def _replace_events(events: list[Event]) -> list[Statement]:
    keys = sorted(event.key for event in events)
    # Events have no index, so one scan finds them all.
    removal = """MATCH (c:LorepathChange) WHERE c.key >= r[0] AND c.key <= r[-1]
        WITH c, r WHERE c.key IN r DELETE c"""
    return [
        Statement(removal, [keys] if keys else []),
        Statement(_CREATE_EVENT, list(map(layout.event_properties, events))),
    ]


def _add_events(events: list[Event], counters: _Counters) -> Statement:
    rows = [layout.event_properties(event._replace(key=counters.next_key())) for event in events]
    return Statement(_CREATE_EVENT, rows)


def _create_edge(type: str) -> str:
    return f"{BETWEEN} CREATE (a)-[e:{layout.edge_type(type)}]->(b) SET e = r[2]"


def _without_nulls(properties: Properties) -> Properties:
    return {name: value for name, value in properties.items() if value is not None}
