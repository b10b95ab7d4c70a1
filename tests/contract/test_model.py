"""A state machine drives a store beside a plain model of it, and the two must never disagree."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import networkx as nx
import pytest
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
from tests.contract.building import dump, ids, import_data, note

WORDS = st.sampled_from(["amber", "birch", "cedar", "ölfeld"])
TEXTS = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
TYPES = st.sampled_from(["DEPENDS_ON", "DEPENDS_ON", "SOLVES", "RELATED_TO"])
PICKS = st.integers(0, 11)


class Machine(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.stack, self.folder = ExitStack(), Path(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, self.folder)
        self.target = self.stack.enter_context(backends.empty_store(backend, self.folder))
        self.graph = lorepath.open(self.target)
        self.texts, self.deleted, self.links = {}, set(), set()
        # Each memory's texts so far, and how many rows the feed should have.
        self.revisions, self.changes = {}, 0
        # A walk under way: its word, its cursor, what it has yet to yield, and what it has yielded.
        self.walk = None

    def teardown(self):
        self.graph.close()
        self.stack.close()

    def pick(self, number):
        return list(self.texts)[number % len(self.texts)]

    def shown(self, type=None):
        return {n for n in self.links if self.deleted.isdisjoint(n) and type in (None, n[1])}

    def matching(self, word):
        return {
            id for id, text in self.texts.items() if word in text.split() and id not in self.deleted
        }

    def closes_cycle(self, a, type, b):
        edges = nx.DiGraph((x, y) for x, _, y in self.shown(type))
        return a == b or (
            type != "RELATED_TO" and a in edges and b in edges and nx.has_path(edges, b, a)
        )

    def changed(self, id):
        if self.walk:
            self.walk["owed"].discard(id)
            self.walk["changed"].add(id)

    def edited(self, id, text):
        self.changed(id)
        if text != self.texts[id]:
            self.texts[id] = text
            self.revisions[id].append(text)
            self.changes += 1

    def took(self, survivor):
        """A merge, or its undoing, is one row of the feed whether or not the text changes."""
        changes = self.changes
        self.edited(survivor, self.graph.get(survivor).content)
        self.changes = changes + 1

    def forget(self, id):
        assert self.graph.purge(id) == 1
        del self.texts[id]
        self.deleted.remove(id)
        self.links = {link for link in self.links if id not in link}

    @initialize(texts=st.lists(TEXTS, min_size=4, max_size=6))
    def begin(self, texts):
        for text in texts:
            self.store(text)

    @rule(text=TEXTS)
    def store(self, text):
        id = note(self.graph, content=text).id
        self.texts[id], self.revisions[id] = text, [text]
        self.changes += 1

    @rule(which=PICKS, text=TEXTS)
    def update(self, which, text):
        if (id := self.pick(which)) in self.deleted:
            with pytest.raises(lorepath.NotFoundError):
                self.graph.update(id, content=text)
        else:
            self.graph.update(id, content=text)
            self.edited(id, text)

    @rule(which=PICKS, back=PICKS)
    def revert(self, which, back):
        if (id := self.pick(which)) not in self.deleted:
            place = back % len(self.revisions[id])
            self.graph.revert(id, place + 1)
            self.edited(id, self.revisions[id][place])

    @rule(which=PICKS)
    def read_revisions(self, which):
        if (id := self.pick(which)) not in self.deleted:
            numbers = range(1, self.graph.get(id).revision + 1)
            assert [self.graph.get(id, revision=n).content for n in numbers] == self.revisions[id]

    @rule(a=PICKS, b=PICKS, undo=st.booleans())
    def merge(self, a, b, undo):
        survivor, other = self.pick(a), self.pick(b)
        if survivor == other or self.deleted & {survivor, other}:
            return
        links_before, text_before = self.shown(), self.texts[survivor]
        result = self.graph.merge(survivor, [other])
        self.deleted.add(other)
        self.changed(other)
        self.took(survivor)
        assert set(self.texts[survivor].split()) == {
            *text_before.split(),
            *self.texts[other].split(),
        }
        assert self.graph.get(other).id == survivor

        refused = {(n.from_memory_id, n.type, n.to_memory_id) for n in result.refused}
        copies = set()
        for link in links_before:
            if other in link and survivor not in link:
                source, type, target = copy = tuple(
                    survivor if end == other else end for end in link
                )
                is_there = type == "RELATED_TO" and (target, type, source) in self.links | copies
                if link not in refused and not is_there:
                    copies.add(copy)
        copies -= self.links
        self.links |= copies
        assert result.relationships == len(copies)
        assert all(self.closes_cycle(*(survivor if n == other else n for n in r)) for r in refused)

        if undo:
            assert self.graph.restore(other).refused == []
            self.deleted.remove(other)
            self.links -= copies
            self.took(survivor)
            assert (self.texts[survivor], self.shown()) == (text_before, links_before)
        else:
            self.forget(other)

    @rule(which=PICKS)
    def delete_or_restore(self, which):
        self.changed(id := self.pick(which))
        self.changes += 1
        if id not in self.deleted:
            self.graph.delete(id)
            self.deleted.add(id)
            return
        refused = {
            (n.from_memory_id, n.type, n.to_memory_id) for n in self.graph.restore(id).refused
        }
        self.deleted.remove(id)
        self.links -= refused
        assert all(self.closes_cycle(*link) for link in refused)

    @rule(which=PICKS)
    def purge(self, which):
        if (id := self.pick(which)) in self.deleted and len(self.texts) > 2:
            self.forget(id)

    @rule(triples=st.lists(st.tuples(PICKS, TYPES, PICKS), min_size=1, max_size=4))
    def link(self, triples):
        for a, type, b in ((self.pick(a), type, self.pick(b)) for a, type, b in triples):
            if self.deleted & {a, b} or self.closes_cycle(a, type, b):
                with pytest.raises(
                    lorepath.NotFoundError if self.deleted & {a, b} else lorepath.CycleError
                ):
                    self.graph.link(a, type, b)
            else:
                before = dump(self.graph)
                made = self.graph.link(a, type, b)
                link = (made.from_memory_id, type, made.to_memory_id)
                # Making a merge's copy again makes it the user's own, which is a change too.
                self.changes += link not in self.links or dump(self.graph) != before
                self.links.add(link)

    @rule(which=PICKS)
    def unlink(self, which):
        place = list(self.texts).index
        if shown := sorted(
            self.shown(), key=lambda link: (place(link[0]), link[1], place(link[2]))
        ):
            self.graph.unlink(*(link := shown[which % len(shown)]))
            self.links.remove(link)
            self.changes += 1

    @rule(word=WORDS)
    def search(self, word):
        page = self.graph.search(word, limit=1000)
        assert (sorted(ids(page)), page.total_count) == (
            sorted(self.matching(word)),
            len(self.matching(word)),
        )

    @rule(word=WORDS)
    def next_page(self, word):
        walk = self.walk or {
            "word": word,
            "cursor": None,
            "owed": self.matching(word),
            "changed": set(),
        }
        page = self.graph.search(walk["word"], limit=2, cursor=walk["cursor"])
        assert set(ids(page)) <= walk["owed"] | walk["changed"]
        walk["owed"] -= set(ids(page))
        assert page.has_more or not walk["owed"]
        self.walk = walk | {"cursor": page.next_cursor} if page.has_more else None

    @rule(a=PICKS, b=PICKS)
    def path(self, a, b):
        if self.deleted.isdisjoint(ends := (self.pick(a), self.pick(b))):
            edges = nx.Graph((x, y) for x, _, y in self.shown())
            edges.add_nodes_from(ends)
            distance = nx.single_source_shortest_path_length(edges, ends[0], 10).get(ends[1])
            assert self.graph.path(*ends, max_depth=10).shortest_distance == distance

    @rule()
    def export(self):
        with (
            tempfile.TemporaryDirectory() as folder,
            lorepath.open(Path(folder, "copy.db")) as copy,
        ):
            import_data(copy, exported := dump(self.graph))
            assert dump(copy) == exported
            assert {hit.id: copy.get(hit.id).content for hit in copy.search(limit=1000)} == {
                id: text for id, text in self.texts.items() if id not in self.deleted
            }

    @rule()
    def reopen(self):
        self.graph.close()
        self.graph = lorepath.open(self.target)
        checkup = self.graph.doctor()
        assert (checkup.problems, checkup.cycles) == ([], 0)

    @invariant()
    def the_counts_agree(self):
        status = self.graph.status()
        assert (status.memories, status.deleted_memories) == (
            len(self.texts) - len(self.deleted),
            len(self.deleted),
        )
        assert status.relationships == len(self.shown())
        assert self.graph.changes(limit=1).total_count == self.changes


def test_a_store_behaves_as_its_model(backend):
    examples = (25 if backend == "sqlite" else 6) * (20 if SOAK else 1)
    run_state_machine_as_test(
        lambda: Machine(backend), settings=settings(max_examples=examples, stateful_step_count=50)
    )
