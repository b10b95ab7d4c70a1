"""Secrets: the warning, the mask, the list, and erasing one."""

from pathlib import Path

import pytest

import lorepath
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from tests.contract.building import dump, ids, import_data, link, load, memory, note
from tests.test_secret_shapes import AWS, GITHUB, KEYS


def test_a_write_is_stored_with_a_warning_and_lists_mask_it(storing_secrets, graph, tmp_path):
    stored = note(
        graph, f"Key {AWS}", f"{'a ' * 350}{KEYS[6]} end", type="decision", summary=GITHUB
    )
    assert "an AWS access key" in stored.note and f"lorepath redact {stored.id}" in stored.note
    other = note(graph, "Other", links=[("RELATED_TO", stored.id)])
    assert "GitHub" in graph.link(other.id, "CAUSES", stored.id, context=GITHUB).note
    shown = [graph.brief(), graph.search(), graph.recall("key end"), graph.related(other.id)]
    shown += [graph.path(other.id, stored.id), graph.changes(), graph.secrets()]
    for result in [stored.note, *(one.to_dict() for one in shown)]:
        assert not any(key[:14] in str(result) for key in (AWS, GITHUB, KEYS[6]))
    assert graph.search("key").results[0].title == "Key [secret]"
    assert AWS in graph.get(stored.id).title and AWS in dump(graph)
    for format, count in {"jsonl": 2, "json": 2, "csv": 2, "graphml": 2, "markdown": 1}.items():
        assert graph.export(tmp_path / format, format=format).secrets == count, format


def test_secrets_are_found_in_every_place(graph):
    rows = [memory("context", context={"a": [{"b": AWS}]}), memory("edited", content=AWS), "clean"]
    report = load(graph, [*rows, memory("deleted", AWS)], [link("x", "CAUSES", "y", context=AWS)])
    assert "4 memories have a secret" in report.notes[0]
    assert "history still holds" in graph.update("edited", content="gone").note
    graph.delete("deleted")
    found = {hit.id: hit.why for hit in graph.secrets()}
    assert found == {
        "context": "an AWS access key",
        "edited": "an AWS access key in an earlier revision",
        "deleted": "an AWS access key, deleted",
        "x": "an AWS access key in a link",
    }
    assert (graph.doctor().ok, graph.doctor().secrets) == (True, 4)
    for id in found:
        graph.redact(id)
    assert graph.secrets().total_count == 0 and AWS not in dump(graph)


@pytest.mark.parametrize(
    "fields",
    [
        {"title": AWS},
        {"summary": AWS},
        {"content": AWS},
        {"tags": ["fine", AWS]},
        {"context": {"a": [{"b": AWS}]}},
    ],
)
def test_by_default_a_write_is_refused_and_an_import_loses_nothing(graph, fields):
    (name,) = fields
    load(graph, ["clean"])
    for write in (lambda: note(graph, **fields), lambda: graph.update("clean", **fields)):
        with pytest.raises(lorepath.ValidationError, match=f"access key in its {name}") as refusal:
            write()
        assert AWS.lower() not in str(refusal.value).lower()
    assert load(graph, [memory("old", **fields)]).memories_added == 1
    assert ids(graph.secrets()) == ["old"]


def test_no_cut_and_no_other_field_hides_a_secret_from_the_mask(graph, tmp_path):
    key = "Kq9/zLm2VbT4" + "xR7nHd3WcY8u" + "Pj5sGf1QaZ6e" + "Xo0B"
    load(graph, [memory("aws", "AWS secret key", content=key)])
    (tmp_path / "a.md").write_text(f"{'word ' * 43}[[b]] {GITHUB} end")
    graph.import_file(tmp_path)
    assert graph.search("aws").results[0].snippet == "[secret]"
    assert GITHUB[:8] not in str(graph.path("a", "b").to_dict())
    for text in (GITHUB, f"db://ada:{GITHUB[4:20]}@db.corp.test"):
        assert not any(
            GITHUB[4:9] in masked(one_line(f"a {text} b", most)) for most in range(4, 50)
        )


