"""Pages: exact totals, a total order, and cursors that give each row once."""

import random

import pytest

from lorepath import ValidationError
from tests.contract.building import chain, ids, link, load, memory, note, pages, python, walk

WORDS = ["cache", "pool", "retry", "deadline", "queue", "node.js", "caches", "pooling"]
SEARCHES = [
    {},
    {"query": "cache"},
    {"query": "cache pool"},
    {"query": "cache newcomer"},
    {"query": "node.js"},
    {"query": "cahce", "search_tolerance": "fuzzy"},
    {"query": "ool", "search_tolerance": "strict"},
    {"terms": ["retry", "queue"]},
    {"terms": ["retry", "."]},
    {"tags": ["cache", "pool"]},
    {"query": "pool", "min_importance": 0.3},
]


def random_fields(rng):
    title, content = (" ".join(rng.choices(WORDS, k=rng.randint(1, most))) for most in (2, 6))
    return {
        "title": title,
        "content": content,
        "tags": rng.sample(WORDS, 1),
        "importance": rng.choice([0.5, 1 / 3, 0]),
    }


def fill(graph, rng, count):
    days = ["1969-12-31", "2020-01-01", "2020-01-02"]
    load(
        graph,
        [memory(f"m{n}", created_at=rng.choice(days), **random_fields(rng)) for n in range(count)],
    )


def test_21_matches_come_as_10_10_and_1_and_the_counts_agree(graph):
    load(graph, [*(f"m{n}" for n in range(21)), memory("other", content="else")])
    by_cursor = list(pages(graph.search, "text", limit=10))
    by_offset = [graph.search("text", limit=10, offset=offset) for offset in (0, 10, 20)]
    for found in (by_cursor, by_offset):
        shapes = [
            (len(p.results), p.total_count, p.offset, p.has_more, p.next_offset) for p in found
        ]
        assert shapes == [(10, 21, 0, True, 10), (10, 21, 10, True, 20), (1, 21, 20, False, None)]
        assert found[-1].next_cursor is None
    assert list(map(ids, by_cursor)) == list(map(ids, by_offset))


def test_on_the_last_page_and_past_it_nothing_follows(graph):
    load(graph, links=[link("hub", "CAUSES", f"m{n}", context="why") for n in range(4)])
    lists = [(graph.search, [], 5), (graph.search, ["text"], 5), (graph.related, ["hub"], 4)]
    lists += [
        (graph.history, ["hub"], 4),
        (graph.search_relationships, [], 4),
        (graph.search_near, ["hub", "text"], 4),
    ]
    for ask, arguments, total in lists:
        for offset in (total - 2, total, 5_000, 10**30):
            page = ask(*arguments, limit=2, offset=offset)
            assert (len(page.results), page.total_count, page.offset) == (
                max(0, total - offset),
                total,
                offset,
            )
            assert (page.has_more, page.next_offset, page.next_cursor) == (False, None, None)


def test_offsets_and_cursors_cut_the_same_order_into_pages(graph):
    fill(graph, random.Random(1), 60)
    for search in SEARCHES:
        whole = ids(graph.search(**search, limit=1_000))
        assert len(whole) > 9
        assert ids(walk(graph.search, **search, limit=9)) == whole
        assert [
            id for at in range(0, 60, 13) for id in ids(graph.search(**search, limit=13, offset=at))
        ] == whole


def test_a_cursor_yields_each_row_once_whatever_is_inserted_or_deleted_meanwhile(graph):
    rng = random.Random(2)
    fill(graph, rng, 80)
    for search in SEARCHES:
        expected, seen = ids(graph.search(**search, limit=1_000)), []
        for page in pages(graph.search, **search, limit=rng.randint(8, 15)):
            seen += ids(page)
            assert page.has_more == (page.offset + len(page.results) < page.total_count)
            assert len(page.next_cursor or "") <= 512
            note(graph, **random_fields(rng))
            if (
                search.get("query") == "cache newcomer"
            ):  # The first page found no memory with both words.
                note(graph, "cache newcomer", importance=0)
            if rng.random() < 0.4:
                graph.delete(
                    gone := rng.choice([seen[-1], rng.choice(ids(graph.search(limit=1_000)))])
                )
                expected = [id for id in expected if id != gone or id in seen]
        assert seen == expected


def test_tied_rows_with_many_tags_and_links_appear_once_despite_an_insert(graph):
    tags = [f"same{n}" for n in range(5)]
    rows = [memory(f"m{n}", "Same", tags=tags) for n in range(45)]
    load(graph, rows, [link("m0", "CAUSES", f"m{n}") for n in range(1, 31)])
    seen = []
    for page in pages(graph.search, "same", tags=tags, limit=10):
        seen += ids(page)
        load(graph, [memory(f"new{len(seen)}", "Same", tags=tags)])
    assert sorted(seen) == sorted(row["id"] for row in rows)


