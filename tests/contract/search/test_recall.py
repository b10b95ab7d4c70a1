"""Recall: what it matches, how links, dates and successors order it, and that its pages hold."""

import random
from datetime import UTC, datetime, timedelta

import pytest

import lorepath
from lorepath.search.ranking import Signals
from tests.contract.building import ids, link, load, memory, note, pages, walk
from tests.contract.search.weights import recalled

FILLER = [memory(f"filler {n}", content=f"unrelated remark number {n}") for n in range(20)]


def test_a_problem_brings_its_solution_and_says_why(graph):
    problem = memory("problem", "Checkout times out", "Payments hang at noon.")
    load(
        graph,
        [problem, memory("fix", "Raise the pool size", "Use 80."), *FILLER],
        [link("fix", "SOLVES", "problem")],
    )
    first, second = graph.recall("Why do the payments hang?")
    assert (first.id, second.id) == ("problem", "fix")
    assert first.why.startswith("words: payments, hang")
    assert second.why == 'link: this SOLVES "Checkout times out"'


def test_a_filter_keeps_the_solution_of_a_problem_that_it_leaves_out(graph):
    rows = [
        memory("problem", content="payments hang", type="problem"),
        memory("fix", type="solution"),
    ]
    load(graph, rows, [link("fix", "SOLVES", "problem")])
    page = graph.recall("payments hang", memory_types=["solution"])
    assert (ids(page), page.total_count) == (["fix"], 1)


def test_empty_words_match_nothing_unless_they_are_all_there_is(graph):
    load(graph, [memory("a", content="the cache is cold"), memory("b", content="what is it about")])
    assert ids(graph.recall("What is the cache about?")) == ["a"]
    assert ids(graph.recall("what about")) == ["b"]
    assert graph.recall("zebra").total_count == 0
    assert graph.recall("").total_count == 2


def test_a_hub_does_not_flood_the_answer(graph):
    rows = [
        memory("hub", content="redis overview"),
        memory("direct", content="notes on redis eviction and much else"),
    ]
    load(graph, rows, [link(f"spoke {n}", "USED_IN", "hub") for n in range(300)])
    assert set(ids(graph.recall("redis"))) == {"hub", "direct"}


def test_ended_links_and_deleted_memories_bring_nothing(graph):
    ended = link("old", "SOLVES", "problem", valid_until="2021-01-01")
    load(
        graph,
        [memory("problem", content="payments hang")],
        [ended, link("gone", "SOLVES", "problem")],
    )
    graph.delete("gone")
    assert ids(graph.recall("payments")) == ["problem"]


@pytest.mark.parametrize(
    "succession", [("new", "REPLACES", "old"), ("old", "DEPRECATED_BY", "new")]
)
def test_a_superseded_memory_is_marked_and_ranks_below_its_successor(graph, succession):
    rows = [
        memory("old", "Deploy with the script", "deploy script", importance=1.0),
        memory("new", "Use the pipeline"),
    ]
    load(graph, rows, [link(*succession), link("newest", "REPLACES", "new")])
    newest, new, old = graph.recall("deploy script")
    assert ids([newest, new, old]) == ["newest", "new", "old"]
    assert (old.superseded_by.id, new.superseded_by.id, newest.superseded_by) == (
        "new",
        "newest",
        None,
    )


def test_successors_come_first_far_down_the_list_too(graph):
    rows = [memory(f"m{n}", content="cache " + "word " * n) for n in range(150)]
    load(graph, rows, [link(f"m{n + 30}", "REPLACES", f"m{n}") for n in range(40, 120)])
    order = ids(walk(graph.recall, "cache", limit=25))
    assert sorted(order) == sorted(row["id"] for row in rows)
    assert all(order.index(f"m{n + 30}") < order.index(f"m{n}") for n in range(40, 120))


def test_memories_that_replace_each_other_are_both_listed(graph):
    load(
        graph,
        [memory("a", content="cache")],
        [link("a", "REPLACES", "b"), link("b", "REPLACES", "a")],
    )
    assert sorted(ids(graph.recall("cache"))) == ["a", "b"]


