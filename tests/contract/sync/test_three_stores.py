"""Three stores with skewed clocks, random writes of every kind, and real git between them."""

import random
import time
from contextlib import suppress

import pytest

import lorepath
from lorepath.base import times
from tests.conftest import SOAK
from tests.contract.building import dump, ids, note
from tests.contract.sync.team import settle, shared

SKEWS = [0, 3 * times.DAY, -3 * times.DAY]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # The memory that each acknowledged word went into, and the words that were erased.
        self.words, self.erased, self.purged = {}, set(), set()
        self.count = 0

    def word(self):
        self.count += 1
        return f"word{self.count}x"

    def write(self, graph):
        live = [hit for hit in graph.search() if "private" not in hit.tags]
        live.sort(key=lambda hit: hit.created_at)
        a, b = ids(self.random.sample(live, 2)) if len(live) > 1 else (None, None)
        word = self.word()
        match self.random.randrange(16) if a else 0:
            case 0:
                self.words[word] = note(graph, "Note", word).id
            case 1 | 2:
                self.words[word] = graph.update(a, append=word).id
            case 3:
                self.words[word] = graph.update(a, title=word, importance=self.random.random()).id
            case 4 | 5 | 6:
                graph.link(a, self.random.choice(["DEPENDS_ON", "DEPENDS_ON", "RELATED_TO"]), b)
            case 7:
                graph.unlink(id=next(iter(ids(graph.get(a).relationships)), "none"))
            case 8:
                graph.delete(a)
            case 9 | 10:
                graph.restore(self.random.choice(ids(graph.deleted()) or ["none"]))
            case 11:
                graph.merge(a, [b])
            case 12:
                graph.revert(a, 1)
            case 13:
                note(graph, "PRIVATE", tags=["private"], links=[("DEPENDS_ON", a)])
            case 14:
                graph.confirm(a)
            case 15 if self.random.random() < 0.5:
                graph.purge(a)
                self.purged.add(a)
            case 15:
                erased = graph.get(a).content.split()[-1]
                graph.redact(a, erased if erased in self.words else word)
                self.erased.add(erased)


@pytest.mark.parametrize("seed", range(200 if SOAK else 3))
def test_three_stores_come_to_agree_with_nothing_lost(team, seed, monkeypatch):
    graphs = [team.member(name) for name in ("ada", "bob", "eve")]
    writer = Writer(seed)
    for word in (writer.word() for _ in range(5)):
        writer.words[word] = note(graphs[0], "Note", word).id
    settle(*graphs)
    for _ in range(45):
        graph, skew = writer.random.choice(list(zip(graphs, SKEWS, strict=True)))
        monkeypatch.setattr(times, "now", lambda skew=skew: time.time_ns() // 1_000 + skew)
        if writer.random.random() < 0.25:
            graph.sync(pull=writer.random.random() < 0.2)
        else:
            with suppress(lorepath.ValidationError):
                writer.write(graph)
    # A merge is held back once what it took in is purged.
    for graph in graphs * 2:
        for held in graph.sync().held_back:
            with suppress(lorepath.NotFoundError):
                graph.confirm(held.id)
    settle(*graphs)
    assert "PRIVATE" not in team.history()
    everywhere = "".join(map(dump, graphs))
    for word, id in writer.words.items():
        assert word in everywhere or word in writer.erased or id in writer.purged
    settle(*graphs)
    for graph in graphs:
        assert not graph.detect_cycles().total_count and graph.doctor().ok
        assert writer.purged.isdisjoint(shared(graph)[0])
        assert (graph.sync().sent, graph.sync().received) == (0, 0)
