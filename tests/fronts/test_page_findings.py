"""The page's lists of secrets and near copies equal a full scan's, and read only what changed."""

import random
from contextlib import ExitStack, suppress

import pytest

from lorepath.errors import LorepathError
from lorepath.graph.internal import Internals
from lorepath.graph.page import findings, review
from lorepath.search import buckets
from tests.contract.building import ids, load, memory, note
from tests.contract.sync.team import Team, settle
from tests.page.conftest import SECRET

TEXT = "Rotate the staging certificates before every quarterly release"
WORDS = [f"{a}{b}{c}x" for a in "bdg" for b in "aiu" for c in "lmnr"]


def agree(graph):
    """Compare the lists with the library's, and return their sizes."""
    copies, secrets = review.copies(graph, None), review.secrets(graph, None)
    groups, found = graph.duplicates(limit=25), graph.secrets(limit=25)
    assert [ids(item.memories) for item in copies.items] == [ids(one.memories) for one in groups]
    shown = [(hit.id, hit.why) for item in secrets.items for hit in item.memories]
    assert shown == [(hit.id, hit.why) for hit in found]
    assert (copies.total, secrets.total) == (groups.total_count, found.total_count)
    return copies.total, secrets.total


@pytest.mark.parametrize("seed", range(3))
def test_the_lists_stay_right_through_any_writes(storing_secrets, graph, seed):
    chance = random.Random(seed)

    def text():
        start = chance.randrange(0, 30, 3)
        words = [*WORDS[start : start + 6], *chance.sample(WORDS, 2)]
        return " ".join(words + [SECRET] * (chance.random() < 0.15))

    def one():
        return chance.choice(stored)

    def undo():
        graph.undo(author=Internals(graph).author, since=graph.changes(limit=1)[0].at)

    stored = [note(graph, "It", text()).id for _ in range(20)]
    writes = [
        lambda: stored.append(note(graph, "It", text()).id),
        lambda: graph.update(one(), content=text()),
        lambda: graph.update(one(), project_path=chance.choice(["shop", "global"])),
        lambda: graph.update(one(), type=chance.choice(["problem", "fix", "general"])),
        lambda: graph.link(one(), chance.choice(["REPLACES", "CAUSES"]), one(), context=text()),
        lambda: [graph.unlink(id=link.id) for link in graph.relationships(limit=1)],
        lambda: graph.delete(one()),
        lambda: graph.merge(one(), [one()]),
        lambda: [graph.restore(hit.id) for hit in graph.deleted(limit=1)],
        lambda: graph.redact(one()),
        lambda: chance.random() < 0.3 and graph.purge(one()),
        lambda: load(graph, [memory(one(), "It", text(), updated_at="2099-01-01T00:00:00Z")]),
        undo,
    ]
    sizes = set()
    for _ in range(90):
        for write in chance.choices(writes, k=chance.choice([1, 1, 3])):
            with suppress(LorepathError):
                write()
        sizes.add(agree(graph))
    assert len(sizes) > 3


def test_deleting_or_purging_a_successor_brings_its_predecessor_back(graph):
    old, _, new = note(graph, "Keys", TEXT), note(graph, "Keys", TEXT), note(graph)
    graph.link(new, "REPLACES", old)
    for write, groups in [(graph.delete, 1), (graph.restore, 0), (graph.purge, 1)]:
        agree(graph)
        write(new.id)
        assert agree(graph) == (groups, 0)


def test_a_mirror_and_a_rollback_are_followed(graph, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text("harmless")
    graph.import_file(folder)
    note(graph, "Keys", TEXT)
    graph.backup(tmp_path / "backup.db")
    assert agree(graph) == (0, 0)
    (folder / "a.md").write_text(f"key {SECRET}")
    graph.import_file(folder)
    note(graph, "Keys", TEXT)
    assert agree(graph) == (1, 1)
    graph.roll_back(tmp_path / "backup.db")
    note(graph)
    assert agree(graph) == (0, 0)


def test_a_sync_is_followed(target, tmp_path):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        ada, bob = team.member("ada"), team.member("bob")
        note(ada, "Keys", TEXT)
        other = note(ada, "Keys", "unrelated").id
        settle(ada, bob)
        assert agree(ada) == (0, 0)
        bob.update(other, content=TEXT)
        settle(bob, ada)
        assert agree(ada) == (1, 0)


def test_an_edit_reads_only_its_own_memory(graph, monkeypatch):
    load(graph, [memory(f"m{n}", content=f"only{n} own{n}") for n in range(50)])
    agree(graph)
    asked = []
    for kind in (findings.Secrets, findings.Copies):
        monkeypatch.setattr(kind, "catch_up", lambda self, store, changed: asked.append(changed))
    graph.update("m7", content="edited")
    for pile in (review.copies, review.secrets) * 2:
        pile(graph, None)
    assert [len(changed) for changed in asked] == [1, 1]


def test_buckets_do_not_depend_on_the_order_of_changes():
    chance = random.Random(1)
    stems = {}

    def change(some, leaving, coming):
        some.change(leaving, coming, lambda keys: None, lambda key, other: (key + other) % 3)
        return some.pairs()

    kept = buckets.Buckets()
    for _ in range(60):
        keys = chance.sample(range(400), 12)
        leaving = [key for key in keys if stems.pop(key, None)]
        coming = {key: set(chance.choices(WORDS, range(1, 37), k=12)) for key in keys[3:]}
        stems |= coming
        assert change(kept, leaving, coming) == change(buckets.Buckets(), [], stems)