@pytest.mark.parametrize(
    "when", ["in March 2025", "on 14 March 2025", "on March 14th, 2025", "on 2025-03-14"]
)
def test_a_date_in_the_question_lifts_the_memories_of_that_time(graph, when):
    days = ("2025-01-10", "2025-03-14T10:00", "2025-06-01")
    load(
        graph,
        [
            memory(f"m{n}", content="we decided on a vendor", created_at=day)
            for n, day in enumerate(days)
        ],
    )
    first = graph.recall(f"What did we decide {when}?").results[0]
    assert first.id == "m1" and "period" in first.why


def test_a_question_of_time_alone_finds_what_was_stored_then(graph):
    load(
        graph, ["old", memory("recent", created_at=(datetime.now(UTC) - timedelta(1)).isoformat())]
    )
    assert ids(graph.recall("What happened yesterday?")) == ["recent"]


def test_importance_and_then_recency_break_ties_but_not_clear_wins(graph):
    same = {"title": "Note", "content": "cache warming"}
    rows = [
        memory("old", **same),
        memory("new", **same, created_at="2024-01-01"),
        memory("key", **same, importance=0.9),
    ]
    load(graph, [*rows, memory("weak", "Note", "cache", importance=1.0), *FILLER])
    assert ids(graph.recall("cache warming")) == ["key", "new", "old", "weak"]


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_the_words_that_name_a_period_are_not_matched(graph):
    old = memory("old", content="Yesterday the timeout happened", created_at=days_ago(90))
    load(graph, [old])
    page = graph.recall("what did we do yesterday?")
    assert not page.results and "No memory was stored in the period of 'yesterday'" in page.note
    load(graph, [memory(f"m{n}", content="timeout", created_at=days_ago(1)) for n in range(70)])
    found = ids(walk(graph.recall, "what happened yesterday?", limit=30))
    assert (len(set(found)), "old" in found) == (70, False)
    first = graph.recall("timeout yesterday").results[0]
    assert first.why == "words: timeout; from the period named"


def test_a_date_is_looked_for_in_the_text_if_nothing_was_stored_then(graph):
    load(graph, [memory("due", content="The audit is on 14 March 2025"), "other"])
    page = graph.recall("what is on 14 March 2025?")
    assert ids(page) == ["due"] and "looked for in the text" in page.note


def about(count, text):
    return [memory(f"{text} {n}", "Note", f"{text} remark") for n in range(count)]


# For each signal: a question, and a store in which only that signal puts `wanted` before `rival`.
RIVAL = {"title": "Note", "importance": 0.6}
SIGNAL_CASES = {
    "link": (
        "cache",
        [
            memory("wanted", "Note", "cache"),
            memory("rival", content="cache", **RIVAL),
            memory("near", content="cache cache"),
        ],
        [link("wanted", "RELATED_TO", "near")],
    ),
    "second_link": (
        "cache warming",
        [
            memory("match", content="cache warming"),
            memory("wanted", "Note", "cache"),
            memory("rival", content="cache", **RIVAL),
        ],
        [link("match", "CAUSES", "between"), link("between", "CAUSES", "wanted")],
    ),
    "solution": (
        "payments",
        [memory("problem", content="payments"), memory("rival", **RIVAL)],
        [link("wanted", "SOLVES", "problem"), link("rival", "CAUSES", "problem")],
    ),
    "borrowed": (
        "cache warming",
        [memory("wanted", "Note", "cache"), memory("rival", content="cache", **RIVAL)]
        + [memory("lender", content="warming"), memory("twin", content="cache")]
        + [memory(f"w{n}", content="warming") for n in range(2)],
        [link("wanted", "CAUSES", "lender"), link("rival", "CAUSES", "twin")],
    ),
    "name": (
        "ada cache",
        [
            memory("wanted", "Note", "ada cache"),
            memory("rival", content="cache cache", **RIVAL),
            *about(100, "ada"),
        ],
        [],
    ),
    "title": (
        "ada cache",
        [
            memory("wanted", "Ada", "cache"),
            memory("rival", content="ada cache cache", **RIVAL),
            *about(100, "ada"),
        ],
        [],
    ),
    "date": (
        "cache in March 2025",
        [
            memory("wanted", "Note", "cache", created_at="2025-03-03"),
            memory("rival", content="cache cache", **RIVAL),
        ],
        [],
    ),
    "mention": (
        "cache size",
        [
            memory("seed", "Cache size", "See the Zork handbook."),
            memory("wanted", "Zork handbook", "cache"),
            memory("rival", content="cache cache", **RIVAL),
        ],
        [],
    ),
    "passage": (
        "voucher refund",
        [
            memory("wanted", "Guide", "Filler text. " * 300 + "A voucher refund takes a week."),
            memory("rival", content="Voucher. " + "Filler text. " * 200 + "Refund.", **RIVAL),
        ],
        [],
    ),
    "asked_for": (
        "is the zork handbook right about eviction",
        [
            memory("wanted", "Zork handbook", "Text."),
            memory("rival", content="handbook of zork: eviction", **RIVAL),
        ],
        [],
    ),
}