def test_a_cursor_holds_in_a_new_process_that_cannot_write(graph, target):
    fill(graph, random.Random(3), 30)
    whole = ids(graph.search("cache pool"))
    cursor = graph.search("cache pool", limit=3).next_cursor
    load(graph, [memory(f"new{n}", "cache") for n in range(50)])
    program = """
import sys, lorepath
with lorepath.open(sys.argv[1], read_only=True) as graph:
    print(*(hit.id for hit in graph.search("cache pool", cursor=sys.argv[2])))
"""
    assert python(program, target, cursor).communicate()[0].split() == whole[3:]


def test_the_other_lists_give_each_row_once_under_inserts(graph):
    spokes = [note(graph).id for _ in range(7)]
    load(graph, links=[row for n in range(7) for row in chain([f"a{n}", f"b{n}", f"a{n}"])])
    for n, id in enumerate(spokes):
        graph.link("a0", "CAUSES", id, strength=n % 3 / 3, context="why")
    lists = [
        (graph.related, ["a0"]),
        (graph.history, ["a0"]),
        (graph.search_relationships, []),
        (graph.recent, []),
    ]
    for ask, arguments in [*lists, (graph.search_near, ["a0", "text"]), (graph.detect_cycles, [])]:
        whole, seen = ask(*arguments, limit=1_000).results, []
        for page in pages(ask, *arguments, limit=max(3, len(whole) // 3)):
            seen += page
            graph.link("a0", "CAUSES", note(graph).id, strength=0.4, context="why")
        assert seen == whole


def test_a_cursor_for_a_long_query_stays_short(graph):
    load(graph, [memory(f"m{n}", content=f"w{n}") for n in range(100, 300)])
    query = " ".join(f"w{n}" for n in range(100, 700))
    found = list(pages(graph.search, query, limit=90))
    assert len({hit.id for page in found for hit in page}) == 200
    assert max(len(page.next_cursor or "") for page in found) <= 512


def test_a_damaged_cursor_is_refused_by_name(graph):
    load(graph, "abc")
    cursor = graph.search(limit=1).next_cursor
    changed = [
        cursor[:at] + ("B" if cursor[at] == "A" else "A") + cursor[at + 1 :]
        for at in range(len(cursor))
    ]
    for damaged in [
        *changed,
        cursor[:-1],
        cursor[1:],
        cursor + "A",
        "x",
        "20",
        "é",
        "A" * 600,
        "\0",
        5,
    ]:
        with pytest.raises(ValidationError, match=r"cursor (is damaged|must be text)"):
            graph.search(limit=1, cursor=damaged)


def test_a_cursor_from_another_query_is_refused_by_name(graph):
    load(graph, links=chain("abc"))
    cursor = graph.search("text", limit=1).next_cursor
    others = [
        {},
        {"query": "other"},
        {"query": "text", "tags": ["t"]},
        {"query": "text", "search_tolerance": "fuzzy"},
    ]
    for other in others:
        with pytest.raises(ValidationError, match="cursor is from another query"):
            graph.search(**other, cursor=cursor)
    with pytest.raises(ValidationError, match="cursor is from another query"):
        graph.related("c", cursor=graph.related("a", limit=1).next_cursor)
    assert len(graph.search("text", limit=50, cursor=cursor).results) == 2


def test_page_arguments_out_of_range_are_refused_by_name(graph):
    for name, value in [
        ("limit", 0),
        ("limit", 1_001),
        ("limit", 1.5),
        ("limit", True),
        ("offset", -1),
    ]:
        with pytest.raises(ValidationError, match=name):
            graph.search(**{name: value})
    with pytest.raises(ValidationError, match="either offset or cursor"):
        graph.search(offset=1, cursor="x")


def test_memories_found_on_different_pages_can_be_linked(graph):
    load(graph, [f"m{n}" for n in range(120)])
    first, _, last = pages(graph.search, "text")
    a, b = first.results[0].id, last.results[-1].id
    graph.link(a, "DEPENDS_ON", b)
    assert ids(graph.related(a)) == [b]
    assert graph.has_cycle(b, a, "DEPENDS_ON")
    assert list(map(ids, pages(graph.search, "text")))[::2] == [ids(first), ids(last)]


def test_more_than_10000_matches_are_counted_and_reached(graph):
    load(graph, links=[link("hub", "CAUSES", f"m{n}") for n in range(10_050)])
    for ask, argument, total in [(graph.search, "text", 10_051), (graph.related, "hub", 10_050)]:
        page = ask(argument, offset=10_040)
        assert (page.total_count, len(page.results)) == (total, total - 10_040)
    assert graph.history("hub", offset=10_040).total_count == 10_050
