"""Storing, naming, editing, deleting and restoring memories."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

import lorepath
from lorepath import ConflictError, NotFoundError, StoreError, ValidationError
from tests.contract.building import (
    chain,
    counts,
    dump,
    ids,
    link,
    load,
    memory,
    note,
    rows_of,
    walk,
)

TYPES = [
    *(
        "task",
        "code_pattern",
        "problem",
        "solution",
        "project",
        "technology",
        "error",
        "fix",
        "command",
    ),
    *("file_context", "workflow", "general", "conversation", "decision", "pattern"),
]


def nested(levels):
    value = {}
    for _ in range(levels - 1):
        value = {"in": value}
    return value


REFUSED = [
    ({"title": "x" * 501}, "title.*500"),
    ({"title": " \n"}, "title must not be empty"),
    ({"title": 7}, "title must be text"),
    ({"title": "a\0b"}, "title holds a NUL"),
    ({"content": ""}, "content must not be empty"),
    ({"content": "x" * 1_000_001}, "content.*1,000,000"),
    ({"content": "half \ud83d"}, "content holds a lone surrogate"),
    ({"summary": "x" * 2_001}, "summary.*2,000"),
    ({"tags": [f"t{n}" for n in range(101)]}, "tags.*100"),
    ({"tags": ["x" * 101]}, "tag.*100"),
    ({"tags": ["x"] * 10_001}, "tags.*10,000"),
    ({"tags": ["a\0"]}, "tag holds a NUL"),
    ({"tags": [1]}, "tags must be text"),
    ({"tags": 1}, "tags must be a list"),
    *(
        ({"importance": value}, "importance.*0 to 1")
        for value in (-0.1, 1.1, float("nan"), True, "high")
    ),
    ({"context": {"k": "x" * 65_536}}, "context.*64 KB"),
    ({"context": nested(33)}, "context.*32 levels"),
    ({"context": nested(5_000)}, "context.*32 levels"),
    ({"context": {"k": float("inf")}}, "context.*JSON"),
    ({"context": {"k": object()}}, "context.*JSON"),
    ({"context": ["k"]}, "context must be an object"),
    ({"type": "soluton"}, "Nearest: solution"),
    ({"type": "tana_node"}, "Tana"),
]


def test_a_memory_comes_back_as_it_was_stored_after_reopening(target):
    context = {
        "project_path": "/srv/shop",
        "own key": [1, 2.5, None, {"größe": True}],
        "big": 2**70,
        "nul": "a\0b",
    }
    fields = {
        "title": 'O\'Neil \\ "x" `y` $z',
        "content": "café 🙂\r\n\x1b[31m\u2028[1, 2]",
        "summary": "null",
    }
    fields |= {
        "type": "decision",
        "tags": ["b", "a"],
        "importance": 0.123456789012345,
        "context": context,
    }
    with lorepath.open(target) as graph:
        stored = graph.store(**fields)
    with lorepath.open(target) as graph:
        found = graph.get(stored.id)
    assert {name: getattr(found, name) for name in fields} == fields
    assert found.created_at == found.updated_at == stored.created_at


def test_a_memory_has_defaults_and_times_in_utc(graph):
    found = graph.get(note(graph).id).to_dict()
    assert (found["importance"], found["tags"], found["summary"], found["context"]) == (
        0.5,
        [],
        None,
        {},
    )
    assert found["created_at"].endswith("+00:00")
    assert abs(datetime.fromisoformat(found["created_at"]) - datetime.now(UTC)) < timedelta(hours=1)


def test_every_memory_type_is_accepted_in_any_letter_case(graph):
    assert [note(graph, type=type.upper()).type for type in TYPES] == TYPES
    assert graph.statistics().memories_by_type == dict.fromkeys(TYPES, 1)


def test_fields_at_their_limits_are_stored_whole(graph):
    fields = {"title": "é" * 500, "summary": "s" * 2_000, "content": "word " * 199_999 + "last."}
    fields |= {
        "tags": [f"{n:0100}" for n in range(100)],
        "context": nested(32) | {"k": "x" * 65_000},
    }
    found = graph.get(note(graph, **fields).id)
    assert {name: getattr(found, name) for name in fields} == fields
    assert ids(graph.search("last")) == [found.id]


def test_a_write_that_breaks_a_limit_is_refused_by_name_and_the_memory_stays_readable(graph):
    kept = note(graph)
    before = dump(graph)
    for fields, message in REFUSED:
        with pytest.raises(ValidationError, match=message):
            note(graph, **fields)
        with pytest.raises(ValidationError, match=message):
            graph.update(kept.id, **fields)
    assert dump(graph) == before


def test_tags_are_trimmed_lower_cased_in_every_script_and_kept_once(graph):
    tags = [" Redis ", "#redis", "CAFÉ", "cafe\u0301", "ОШИБКА", "", "#", "c#", "# #Deep", "検索"]
    assert graph.get(note(graph, tags=tags).id).tags == [
        "redis",
        "café",
        "ошибка",
        "c#",
        "deep",
        "検索",
    ]
    assert note(graph, tags="one tag").tags == ["one tag"]
    assert note(graph, tags=iter(["a", "b"])).tags == ["a", "b"]


def test_storing_names_the_memories_with_the_same_title_and_content(graph):
    first, gone = note(graph, "Rule", "Same"), note(graph, "Rule", "Same")
    graph.delete(gone.id)
    assert note(graph, "Rule", "Other").duplicates == []
    assert ids(note(graph, "Rule", "Same").duplicates) == [first.id]


def test_an_update_replaces_only_what_is_given(graph):
    old = note(
        graph, "Old title", "Body", summary="Brief", tags=["a"], importance=0.9, context={"k": 1}
    )
    graph.update(old.id, title="New heading", type="fix", tags=None)
    new = graph.get(old.id)
    assert (new.title, new.type, new.content, new.tags, new.context) == (
        "New heading",
        "fix",
        "Body",
        ["a"],
        {"k": 1},
    )
    assert new.created_at == old.created_at < new.updated_at
    assert (ids(graph.search("old")), ids(graph.search("heading"))) == ([], [old.id])
    assert graph.get("new heading").id == old.id


def test_an_update_can_empty_the_optional_fields(graph):
    id = note(graph, summary="Brief", tags=["a"], context={"project_path": "/p"}).id
    graph.update(id, summary="", tags=[], context={}, importance=0)
    new = graph.get(id)
    assert (new.summary, new.tags, new.context, new.importance) == (None, [], {}, 0)
    assert ids(graph.search(tags=["a"])) == ids(graph.search("brief")) == []


def test_an_edit_is_refused_if_another_came_first(graph):
    old = note(graph)
    graph.update(old.id, content="first", expected_updated_at=old.to_dict()["updated_at"])
    with pytest.raises(ConflictError, match="Another edit came first"):
        graph.update(old.id, content="second", expected_updated_at=old.updated_at)
    assert graph.get(old.id).content == "first"


def test_a_name_is_an_id_first_and_then_an_exact_title_in_any_case(graph):
    load(graph, [memory("a", "b"), memory("b", "Größe ÉTÉ"), memory("-0VBtp02x2hY", "Ошибка")])
    found = [
        graph.get(name).id for name in ("b", "B", "GRÖSSE e\u0301té", " ошибка ", "-0VBtp02x2hY")
    ]
    assert found == ["b", "a", "b", "-0VBtp02x2hY", "-0VBtp02x2hY"]


def test_an_ambiguous_title_is_an_error_that_lists_five_candidates(graph):
    load(graph, [memory(f"m{n}", "Objective", f"goal {n}") for n in range(7)])
    with pytest.raises(ValidationError, match="7 memories") as caught:
        graph.get("objective")
    assert str(caught.value).count("(ID: m") == str(caught.value).count("goal") == 5


def test_an_unknown_name_is_an_error_that_lists_near_ones(graph):
    load(graph, [memory("a", "Checkout times out")])
    for name in ("Checkout", "Chekout times out"):
        with pytest.raises(NotFoundError, match=r"(?s)Memory not found.*\(ID: a\)"):
            graph.get(name)
    for name in ("", "%", "a\0", "\ud800"):
        with pytest.raises(NotFoundError):
            graph.get(name)


def test_edits_take_ids_only(graph):
    load(graph, [memory("a", "Title")])
    for edit in (
        graph.delete,
        graph.purge,
        graph.restore,
        lambda name: graph.update(name, content="new"),
    ):
        with pytest.raises(NotFoundError, match=r"(?s)takes an id.*\(ID: a\)"):
            edit("Title")


def test_relationships_come_with_a_memory_only_when_asked_for(graph):
    load(graph, links=[link("hub", "CAUSES", f"n{n}") for n in range(30)])
    whole = graph.get("hub")
    assert (len(whole.relationships), whole.relationships_total) == (20, 30)
    assert "relationships" not in graph.get("hub", include_relationships=False).to_dict()


def test_statistics_work_on_an_empty_store(graph):
    found = graph.statistics()
    assert (found.total_memories, found.total_relationships, found.average_importance) == (0, 0, 0)
    assert counts(graph) == (0, 0, 0)
    assert (
        graph.search().total_count
        == graph.recent().total_count
        == graph.detect_cycles().total_count
        == 0
    )
    assert graph.doctor().ok


def test_statistics_count_by_type(graph):
    links = [
        link("a", "SOLVES", "b", confidence=0.6),
        link("b", "CAUSES", "a", valid_until="2021-01-01"),
    ]
    load(
        graph,
        [memory("a", type="fix", importance=1), memory("b"), memory("c", deleted_at="2021-01-01")],
        links,
    )
    assert graph.statistics().to_dict() == {
        "total_memories": 2,
        "memories_by_type": {"fix": 1, "general": 1},
        "total_relationships": 1,
        "relationships_by_type": {"SOLVES": 1},
        "ended_relationships": 1,
        "deleted_memories": 1,
        "average_importance": 0.75,
        "average_confidence": 0.6,
    }


def test_a_deleted_memory_and_its_links_are_out_of_sight_everywhere(graph):
    ring = [row | {"context": "only in tests"} for row in chain("abca")]
    load(graph, [memory("b", "Secret", tags=["t"])], ring)
    assert graph.delete("b").name == "Secret"
    for call in (
        graph.get,
        graph.delete,
        graph.history,
        graph.related,
        lambda id: graph.link("a", "CAUSES", id),
    ):
        with pytest.raises(NotFoundError):
            call("b")
    assert sorted(ids(graph.search())) == ["a", "c"]
    for options in (
        {"query": "secret"},
        {"query": "secret", "search_tolerance": "strict"},
        {"tags": ["t"]},
    ):
        assert graph.search(**options).total_count == 0
    assert ids(graph.related("a")) == ids(graph.related("a", as_of="2021-01-01")) == ["c"]
    assert graph.history("a").total_count == graph.get("a").relationships_total == 1
    assert graph.search_relationships().total_count == 1
    assert not graph.path("a", "c", direction="out", as_of="2021-01-01").path_exists
    assert graph.detect_cycles().total_count == 0
    assert counts(graph) == (2, 1, 0)
    assert "Secret" in dump(graph)
    assert "Secret" not in dump(graph, "json")


def test_restoring_undoes_a_delete(graph):
    load(
        graph,
        [memory("b", tags=["t"])],
        [*chain("abc"), link("b", "CAUSES", "a", valid_until="2021-01-01")],
    )
    before = dump(graph)
    graph.delete("b")
    assert ids(graph.deleted()) == ["b"]
    assert graph.restore("b").relationships == 2
    assert rows_of(dump(graph), 2) == rows_of(before, 2)
    assert ids(graph.search("b", tags=["t"])) == ["b"]
    with pytest.raises(ValidationError, match="not deleted"):
        graph.restore("b")


def test_a_link_comes_back_with_the_last_of_its_two_ends(graph):
    load(graph, links=chain("ab"))
    graph.delete("a")
    graph.delete("b")
    assert [graph.restore(id).relationships for id in "ab"] == [0, 1]


def test_a_restored_link_that_would_close_a_cycle_is_reported_and_not_made(graph):
    load(graph, links=chain("abc"))
    graph.delete("b")
    graph.link("c", "DEPENDS_ON", "a")
    restored = graph.restore("b")
    assert [(r.from_memory_id, r.to_memory_id) for r in restored.refused] == [("b", "c")]
    assert (counts(graph), graph.detect_cycles().total_count) == ((3, 2, 1), 0)


def test_purging_erases_the_deleted_memories_and_their_links(graph):
    load(graph, [memory("b", "Secret")], chain("abcd"))
    graph.delete("b")
    assert [graph.purge(), graph.purge()] == [1, 0]
    assert "Secret" not in dump(graph)
    with pytest.raises(NotFoundError):
        graph.restore("b")
    assert graph.purge("d") == 1
    assert counts(graph) == (2, 0, 0)
    assert graph.doctor().ok


def test_the_deleted_memories_come_in_pages(graph):
    load(graph, [memory(f"m{n}", deleted_at="2021-01-01") for n in range(5)])
    assert ids(walk(graph.deleted, limit=2)) == ["m4", "m3", "m2", "m1", "m0"]


def test_parallel_saves_links_and_deletes_are_each_atomic(graph):
    load(graph, links=chain([f"m{n}" for n in range(20)]))

    def work(n):
        graph.link(note(graph).id, "CAUSES", "m0")
        return n % 2 and graph.delete(f"m{n}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(20)))
    assert counts(graph) == (30, 20, 0)
    assert graph.doctor().ok


def test_a_read_only_graph_reads_and_refuses_to_write(graph, target):
    load(graph, links=chain("ab"))
    with lorepath.open(target, read_only=True) as reader:
        assert reader.path("a", "b").path_exists
        for write in (
            note,
            load,
            lambda g: g.delete("a"),
            lambda g: g.purge(),
            lambda g: g.doctor(repair=True),
        ):
            with pytest.raises(StoreError, match="read-only"):
                write(reader)