@pytest.mark.parametrize("signal", sorted(set(Signals._fields) - {"meaning"}))
def test_each_signal_decides_an_order(graph, signal):
    question, rows, links = SIGNAL_CASES[signal]
    load(graph, [*rows, *FILLER], links)

    def winner(hits):
        return next(id for id in ids(hits) if id in ("wanted", "rival"))

    assert winner(graph.recall(question)) == "wanted"
    assert winner(recalled(graph, question, Signals(**{signal: 0}))) == "rival"


def test_the_exact_spelling_comes_first_with_the_passage_that_matched(graph):
    long = "padding " * 500 + "we moved to node.js there " + "padding " * 500
    load(graph, [memory("apart", "node and js", "a node, some js"), memory("exact", content=long)])
    first = graph.recall("node.js").results[0]
    assert first.id == "exact" and "node.js" in first.snippet


@pytest.mark.parametrize("limit", [7, 60, 100])
def test_offsets_and_cursors_give_one_list_with_an_exact_total(graph, limit):
    rows = [memory(f"m{n}", content="cache " + "word " * (n % 9)) for n in range(130)]
    load(graph, rows, [link(f"fix{n}", "SOLVES", f"m{n * 9}") for n in range(10)])
    whole = graph.recall("cache", limit=1000)
    assert whole.total_count == len(whole.results) == len(set(ids(whole))) > 130
    walked = list(pages(graph.recall, "cache", limit=limit))
    assert [id for page in walked for id in ids(page)] == ids(whole)
    assert {page.total_count for page in walked} == {whole.total_count}
    for offset in (5, 55, 61, 500):
        page = graph.recall("cache", limit=limit, offset=offset)
        assert ids(page) == ids(whole)[offset : offset + limit]
        if page.has_more:
            onward = graph.recall("cache", limit=limit, cursor=page.next_cursor)
            assert ids(onward) == ids(whole)[offset + limit : offset + 2 * limit]


def test_a_cursor_yields_each_word_match_once_whatever_is_stored_and_linked_meanwhile(graph):
    chance, names = random.Random(1), [f"m{n}" for n in range(120)]
    rows = [
        memory(id, content=" ".join(chance.choices(["cache", "pool", "disk"], k=5)) + " cache")
        for id in names
    ]
    load(
        graph,
        rows,
        [link(names[n + 1], "REPLACES" if n % 4 else "SOLVES", names[n]) for n in range(0, 100, 2)],
    )
    seen, question = [], "cache pool " + " ".join(f"word{n}" for n in range(70))
    for number, page in enumerate(pages(graph.recall, question, limit=9)):
        seen += ids(page)
        assert len(page.next_cursor or "") <= 512
        graph.link(note(graph, "pool", "cache pool").id, "REPLACES", chance.choice(names))
        graph.unlink(
            names[8 * number % 96 + 3], "REPLACES", names[8 * number % 96 + 2]
        ) if number < 12 else None
    assert sorted(seen) == sorted(names)