def test_a_mask_is_not_written_over_its_secret(graph):
    load(
        graph,
        [memory("a", AWS, content=f"Use {AWS}."), "b"],
        [link("a", "CAUSES", "b", context=AWS)],
    )
    for write in (
        lambda: graph.update("a", content="Use [secret]. More."),
        lambda: graph.link("a", "CAUSES", "b", context="[secret], still"),
    ):
        with pytest.raises(lorepath.ValidationError, match="has the mask"):
            write()
    assert AWS in graph.update("a", append="Lists show [secret].").content


def test_refuse_stores_no_new_secret(graph, target, monkeypatch, tmp_path):
    load(graph, [memory("old", content=AWS), "clean"])
    monkeypatch.setenv("LOREPATH_SECRETS", "Refuse")
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "a.md").write_text("[[b]]")
    (tmp_path / "vault" / "b.md").write_text(f"[[a]] {GITHUB}")
    with lorepath.open(target) as strict:
        for write in (
            lambda: note(strict, content=GITHUB),
            lambda: strict.update("clean", append=GITHUB),
            lambda: strict.link("old", "CAUSES", "clean", context=GITHUB),
        ):
            with pytest.raises(lorepath.ValidationError, match="a GitHub token") as refusal:
                write()
            assert GITHUB not in str(refusal.value)
        assert strict.update("old", importance=1).revision == 2
        for report in (
            load(strict, [memory("new", content=GITHUB), "fine"]),
            strict.import_file(tmp_path / "vault"),
        ):
            assert report.memories_added == 1 and "secret" in str(report.left_out)
    assert GITHUB not in dump(graph)
    assert graph.import_file(tmp_path / "vault").relationships_added == 2
    with pytest.raises(lorepath.ValidationError, match=r"vault/b\.md"):
        graph.redact(graph.get("b").id)


@pytest.mark.parametrize("redacted", ["a", "h"])
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_redaction_reaches_revisions_merged_copies_and_links(
    graph, target, backend, redacted, is_undone
):
    rows = [memory("a", content="Use Swordfish9 to log in", tags=["Swordfish9"]), "h"]
    load(graph, rows, [link("a", "CAUSES", "x", context="with Swordfish9")])
    graph.update("a", append="More")
    graph.merge("h", ["a"])
    if is_undone:
        graph.restore("a")
    before = dump(graph)
    result = graph.redact(redacted, "Swordfish9")
    assert (sorted(ids(result.memories)), result.relationships) == (["a", "h"], 2)
    assert graph.changes().results[0].action == "redacted" and graph.doctor().ok
    if backend == "sqlite":
        files = Path(target).parent.glob(f"{Path(target).name}*")
        assert not any(b"wordfish9" in file.read_bytes() for file in files)
    import_data(graph, before)
    assert "wordfish9" not in dump(graph) and not graph.search("swordfish9").total_count
    if not is_undone:
        assert graph.restore("a").note is None
    assert graph.get("a").content == "Use [redacted] to log in\nMore"
    assert (graph.get("a").revision, graph.get("h").content) == (2, "text")


def test_a_text_that_is_not_there_is_an_error(graph):
    load(graph, ["a"])
    assert "no secret" in graph.redact("a").note
    for text in ("Text", " "):
        with pytest.raises(lorepath.ValidationError):
            graph.redact("a", text)


def test_survivors_are_named_for_a_purge_even_once_the_merge_is_undone(graph):
    load(graph, ["a", "h", "y"])
    graph.merge("h", ["a"])
    graph.merge("y", ["h"])
    assert (ids(graph.survivors("a")), ids(graph.survivors())) == (["h", "y"], ["y"])
    graph.restore_many(["a", "h"])
    assert (ids(graph.survivors("a")), graph.survivors("y")) == (["h", "y"], [])
