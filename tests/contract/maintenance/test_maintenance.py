"""Backups, migration, the doctor, and read-only stores."""

import pytest

import lorepath
from tests.contract.building import awkward_store, chain, counts, dump, load, note


def test_a_backup_is_a_whole_store_and_never_overwrites(graph, tmp_path):
    awkward_store(graph)
    with lorepath.open(graph.backup(tmp_path / "copy.db")) as copy:
        assert dump(copy) == dump(graph)
    with pytest.raises(lorepath.ValidationError, match="never overwrites"):
        graph.backup(tmp_path / "copy.db")


def test_a_migration_there_and_back_is_verified_and_changes_nothing(target, tmp_path):
    with lorepath.open(tmp_path / "first.db") as first:
        awkward_store(first)
        assert first.migrate(target).verified and first.migrate(target).verified
        original = dump(first)
    with lorepath.open(target) as middle:
        assert middle.migrate(tmp_path / "last.db").verified
    with lorepath.open(tmp_path / "last.db") as last:
        assert dump(last) == original


def test_a_migration_that_meets_other_versions_fails_its_verification(graph, target, tmp_path):
    load(graph, ["a"])
    graph.update("a", title="Changed there")
    with lorepath.open(tmp_path / "source.db") as source:
        load(source, ["a", "b"])
        with pytest.raises(lorepath.StoreError, match="failed verification"):
            source.migrate(target)
    assert graph.get("a").title == "Changed there"


def test_an_import_that_is_cut_short_is_undone_or_says_so_and_then_completes(graph, backend):
    def stop(stage, done, total):
        raise KeyboardInterrupt

    links = chain([f"m{n}" for n in range(2_100)])
    with pytest.raises(KeyboardInterrupt):
        load(graph, [], links, progress=stop)
    status = graph.status()
    assert (status.memories, status.unfinished) == (
        (0, []) if backend == "sqlite" else (2_000, ["import given.json"])
    )
    load(graph, [], links)
    assert (counts(graph), graph.status().unfinished) == ((2_100, 2_099, 0), [])


def test_repairing_a_healthy_store_changes_nothing(graph):
    awkward_store(graph)
    before = dump(graph)
    checkup = graph.doctor(repair=True)
    assert (checkup.ok, checkup.repaired, dump(graph)) == (True, [], before)
    assert graph.search("passwd").total_count == 1


def test_a_read_only_graph_reads_and_refuses_every_change(graph, target):
    stored = note(graph)
    with lorepath.open(target, read_only=True) as reader:
        assert reader.get(stored.id).title == stored.title
        for change in (
            lambda: note(reader),
            lambda: reader.delete(stored.id),
            lambda: load(reader, ["a"]),
        ):
            with pytest.raises(lorepath.StoreError, match="read-only"):
                change()
    with pytest.raises(lorepath.StoreError, match="closed"):
        reader.status()
