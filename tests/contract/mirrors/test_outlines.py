"""Tana as it is seen in Tana: order, outlines, fields, done states and flat tuples."""

import re

import lorepath
from tests.conftest import shared
from tests.contract.building import TanaExport, dump, ids, import_data, walk

CHAPTERS = [f"ch{n}" for n in (7, 2, 9, 1, 5)]


def book():
    export = TanaExport()
    export.add("book", export.add("shelf", export.library))
    for chapter in sorted(CHAPTERS):
        export.add(chapter, "book")
        for line in "ab":
            export.add(chapter + line, chapter)
        export.docs[chapter]["children"].reverse()
    export.docs["book"]["children"] = list(CHAPTERS)
    return export


def children(graph):
    return ids(walk(graph.related, "book", relationship_types=["child"], max_depth=1, limit=2))


def test_children_keep_their_order_everywhere(graph, tmp_path):
    export = book()
    export.into(graph)
    assert [link.to_memory_id for link in graph.get("book").relationships] == ["book", *CHAPTERS]
    lines = [chapter + line for chapter in CHAPTERS for line in "ba"]
    assert ids(walk(graph.related, "book", limit=3)) == ["shelf", *CHAPTERS, *lines]
    graph.export(tmp_path / "notes", format="markdown")
    (exported,) = (tmp_path / "notes").glob("book *")
    assert re.findall(r"\|(ch\d)\]\]", exported.read_text(encoding="utf-8")) == CHAPTERS
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        assert children(copy) == CHAPTERS
    export.docs["book"]["children"].reverse()
    assert ids(export.into(graph).changed) == ["book"] and children(graph) == CHAPTERS[::-1]


def test_a_cursor_on_children_outlasts_a_sync_that_removes_an_earlier_one(graph):
    export = book()
    export.into(graph)
    asked = {"relationship_types": ["child"], "max_depth": 1}
    first = graph.related("book", **asked, limit=2)
    export.docs["ch7"]["props"]["_ownerId"] = export.trash
    assert ids(export.into(graph).removed) == ["ch7", "ch7a", "ch7b"]
    assert ids(graph.related("book", **asked, cursor=first.next_cursor)) == CHAPTERS[2:]


def test_an_outline_is_flat_in_reading_order_and_bounded(graph):
    export = book()
    for n in range(600):
        export.add(f"deep{n}", "ch2b")
    export.into(graph)
    assert graph.get("book").outline is None and graph.get("ch1a", outline_depth=3).outline == []
    two_deep = graph.get("book", outline_depth=2)
    assert [item.to_dict() for item in two_deep.outline[:2]] == [
        {"id": "ch7", "title": "ch7", "depth": 1},
        {"id": "ch7b", "title": "ch7b", "depth": 2},
    ]
    assert (len(two_deep.outline), two_deep.note) == (15, None)
    cut = graph.get("book", outline_depth=10)
    assert ids(cut.outline) == [*ids(two_deep.outline[:5]), *(f"deep{n}" for n in range(495))]
    assert "500 rows" in cut.note


def test_a_real_books_chapters_are_in_order_and_its_fields_filter(graph):
    graph.import_file(shared("tana/books.json"))
    titles = [item.title for item in graph.get("7CQebiYShzfi", outline_depth=1).outline]
    numbers = [int(title.split()[1]) for title in titles if title.startswith("Chapter")]
    assert numbers == list(range(1, 25))
    assert ids(graph.search(fields=["author=robert louis STEVENSON"])) == ["XvmIbEj0Rhiq"]
    assert graph.search(fields={"Subjects": "Science fiction"}).total_count == 2
    assert graph.search(fields={"Author": "Stevenson"}).total_count == 0


def test_the_done_state_is_the_status(graph):
    export = TanaExport()
    export.add("done", export.library, _done=1_700_000_000_000)
    export.add("plain", export.library)
    export.docs[export.add("to do", export.library)]["props"]["_done"] = False
    export.into(graph)
    assert [ids(graph.search(status=status)) for status in ("done", "open")] == [
        ["done"],
        ["to do"],
    ]


def test_a_tuple_of_plain_lines_is_no_field(graph):
    export = TanaExport()
    export.add("day", export.library)
    export.add("before", "day")
    flat = export.add("flat", "day", "", "tuple")
    lines = [export.add(f"line{n}", flat, f"  - Line {n}") for n in range(120)]
    export.docs["line0"]["props"]["name"] = "Today is Monday"
    export.add("after", "day")
    values = [export.add(f"guest{n}", export.library) for n in range(60)]
    export.field("day", "Guests", *values)
    report = export.into(graph)
    assert report.relationships_by_type == {"child": 122, "field": 60}
    assert ids(graph.get("day", outline_depth=1).outline) == ["before", *lines, "after"]
    assert "Line" not in graph.get("day").content and "Guests: guest0" in graph.get("day").content
