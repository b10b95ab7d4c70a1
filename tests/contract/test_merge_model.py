"""A state machine over merges that last, restores, reverts, statuses and replacement."""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import lorepath
from tests import backends
from tests.conftest import SOAK
from tests.contract.building import dump, ids, import_data, load, memory, waits_for

NAMES = "abcdef"
IDS = st.sampled_from(NAMES)
TYPES = st.sampled_from(["DEPENDS_ON", "DEPENDS_ON", "BLOCKS", "SOLVES", "REPLACES", "RELATED_TO"])


def plain(a, type, b):
    return (min(a, b), type, max(a, b)) if type == "RELATED_TO" else (a, type, b)


class Machine(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.stack = ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        target = self.stack.enter_context(backends.empty_store(backend, self.folder))
        self.graph = self.stack.enter_context(lorepath.open(target))
        # Each deleted memory, with its survivor if it was merged.
        self.gone = {}
        # The links that the user made. One whose copy was ended or refused may or may not show.
        self.links, self.unsure = set(), set()
        # The memories that a revert may have taken merged text from.
        self.reverted = set()

    def teardown(self):
        self.stack.close()

    def live(self, id):
        while id in self.gone:
            id = self.gone[id]
        return id

    def shown(self, links):
        ends = ((self.live(a), type, self.live(b)) for a, type, b in links)
        return {plain(a, type, b) for a, type, b in ends if a and b and a != b}

    def rows(self):
        _, *rows, _ = map(json.loads, dump(self.graph).splitlines())
        memories = [row for row in rows if row["kind"] == "memory" and not row["deleted_at"]]
        live = {row["id"] for row in memories}
        links = [row for row in rows if row["kind"] == "relationship" and not row["valid_until"]]
        return memories, [
            row for row in links if {row["from_memory_id"], row["to_memory_id"]} <= live
        ]

    def current(self):
        return [plain(n["from_memory_id"], n["type"], n["to_memory_id"]) for n in self.rows()[1]]

    def doubt(self, refused):
        lost = self.shown((n.from_memory_id, n.type, n.to_memory_id) for n in refused)
        self.unsure |= {link for link in self.links if self.shown([link]) & lost}

    @initialize(types=st.lists(st.sampled_from(["task", "task", "problem", "fix"]), min_size=6))
    def begin(self, types):
        rows = [
            memory(id, f"title-{id}", f"text-{id}", type=type, importance=number / 10)
            for number, (id, type) in enumerate(zip(NAMES, types, strict=False))
        ]
        load(self.graph, rows)

    @rule(triples=st.lists(st.tuples(IDS, TYPES, IDS), min_size=1, max_size=3))
    def link(self, triples):
        for a, type, b in triples:
            try:
                self.graph.link(a, type, b)
            except (lorepath.CycleError, lorepath.NotFoundError):
                continue
            self.links.add(made := plain(self.live(a), type, self.live(b)))
            self.unsure.discard(made)

    @rule(which=st.integers(0, 20))
    def unlink(self, which):
        if current := sorted(self.current()):
            self.doubt([self.graph.unlink(*(ended := current[which % len(current)]))])
            self.links.discard(ended)
            assert ended not in self.current()

    @rule(a=IDS, b=IDS)
    def merge(self, a, b):
        if a == b or {a, b} & self.gone.keys():
            return
        before = [self.graph.get(id) for id in (a, b)]
        was_open = {a, b} & set(ids(self.graph.search(status="open")))
        result = self.graph.merge(a, [b])
        self.gone[b] = a
        self.doubt(result.refused)
        assert self.graph.get(a).importance == max(one.importance for one in before)
        if was_open and a not in ids(self.graph.search(status="open")):
            assert "was open" in result.note

    @rule(id=IDS)
    def delete(self, id):
        if id not in self.gone:
            self.graph.delete(id)
            self.gone[id] = None

    @rule(which=st.integers(0, 20))
    def restore(self, which):
        restorable = sorted(id for id, into in self.gone.items() if not self.gone.get(into))
        if restorable:
            result = self.graph.restore(id := restorable[which % len(restorable)])
            del self.gone[id]
            self.doubt(result.refused)

    @rule(id=IDS)
    def delete_and_restore_at_once(self, id):
        if id not in self.gone:
            before = set(self.current())
            self.graph.delete(id)
            self.doubt(self.graph.restore(id).refused)
            assert before <= set(self.current()) <= before | self.shown(self.unsure)

    @rule(id=IDS, status=st.sampled_from(["open", "done", ""]))
    def set_status(self, id, status):
        if self.live(id):
            assert self.graph.update(id, status=status).status == (status or None)

    @rule(id=IDS, back=st.integers(0, 20))
    def revert(self, id, back):
        if id not in self.gone:
            self.graph.revert(id, 1 + back % self.graph.get(id).revision)
            self.reverted.add(id)

    @rule()
    def export(self):
        with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "c.db")) as copy:
            import_data(copy, exported := dump(self.graph))
            assert dump(copy) == exported
            # Tasks may wait for each other across types, but no single type has a cycle.
            assert {cycle.type for cycle in copy.detect_cycles()} <= {"waits_for"}

    @invariant()
    def the_store_is_as_the_model_says(self):
        memories, links = self.rows()
        self.the_links_are_those_that_were_made(links)
        self.each_text_is_in_the_memory_that_its_id_leads_to(memories)
        self.the_work_order_and_the_briefing_agree_with_the_links(memories, links)

    def the_links_are_those_that_were_made(self, links):
        current = [plain(n["from_memory_id"], n["type"], n["to_memory_id"]) for n in links]
        assert len(current) == len(set(current))
        assert self.shown(self.links - self.unsure) <= set(current) <= self.shown(self.links)

    def each_text_is_in_the_memory_that_its_id_leads_to(self, memories):
        for row in memories if not self.reverted else ():
            words = {row["title"], *row["content"].split()}
            family = [id for id in NAMES if self.live(id) == row["id"]]
            assert words == {f"{part}-{id}" for id in family for part in ("title", "text")}

    def the_work_order_and_the_briefing_agree_with_the_links(self, memories, links):
        expected = waits_for(memories, links)
        assert {row.id: set(ids(row.waits_for)) for row in self.graph.order()} == expected
        tasks = {row["id"] for row in memories if row["type"] == "task"}
        ready = {id for id in tasks & expected.keys() if not expected[id]}
        assert set(ids(self.graph.brief().ready_tasks)) == ready


def test_merges_and_open_work_behave_as_their_model(backend):
    examples = (40 if backend == "sqlite" else 3) * (20 if SOAK else 1)
    run_state_machine_as_test(
        lambda: Machine(backend), settings=settings(max_examples=examples, stateful_step_count=30)
    )
