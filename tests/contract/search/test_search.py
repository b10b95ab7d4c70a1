"""What matches, in which order, and under which filters."""

from datetime import UTC, datetime, timedelta

import pytest

from lorepath import ValidationError
from tests.contract.building import chain, ids, link, load, memory, note, python

NOT_SYNTAX = [
    *(
        "rate-limit",
        "c++",
        "node.js",
        "src/app.py",
        "don't",
        'say "hi',
        "status: done",
        "retry OR",
        "why?",
    ),
    *(
        "`load_config`",
        "setup.sh | sh",
        "a _ b",
        "NOT near",
        "NEAR(x y)",
        "title:x*",
        "^caret",
        "-minus",
        "(paren",
    ),
    *(
        "@user",
        "#42",
        "C#",
        ".NET",
        "$HOME",
        "100%",
        "back\\slash",
        "{x} [y]",
        'O\'Neil \\ "x"',
        "~tilde",
        "v1.2.3",
    ),
    *(
        "->",
        "%",
        "_",
        "*",
        '"',
        "\\",
        "🙂",
        "'); DROP TABLE memory; --",
        "the",
        "__init__",
        "a=b&c",
        "10.0.0.1:80",
    ),
]

# The stored text, and queries that find it.
FOUND = [
    ("Ошибка сервера", ["Ошибка", "ошибка", "ОШИБКИ"]),
    ("Ledger Ω", ["Ω", "ω"]),
    ("Résumé", ["resume", "RÉSUMÉ", "re\u0301sume\u0301"]),
    ("naive Strasse", ["naïve", "straße"]),
    ("Größenrechner", ["grossenrechner", "GRÖSSEN"]),
    ("ΟΔΌΣ", ["οδος", "οδός"]),
    ("İstanbul Łódź", ["istanbul", "lodz"]),
    ("ＦＵＬＬ ﬁle", ["full", "file"]),
    ("数据库连接超时", ["超时", "数据库", "库", "时"]),
    ("東京で会議", ["会議", "東京"]),
    ("使用Redis缓存", ["redis", "缓存"]),
    ("데이터베이스를 연결", ["데이터베이스", "연결"]),
    ("ฐานข้อมูลช้า", ["ข้อมูล"]),
    ("हिन्दी भाषा", ["हिन्दी"]),
    ("مَدْرَسَة", ["مدرسة"]),
    ("cached policies running", ["caching", "caches", "policy", "runs"]),
    ("authentication", ["auth", "authenticate"]),
    (
        "ReadTimeoutError",
        ["timeout", "readtimeouterror", "TimeoutError", "read_timeout", "timeouts"],
    ),
    ("max_pool_size", ["pool", "pool_size", "maxPoolSize"]),
    ("HTTPServer utf8", ["http", "server", "utf"]),
    ("won’t", ["won't"]),
    ("Shelley's", ["shelley"]),
]


def found(graph, query=None, **options):
    page = graph.search(query, **options)
    assert page.total_count == len(page.results)
    return sorted(ids(page))


def texts(graph, **contents):
    load(graph, [memory(id, "-", content) for id, content in contents.items()])


def test_title_summary_content_and_tags_are_all_searched(graph):
    rows = [memory("t", "timeout"), memory("s", summary="timeout"), memory("c", content="timeout")]
    load(graph, [*rows, memory("g", tags=["timeout"]), memory("x", context={"note": "timeout"})])
    for tolerance in ("strict", "normal", "fuzzy"):
        assert found(graph, "timeout", search_tolerance=tolerance) == ["c", "g", "s", "t"]


def test_case_accents_word_forms_and_identifier_parts_make_no_difference(graph):
    texts(graph, **{f"m{n}": text for n, (text, _) in enumerate(FOUND)})
    wanted = {query: [f"m{n}"] for n, (_, queries) in enumerate(FOUND) for query in queries}
    assert {query: found(graph, query) for query in wanted} == wanted