def test_without_its_model_recall_says_so_and_goes_on_by_words(target, monkeypatch, tmp_path):
    monkeypatch.setenv("LOREPATH_SEMANTIC", "true")
    monkeypatch.setenv("LOREPATH_MODEL", str(tmp_path / "no model"))
    with lorepath.open(target) as graph:
        stored = note(graph, content="payments hang")
        page = graph.recall("payments")
        assert ids(page) == [stored.id] and "by words and links alone" in page.note
        with pytest.raises(lorepath.LorepathError, match=r"model|extra"):
            graph.embed()


@pytest.mark.external
class TestMeaning:
    CAR, SOUP = (
        "The mechanic replaced the brake pads and rotated the tyres.",
        "Simmer lentils with cumin and onions.",
    )

    @pytest.fixture
    def graph(self, target, monkeypatch):
        monkeypatch.setenv("LOREPATH_SEMANTIC", "true")
        with lorepath.open(target) as opened:
            yield opened

    def test_a_memory_is_found_by_meaning_as_soon_as_it_is_stored(self, graph):
        car, _ = note(graph, content=self.CAR), note(graph, content=self.SOUP)
        page = graph.recall("automobile servicing")
        assert (ids(page), page.note, page.results[0].why) == ([car.id], None, "close in meaning")

    def test_vectors_follow_edits_and_deletes_made_elsewhere(self, graph, target):
        stored = note(graph, content=self.CAR)
        assert ids(graph.recall("automobile servicing")) == [stored.id]
        with lorepath.open(target) as other:
            other.update(stored.id, content=self.SOUP)
            assert (
                ids(graph.recall("automobile servicing")),
                ids(graph.recall("cooking recipe")),
            ) == ([], [stored.id])
            other.delete(stored.id)
            assert ids(graph.recall("cooking recipe")) == []
            other.restore(stored.id)
        assert ids(graph.recall("cooking recipe")) == [stored.id]

    def test_a_passage_deep_in_a_long_memory_is_found_and_shown(self, graph):
        stored = note(
            graph, content=f"{self.SOUP} " * 100 + f"{self.CAR} " * 15 + f"{self.SOUP} " * 100
        )
        (hit,) = graph.recall("automobile servicing")
        assert hit.id == stored.id and "brake" in hit.snippet

    def test_embedding_existing_memories_resumes_where_it_was_stopped(self, graph):
        load(
            graph,
            [
                memory("car", content=self.CAR),
                *(memory(f"soup {n}", content=self.SOUP) for n in range(99)),
            ],
        )
        assert "100 memories can't be found by meaning" in graph.recall("automobile").note

        def stop(stage, done, total):
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            graph.embed(progress=stop)
        assert (graph.embed(), graph.embed()) == (36, 0)
        assert ids(graph.recall("automobile servicing")) == ["car"]

    def test_vectors_move_with_a_migration(self, graph, tmp_path):
        stored = note(graph, content=self.CAR)
        graph.migrate(tmp_path / "copy.db")
        with lorepath.open(tmp_path / "copy.db") as copy:
            assert (copy.embed(), ids(copy.recall("automobile servicing"))) == (0, [stored.id])


def test_lent_words_count_for_less_name_no_date_and_show(graph):
    load(graph, [memory("own", content="a hobby"), memory("lent", content="pottery"), "other"])
    page = graph.recall("which hobby?", also=["pottery", "Hobby", "yesterday"])
    assert [(hit.id, hit.why) for hit in page] == [
        ("own", "words: hobby"),
        ("lent", "also: pottery"),
    ]
    assert page.note is None and ids(walk(graph.recall, "hobby", also=["pottery"], limit=1)) == ids(
        page
    )
    with pytest.raises(lorepath.ValidationError, match="at most 20"):
        graph.recall("hobby", also=list(map(str, range(21))))
