"""Versions and addresses, other scripts, whole titles, and what a query must not drop."""

import unicodedata

import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import ids, load, memory, note, walk

SEQUENCES = {
    "ten-four": "We run 2.10.4 now",
    "four-ten": "Pinned v2.4.10.",
    "four": "Needs python2.4",
    "forty": "Since 2.40",
    "inside": "Release 1.2.4-beta",
    "counts": "4 workers, 2 queues",
    "address": "The host is 10.0.1.20:8080",
    "six": "Listens on [2001:db8::1:2]",
    "day": "Due 2026/03/04",
}


def test_a_version_or_an_address_is_found_only_in_its_order(graph):
    load(graph, [memory(id, "Note", text) for id, text in SEQUENCES.items()])
    expected = {
        "v2.10.4": ["ten-four"],
        "2.4.10": ["four-ten"],
        "V2.4": ["four", "four-ten"],
        "python 2.4": ["four"],
        "1.2.4-beta": ["inside"],
        "10.0.1.20": ["address"],
        "10.0.1": ["address"],
        "8080": ["address"],
        "10.1.0.20": [],
        "10.0.1.2": [],
        "2001:DB8::1:2": ["six"],
        "2001:db8::2:1": [],
        "2026-03-04": ["day"],
        "2026-04-03": [],
        "٢.١٠.٤": ["ten-four"],
    }
    for ask in (graph.search, graph.recall):
        found = {query: ids(ask(query)) for query in expected}
        assert found["python 2.4"][0] == "four"
        assert found | {"python 2.4": ["four"]} == expected
    assert ids(graph.search("10.0.1.21", search_tolerance="fuzzy")) == []


SAME = [
    ("كتاب", "الكتاب"),
    ("والكتاب", "كِتَاب"),
    ("كتاب", "كتـــاب"),
    ("المدرسة", "مدرسه"),
    ("بيانات", "للبيانات"),
    ("احمد", "أحمد"),
    ("مستشفي", "مستشفى"),
    ("کیف", "كيف"),
    ("2024", "٢٠٢٤"),
    ("۴۲", "42"),
    ("57", "५७"),
    ("ΒΙΒΛΙΑ", "βιβλίων"),
    ("लड़का", "लडकों"),
    ("हँसी", "हंसी"),
    ("புத்தகங்கள்", "புத்தகம்"),
    ("քաղաքներ", "քաղաքից"),
    ("שלום", "שָׁלוֹם"),
    ("новый", "новая"),
    ("елка", "ёлки"),
    ("йод", unicodedata.normalize("NFD", "Йод")),
    ("Mueller", "Müller"),
    ("Müller", "Mueller"),
    ("Muller", "MÜLLER"),
    ("Aarhus", "Århus"),
    ("Strasse", "Straße"),
]


def test_what_a_scripts_writers_treat_as_the_same_is_found(graph):
    load(graph, [memory(f"m{n}", "Note", text) for n, (_, text) in enumerate(SAME)])
    missed = [pair for n, pair in enumerate(SAME) if f"m{n}" not in ids(graph.search(pair[0]))]
    assert missed == []


OTHER_WORDS = [
    ("ข่าว", "ข้าว"),
    ("ป่า", "ป้า"),
    ("ເຂົ້າ", "ເຂົ່າ"),
    ("कर्म", "करम"),
    ("мой", "мол"),
    ("かき", "かぎ"),
    ("año", "ano"),
    ("má", "mà"),
    ("schön", "schon"),
]


def test_a_mark_that_makes_another_word_counts(graph):
    rows = []
    for number, (word, other) in enumerate(OTHER_WORDS):
        rows += [memory(f"m{number}", "Note", word), memory(other, "Note", other, importance=1)]
    load(graph, rows)
    for ask in (graph.search, graph.recall):
        firsts = [ids(ask(word))[0] for word, _ in OTHER_WORDS]
        assert firsts == [f"m{number}" for number in range(len(OTHER_WORDS))]
    assert graph.search("ข่าว").total_count == 1


def test_a_memory_whose_whole_title_is_the_query_comes_first(graph):
    louder = {"content": "café redis " * 5, "tags": ["café", "redis"], "importance": 1}
    rows = [memory(f"m{n}", f"Café Redis timeout in job {n}", **louder) for n in range(70)]
    load(graph, [*rows, memory("whole", "Café  Redis", "long " * 300, importance=0)])
    for query in ("cafe redis", " CAFÉ REDIS "):
        assert ids(graph.search(query))[0] == ids(graph.recall(f"{query}?"))[0] == "whole"
    order = ids(walk(graph.search, "cafe redis", limit=30))
    assert (order[0], len(set(order))) == ("whole", 71)
    assert "whole" not in ids(graph.recall("cafe redis", tags=["redis"]))


def test_a_book_is_not_buried_under_its_own_passages(tmp_path):
    with lorepath.open(tmp_path / "store.db") as graph:
        graph.import_file(shared("tana/books.json"))
        for name in ("jekyll", "hyde", "frankenstein"):
            for ask in (graph.search, graph.recall):
                assert ["book"] in [hit.tags for hit in ask(name, limit=5)], (name, ask)


def test_a_title_that_is_only_a_piece_of_the_text_counts_as_text(graph):
    line = "“Is Dr. Jekyll at home?” he asked."
    book = memory("book", "The Case of Dr. Jekyll", "The Case of Dr. Jekyll\n" + "field " * 80)
    load(graph, [book, memory("line", line, line, importance=1)])
    assert ids(graph.search("jekyll")) == ["book", "line"]


def test_what_cant_be_looked_for_is_refused_or_named(graph):
    load(graph, [memory("a", content="zebra"), "b"])
    for ask in (
        lambda: graph.search(tags=["#"]),
        lambda: graph.recall("zebra", all_tags=["db", " # "]),
        lambda: graph.path("a", "b", exclude_tags=["#"]),
        lambda: graph.path("a", "b", through="#"),
    ):
        with pytest.raises(lorepath.ValidationError, match="names no tag"):
            ask()
    assert "blank: tags" in graph.search(tags=[" "]).note
    assert "blank: terms" in graph.search(terms=[""]).note
    assert "not '->'" in graph.search("zebra ->").note
    assert "query 'zebra' was ignored" in graph.search("zebra", terms=["text"]).note


def test_letters_that_fold_to_no_word_leave_the_index_sound(graph):
    note(graph, "手順 ⑴ first", "\u0640\u0640\u0640 and \ufe70")
    assert graph.doctor().problems == []


def test_a_title_with_an_iota_subscript_is_found_in_capitals(graph):
    stored = note(graph, "ᾠδή")
    assert graph.get("ᾠδή".upper()).id == stored.id