def test_query_text_is_never_syntax(graph):
    texts(graph, **{f"m{n}": f"before {text} after" for n, text in enumerate(NOT_SYNTAX)})
    for tolerance in ("strict", "normal", "fuzzy"):
        hits = [found(graph, text, search_tolerance=tolerance) for text in NOT_SYNTAX]
        assert [text for n, text in enumerate(NOT_SYNTAX) if f"m{n}" not in hits[n]] == []


def test_the_exact_spelling_comes_first(graph):
    rivals = {
        "c++": ["c", "c#"],
        "c#": ["c", "c++"],
        "node.js": ["node js", "nodejs"],
        "don't": ["don t", "done"],
    }
    rivals["rate-limit"] = ["rate limit", "limit rate"]
    for n, (exact, others) in enumerate(rivals.items()):
        loud = [memory(f"{n} {text}", text, text, importance=1, tags=[f"g{n}"]) for text in others]
        load(
            graph,
            [
                memory(
                    f"{n}", "-", f"a longer note on {exact}, at last", importance=0, tags=[f"g{n}"]
                ),
                *loud,
            ],
        )
        assert ids(graph.search(exact, tags=[f"g{n}"]))[0] == f"{n}"


def test_wildcards_and_the_middles_of_words_match_nothing(graph):
    load(graph, [memory("a", content="cache report", tags=["x"]), memory("b", content="100% sure")])
    assert [found(graph, query) for query in ("%", "_", "*", "port", "\u0301", "\u200b")] == [
        ["b"],
        *[[]] * 5,
    ]
    assert found(graph, "c_che", search_tolerance="strict") == found(graph, tags=["%"]) == []


def test_an_empty_query_lists_everything(graph):
    load(graph, "ab")
    assert (
        found(graph)
        == found(graph, "")
        == found(graph, "  ")
        == found(graph, terms=[])
        == ["a", "b"]
    )


def test_every_word_is_wanted_in_any_order_and_field(graph):
    load(graph, [memory("both", "Pool", "past its deadline"), memory("one", "Pool"), "none"])
    page = graph.search("deadline pool")
    assert (ids(page), page.note) == (["both"], None)


def test_if_no_memory_has_every_word_those_with_any_come_with_a_note(graph):
    texts(graph, two="checkout work", one="checkout", none="other")
    page = graph.search("how does checkout work")
    assert ids(page) == ["two", "one"]
    assert "any" in page.note
    assert graph.search("nothing matches").note is None


def test_whether_any_word_will_do_is_judged_after_the_filters(graph):
    load(
        graph, [memory("both", content="pool deadline"), memory("one", content="pool", type="fix")]
    )
    assert found(graph, "pool deadline", memory_types=["fix"]) == ["one"]


def test_strict_is_a_literal_substring(graph):
    texts(graph, a="the Report is late", b="late report", c="ОШИБКА")
    queries = {"port is": ["a"], "PORT": ["a", "b"], "reports": [], "late the": [], "шибк": ["c"]}
    assert {query: found(graph, query, search_tolerance="strict") for query in queries} == queries


def test_strict_folds_accents_in_whichever_field_they_stand(graph):
    load(
        graph,
        [
            memory("title", "Crème"),
            memory("content", content="crème"),
            memory("summary", summary="crème"),
            memory("tag", tags=["crème"]),
            memory("file", context={"files_involved": ["crème.py"]}),
            memory("edited"),
            memory("other"),
        ],
    )
    graph.update("edited", append="crème")
    expected = ["content", "edited", "file", "summary", "tag", "title"]
    assert found(graph, "creme", search_tolerance="strict") == expected


def test_fuzzy_forgives_one_typo_and_ranks_the_right_spelling_first(graph):
    texts(graph, a="checkout", b="ошибка", c="chekout")
    for typo in ("checkuot", "checkoutt", "chackout", "heckout"):
        assert (found(graph, typo), found(graph, typo, search_tolerance="fuzzy")) == ([], ["a"])
    assert found(graph, "ошыбка", search_tolerance="fuzzy") == ["b"]
    assert ids(graph.search("chekout", search_tolerance="fuzzy")) == ["c", "a"]


