"""The quick ways that large stores take give the answers of the plain ones."""

import random

import pytest

from lorepath.exchange.mirrors.tana import source
from lorepath.search import matching
from lorepath.search.paging import many_scores, scoring
from lorepath.stores.sqlite import database, memories, search
from tests.contract.building import TanaExport, ids, link, load, memory, note, pages, walk

WORDS = ["redis", "redistribute", "timeout", "timeouts", "node.js", "node", "pool", "café", "cafe"]
QUESTIONS = [
    ("search", "redis", {}),
    ("search", "timeouts", {"memory_types": ["fix"]}),
    ("search", "redis timeout", {}),
    ("search", "node.js café", {"tags": ["odd"]}),
    ("search", "redis absent", {}),
    ("search", "m7", {}),
    ("search", "rediz", {"search_tolerance": "fuzzy"}),
    ("search", None, {"terms": ["redis pool", "cafe", "->"]}),
    ("search", None, {"terms": ["redis", "->"], "match_mode": "all"}),
    ("recall", "redis", {}),
    ("recall", "why does the redis pool timeout?", {"memory_types": ["fix"]}),
    ("recall", "node.js in January 2020", {}),
]


def test_arrays_rank_as_dictionaries_do(graph, monkeypatch):
    chance = random.Random(18)
    rows = [
        memory(
            f"m{n}",
            title=" ".join(chance.choices(WORDS, k=chance.randint(1, 2))),
            content=" ".join(chance.choices([*WORDS, "->"], k=chance.randint(1, 6))),
            type=chance.choice(["fix", "problem"]),
            tags=["odd"] * (n % 2),
            importance=chance.choice([0.2, 0.8]),
            created_at=f"2020-0{chance.randint(1, 2)}-10T00:00:00+00:00",
            project=chance.choice(["shop", "blog", None]),
        )
        for n in range(220)
    ]
    load(graph, rows, [link(f"m{n + 1}", "REPLACES", f"m{n}") for n in range(0, 220, 9)])
    monkeypatch.setattr(graph, "_project", "shop")

    def answers():
        return [
            [
                (page.total_count, page.note, ids(page))
                for page in pages(getattr(graph, method), text, limit=45, **options)
            ]
            for method, text, options in QUESTIONS
        ]

    plain = answers()
    assert all(first_page[0] for first_page, *_ in plain)
    for module in (scoring, many_scores, matching):
        monkeypatch.setattr(module, "MANY", 30)
    monkeypatch.setattr(database, "_LONG_COLUMN_CHARACTERS", 100)
    monkeypatch.setattr(search, "_FEW_POSTINGS", 5)
    assert answers() == plain


def test_the_list_of_a_larger_store_is_in_order(graph):
    chance = random.Random(18)
    rows = [
        memory(
            f"m{n}",
            importance=chance.choice([0.3, 0.5, 0.5, 0.5, 0.51]) if n % 500 else 0.9,
            created_at=f"2020-01-{chance.randint(1, 28):02}T00:00:00+00:00",
        )
        for n in range(2_300)
    ]
    load(graph, rows)
    stored_last_first = rows[::-1]
    in_order = sorted(
        stored_last_first, key=lambda row: (row["importance"], row["created_at"]), reverse=True
    )
    expected = [row["id"] for row in in_order]
    assert ids(graph.search(limit=10, offset=3)) == expected[3:13]

    listed = []
    for number, page in enumerate(pages(graph.search, limit=48)):
        assert page.total_count == 2_300
        listed += ids(page)
        if number == 0:
            note(graph, importance=0.5)
    assert listed == expected


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"content": "The RÉSUMÉ parser"}, "resume p"),
        ({"content": "100% of a_b"}, "0% OF a_"),
        ({"summary": "ﬁle lock"}, "file l"),
        ({"title": "Straße 5"}, "strasse"),
        ({"tags": ['say "hi"', "a\\b"]}, '"hi"\na\\b'),
        ({"content": "日本語のテキスト"}, "語のテ"),
        ({"content": "plain cafe"}, "n Café"),
    ],
)
def test_a_strict_search_misses_no_spelling(graph, fields, phrase):
    note(graph, "100 of aXb", "100X of aXb")
    wanted = note(graph, **fields)
    assert ids(walk(graph.search, phrase, search_tolerance="strict")) == [wanted.id]


@pytest.fixture
def export():
    made = TanaExport()
    made.add("Plans", made.library)
    made.add("Garden", "Plans")
    return made


def test_the_same_tana_export_is_not_read_again(graph, export, monkeypatch):
    first = export.into(graph)
    note(graph)
    monkeypatch.delattr(source, "read_export")
    again = export.into(graph)
    assert (again.format, again.memories, again.left_out) == ("tana", 2, first.left_out)
    assert again.relationships_by_type == first.relationships_by_type
    assert (again.memories_added, again.relationships_added) == (0, 0)


def test_it_is_read_again_once_another_import_has_changed_a_node(graph, export):
    export.into(graph)
    later = "2030-01-01T00:00:00+00:00"
    load(graph, [memory("Garden", "Yard", type="tana_node", origin="root", updated_at=later)])
    assert graph.get("Garden").title == "Yard"
    assert export.into(graph).memories_updated == 1
    assert graph.get("Garden").title == "Garden"


def test_it_is_read_again_while_a_node_is_kept_for_a_link(graph, export):
    export.into(graph)
    mine = note(graph, links=[("RELATED_TO", "Garden")])
    del export.docs["Garden"]
    assert ids(export.into(graph).kept) == ["Garden"]
    graph.unlink(mine.id, "RELATED_TO", "Garden")
    assert export.into(graph).memories_removed == 1


def test_it_is_read_again_while_a_node_is_the_users(graph, export):
    export.add("Shed", "Plans")
    export.into(graph)
    garden = export.docs.pop("Garden")
    del export.docs["Shed"]
    export.into(graph)
    graph.restore("Garden")
    graph.restore("Shed")
    graph.update("Garden", type="general", title="Mine")
    export.docs["Garden"] = garden
    export.into(graph)
    graph.delete("Garden")
    export.into(graph)
    assert graph.get("Garden").title == "Garden"


def test_a_page_of_many_tied_matches_is_in_list_order(graph, monkeypatch):
    load(graph, [memory(f"m{n}", content="same" if n % 5 else "other") for n in range(100)])
    expected = ids(graph.search("same", limit=1000))
    monkeypatch.setattr(memories, "_MANY_KEYS", 10)
    assert ids(walk(graph.search, "same", limit=7)) == expected
