"""A later export brings its edits and deletions, and never undoes what came after them."""

import os

import pytest

import lorepath
from lorepath.render import reports
from lorepath.render.style import PLAIN
from tests.contract.building import chain, counts, dump, ids, import_data, jsonl, link, load, note


@pytest.fixture
def source(tmp_path):
    with lorepath.open(tmp_path / "source.db") as opened:
        load(opened, [], chain("abcd"))
        yield opened


def change(graph):
    graph.link("a", "DEPENDS_ON", "b", strength=0.9, context="measured")
    graph.unlink("b", "DEPENDS_ON", "c")
    graph.delete("d")


def test_link_edits_endings_deletions_and_restores_are_applied(graph, source, tmp_path):
    import_data(graph, dump(source))
    change(source)
    report = import_data(graph, dump(source))
    changes = report.relationships_updated, report.relationships_ended, report.memories_removed
    assert (changes, report.left_out, dump(graph)) == ((1, 1, 1), {}, dump(source))
    assert "up to date" in reports.imported(import_data(graph, dump(source)), PLAIN)
    source.restore("d")
    graph.import_file(source.backup(tmp_path / "backup.db"))
    assert dump(graph) == dump(source) and graph.doctor().ok
    assert ids(graph.related("d")) == ["c"]


def test_a_second_migration_passes_its_check(target, source):
    source.migrate(target)
    change(source)
    assert source.migrate(target).verified
    source.restore("d")
    assert source.migrate(target).verified


def test_an_earlier_export_undoes_nothing_and_says_what_it_left_out(graph, source):
    import_data(graph, earlier := dump(source))
    change(graph)
    before = dump(graph)
    report = import_data(graph, earlier)
    assert dump(graph) == before and sum(report.left_out.values()) == 3
    assert "up to date" not in reports.imported(report, PLAIN)


def test_a_deletion_never_beats_a_later_edit_or_restore(graph, source):
    import_data(graph, dump(source))
    change(source)
    graph.update("d", content="still needed")
    graph.link("b", "DEPENDS_ON", "c", strength=1)
    assert sum(import_data(graph, dump(source)).left_out.values()) == 2
    assert counts(graph) == (4, 3, 0)
    import_data(source, dump(graph))
    assert dump(source) == dump(graph)

    source.delete("a")
    import_data(graph, deleted := dump(source))
    graph.restore("a")
    import_data(graph, deleted)
    assert graph.get("a").relationships_total == 1


def test_skipping_duplicates_applies_no_edit_or_deletion_and_spoils_no_later_import(graph, source):
    import_data(graph, before := dump(source))
    change(source)
    source.link("b", "DEPENDS_ON", "c", strength=0.1)
    report = import_data(graph, dump(source), skip_duplicates=True)
    assert dump(graph) == before and sum(report.left_out.values()) == 4
    import_data(graph, dump(source))
    assert dump(graph) == dump(source)


def test_where_edits_have_no_dates_the_stores_version_is_kept_and_reported(graph):
    load(graph, [], [link("a", "SOLVES", "b", strength=0.2)])
    report = import_data(graph, jsonl([], [link("a", "SOLVES", "b", strength=0.9)]))
    assert report.left_out == {"relationships whose version here was kept": 1}
    assert graph.get("a").relationships[0].strength == 0.2


def test_rolling_back_gives_the_backup_and_keeps_what_it_replaces(graph, tmp_path):
    load(graph, [], chain("abcd", "part of"))
    backup = graph.backup(tmp_path / "backup.db")
    then = dump(graph)
    graph.update("a", content="spoiled")
    graph.purge("d")
    note(graph)
    now = dump(graph)
    kept = graph.roll_back(backup)
    assert dump(graph) == then and graph.doctor().ok and graph.copies() == [kept]
    graph.roll_back(kept)
    assert dump(graph) == now
    with pytest.raises(lorepath.ValidationError, match="no Lorepath backup"):
        graph.roll_back(tmp_path / "missing.db")


def test_exporting_notes_again_removes_our_stale_ones_and_names_the_others(graph, tmp_path):
    vault = tmp_path / "vault"
    renamed, purged, annotated = (note(graph, title).id for title in ("Old", "Secret", "Annotated"))
    graph.export(vault, format="markdown")
    (mine := vault / "Mine.md").write_text("my own")
    (edited,) = vault.glob("Annotated *.md")
    edited.write_text("with my remarks")
    graph.update(renamed, title="New")
    graph.purge(purged)
    graph.delete(annotated)
    removal, remark = graph.export(vault, format="markdown").notes
    assert "2 notes" in removal and edited.name in remark
    assert sorted(file.name.split()[0] for file in vault.glob("*.md")) == [
        "Annotated",
        "Mine.md",
        "New",
    ]
    assert mine.read_text() == "my own"
    assert not any("Secret" in (vault / name).read_text() for name in os.listdir(vault))


def test_exported_tags_are_valid_in_obsidian(graph, tmp_path):
    note(graph, tags=["node.js", "c#", "c++", "2024", "a b/c", "größe", "?!"])
    report = graph.export(tmp_path / "vault", format="markdown")
    (text,) = (file.read_text(encoding="utf-8") for file in (tmp_path / "vault").glob("*.md"))
    assert 'tags: ["node-js", "c-sharp", "c-plus-plus", "_2024", "a-b/c", "größe", "_"]' in text
    assert 'original_tags: ["node.js", "c#"' in text and "respelled" in report.changes[0]