def test_terms_override_the_query_and_follow_match_mode(graph):
    texts(graph, a="redis cache", b="redis", c="connection pool", d="pool")
    assert found(graph, "pool", terms=["redis", "cache"]) == ["a", "b"]
    assert found(graph, terms=["redis", "cache"], match_mode="all") == ["a"]
    assert found(graph, terms=["redis", "pool"], match_mode="all") == []
    assert found(graph, terms=["cache", "connection pool"]) == ["a", "c"]


def test_a_term_of_symbols_does_not_change_how_the_other_terms_match(graph):
    texts(graph, a="cached -> value", b="caches", c="a -> b", d="report")
    assert found(graph, terms=["->", "caching", "port"]) == ["a", "b", "c"]
    assert found(graph, terms=["->", "caching"], match_mode="all") == ["a"]


def test_relevance_comes_before_importance(graph):
    aside = memory(
        "disk",
        "Disk full",
        "The volume filled up because build_cache was never cleaned",
        importance=1,
    )
    load(graph, [aside, memory("title", "Cache warm-up", importance=0.1)])
    assert ids(graph.search("cache")) == ["title", "disk"]


def test_equal_matches_go_by_importance_and_then_the_newest(graph):
    rows = [
        ("old", 0.5, "2020"),
        ("major", 0.9, "2019"),
        ("new", 0.5, "2022"),
        ("minor", 0.1, "2023"),
    ]
    load(
        graph,
        [
            memory(id, "Same", importance=value, created_at=f"{year}-01-01")
            for id, value, year in rows
        ],
    )
    assert ids(graph.search()) == ids(graph.search("same")) == ["major", "new", "old", "minor"]


def test_a_list_carries_a_short_snippet_of_the_passage_that_matched(graph):
    texts(graph, a="filler words " * 16_000 + "the needle is here " + "more " * 100)
    (hit,) = graph.search("needle")
    assert "the needle is here" in hit.snippet
    assert len(hit.snippet) <= 240
    assert len(str(graph.search().to_dict())) < 1_000


def test_tags_means_any_and_all_tags_means_all(graph):
    tagged = {
        "1": ["api"],
        "2": ["db"],
        "3": ["api", "db"],
        "4": ["rapid", "db"],
        "5": ["café", "größe", "検索"],
    }
    load(graph, [memory(id, tags=tags) for id, tags in tagged.items()])
    for query in (None, "text"):
        assert found(graph, query, tags=["api", "#DB"]) == ["1", "2", "3", "4"]
        assert found(graph, query, all_tags=["api", "db", "API"]) == ["3"]
        assert found(graph, query, tags=["rapid"], all_tags=["db"]) == ["4"]
        assert found(graph, query, all_tags=["CAFÉ", "Größe", "検索"]) == ["5"]


def test_filters_combine_and_apply_before_the_limit(graph):
    noise = [memory(f"n{n}", importance=0.6) for n in range(120)]
    a = memory(
        "a", type="fix", importance=0.2, context={"project_path": "/shop"}, created_at="2021-01-01"
    )
    b = memory(
        "b",
        type="error",
        importance=0.7,
        context={"project_path": "/shop/api"},
        created_at="2019-01-01",
    )
    load(graph, [*noise, a, b])
    cases = [
        ({"memory_types": ["FIX"]}, ["a"]),
        ({"exclude_types": ["general", "fix"]}, ["b"]),
        ({"project_path": "/shop/"}, ["a"]),
        ({"min_importance": 0.7}, ["b"]),
        ({"created_after": "2020-06"}, ["a"]),
        ({"created_before": datetime(2019, 6, 1, tzinfo=UTC)}, ["b"]),
        ({"memory_types": ["fix", "error"], "min_importance": 0.5}, ["b"]),
        ({"memory_types": ["fix"], "exclude_types": ["fix"]}, []),
    ]
    for options in ({}, {"query": "text"}, {"query": "text", "search_tolerance": "strict"}):
        assert [found(graph, limit=1, **options, **filters) for filters, _ in cases] == [
            hits for _, hits in cases
        ]


def test_the_relationship_filter_takes_any_case_and_copes_with_unlinked_memories(graph):
    load(
        graph,
        ["alone"],
        [link("a", "SOLVES", "b"), link("c", "SOLVES", "d", valid_until="2021-01-01")],
    )
    for name in ("SOLVES", "solves", "solution"):
        assert found(graph, relationship_filter=[name]) == ["a", "b"]
        assert found(graph, "text", relationship_filter=[name]) == ["a", "b"]


def test_the_relationship_filters_total_counts_each_memory_once_and_holds_for_its_pages(graph):
    triples = ["a SOLVES b", "a SOLVES c", "c CAUSES d", "e SOLVES f", "g USED_IN h"]
    load(graph, [], [link(*triple.split()) for triple in triples])
    graph.delete("f")
    linked = {"relationship_filter": ["SOLVES", "CAUSES"], "limit": 2}
    first = graph.search(**linked)
    graph.link(graph.store(type="fix", title="new", content="text").id, "SOLVES", "b")
    second = graph.search(**linked, cursor=first.next_cursor)
    assert (first.total_count, second.total_count) == (4, 4)
    assert sorted(ids(first) + ids(second)) == ["a", "b", "c", "d"]


def test_times_are_compared_as_instants_in_any_zone(graph, target, monkeypatch):
    load(graph, [memory("a", created_at="2025-03-01T01:00+09:00")])
    program = """
import sys, lorepath
with lorepath.open(sys.argv[1]) as graph:
    moments = ("2025-02-28T17:00Z", "2025-02-28T15:59")
    print([graph.search(created_after=moment).total_count for moment in moments])
    print(graph.get("a").to_dict()["created_at"])
"""
    for zone in ("JST-9", "PST8"):
        monkeypatch.setenv("TZ", zone)
        assert python(program, target).communicate()[0] == "[0, 1]\n2025-02-28T16:00:00+00:00\n"


def test_a_wrong_argument_is_refused_by_name(graph):
    wrong = {
        "query": "x" * 10_001,
        "terms": ["x" * 6_000, "y" * 6_000],
        "match_mode": "most",
        "tags": ["t"] * 10_001,
    }
    wrong |= {
        "search_tolerance": "loose",
        "min_importance": 2,
        "created_after": "01/02/2024",
        "project_path": 3,
    }
    for name, value in wrong.items():
        with pytest.raises(ValidationError, match=name):
            graph.search(**{name: value})
    with pytest.raises(ValidationError, match="Nearest: SOLVES"):
        graph.search(relationship_filter=["SOLVE"])


def test_a_query_at_the_length_limit_is_answered(graph):
    texts(graph, a="w1500", b="w7")
    assert found(graph, " ".join(f"w{n}" for n in range(1_000, 2_600))) == ["a"]
    assert found(graph, "x" * 10_000, search_tolerance="fuzzy") == []


def test_searching_near_a_memory_finds_a_neighbour_that_ranks_low_overall(graph):
    far = [memory(f"far{n}", "cache", importance=1) for n in range(150)]
    load(graph, [*far, *(memory(id, content="a cache") for id in "acd")], chain("abcd"))
    page = graph.search_near("a", "cache")
    assert (ids(page), page.total_count, page.searched) == (["c"], 1, 2)
    assert sorted(ids(graph.search_near("a", "cache", max_depth=3))) == ["c", "d"]


def test_recent_activity_covers_every_project_and_names_the_open_problems(graph):
    load(
        graph,
        [memory("old", type="problem", created_at=str(datetime.now(UTC) - timedelta(days=9)))],
    )
    still_open = note(graph, type="problem", context={"project_path": "/shop"})
    solved, fix = note(graph, type="error"), note(graph, type="fix")
    graph.link(fix.id, "SOLVES", solved.id)
    recent = graph.recent()
    assert (recent.total_count, recent.counts_by_type) == (3, {"error": 1, "fix": 1, "problem": 1})
    assert ids(recent.unresolved) == ids(graph.recent(project_path="/shop")) == [still_open.id]
    graph.unlink(fix.id, "SOLVES", solved.id)
    assert graph.recent(days=10).unresolved_total == 3
