"""Implied links: what makes one, what doesn't, and how paths, recall and `get` follow them."""

import random

import networkx as nx
import pytest

import lorepath
from lorepath.render import drawings
from lorepath.render.paths import paths
from lorepath.render.style import PLAIN
from tests.contract.building import ids, link, load, memory

UUID = "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"


def text(id, title, content, **fields):
    return memory(id, title, content, **fields)


def implied(graph, id):
    return {hop.node.id: hop.relation for hop in graph.get(id).implied_links}


def route(path):
    return [hop.node.id for hop in path.hops]


@pytest.mark.parametrize(
    ("title", "sentence"),
    [
        ("Payment retry policy", "We follow the payment retry\npolicy here."),
        ("Why is checkout slow?", 'See "Why is checkout slow?" for more.'),
        ("Redis", "Sessions live in Redis's memory."),
        ("Café Müller", "Lunch at cafe muller today."),
        ("Stuart Rosenberg (director)", "It was made by Stuart Rosenberg."),
        ("Budget", "It is over [[budget|what we planned]]."),
        ("ADR-12: Use Postgres", "As ADR 0012 says, no MySQL."),
        ("Anything", f"It follows from {UUID}."),
        ("Anything", f"It follows from {UUID[:8]}."),
        ("支付重试策略", "我们遵循支付重试策略来处理。"),
        ("ADR-12: Use Redis", "根据ADR-12决定"),
        ("Anything", f"参见{UUID[:8]}的"),
        ("🚀 Launch checklist", "Go through the Launch checklist."),
        (".env handling in CI", "Read .env handling in CI first."),
    ],
)
def test_a_text_mentions_a_memory(graph, title, sentence):
    load(graph, [text("a", "First", f"Something else.\n\n{sentence}"), text(UUID, title, "Text.")])
    forward, backward = implied(graph, "a")[UUID], implied(graph, UUID)["a"]
    assert (forward.type, forward.direction, backward.direction) == ("mention", "out", "in")
    assert forward.label == forward.evidence == backward.evidence == " ".join(sentence.split())
    assert graph.path("a", UUID, via=["mention"], direction="out").path_exists
    assert not graph.path(UUID, "a", via=["mention"], direction="out").path_exists


@pytest.mark.parametrize(
    ("titles", "sentence"),
    [
        (["Testing"], "Testing is slow."),
        (["The plan"], "We changed the plan."),
        (["Next steps"], "Next steps are unclear."),
        (["Lighthouse"], "We saw the lighthouse."),
        (["Redis"], "Install redis-py, or read src/Redis/x."),
        (["Pool sizing guide", "Pool sizing guide"], "See the pool sizing guide."),
        (["New York City", "New York City Ballet", "New York City Ballet"], "New York City Ballet"),
        (["ADR-12: Use Postgres"], "See ADR-120."),
        (["About Zanzibar"], "Read more about Zanzibar."),
        (["SEO"], "https://x.test/embed?a=true&seo=false"),
        (["Staging database"], "See [[Old Staging database]]."),
        (["2024"], "In 2024 we moved."),
    ],
)
def test_what_is_no_mention(graph, titles, sentence):
    rows = [text(f"t{n}", title, "Text.") for n, title in enumerate(titles)]
    load(graph, [text("a", "First", sentence), *rows])
    assert implied(graph, "a") == {} and "a" not in implied(graph, "t0")


@pytest.mark.parametrize(
    ("one", "other", "thing"),
    [
        ("Edit `src/pay/retry.py`.", "It is in retry.py, line 4.", "src/pay/retry.py"),
        ("Call client.parse_header(x).", "`parse_header` is slow.", "parse_header"),
        ("PaymentGateway hangs.", "Mock the PaymentGateway.", "PaymentGateway"),
        ("Fixes #2894.", "Reported (#2894).", "#2894"),
        ("PAY-17 is open.", "Blocked by PAY-17.", "PAY-17"),
        ("Got ECONNRESET.", "Retry on ECONNRESET!", "ECONNRESET"),
        ("error TS2345: no", "Silence TS2345.", "TS2345"),
        ("修改了pool.py文件", "pool.pyを修正", "pool.py"),
        ("PAY-17을 수정", "https://x.test/browse/PAY-17", "PAY-17"),
        ("Fixed in PR#2894.", "见#2894", "#2894"),
        ("See issue 2894.", "https://x.test/a/b/issues/2894", "#2894"),
        ("(app/users/[id]/page.tsx)", "users/[id]/page.tsx", "users/[id]/page.tsx"),
        ("Q1-2024 en_US created_at docs.rs", "Q1-2024, en_US, created_at, docs.rs", None),
        ("See a/retry.py.", "See b/retry.py.", None),
        ("We use Node.js on GitHub with UTF-8.", "Node.js, GitHub and UTF-8.", None),
        ("Priority #1, in README.md.", "Also #1, in README.md.", None),
        ("https://x.test/a_b/c.py", "https://x.test/a_b/c.py too", None),
        ("Fixes #2894.", "It took 2894 ms.", None),
    ],
)
def test_two_texts_overlap_in_a_thing(graph, one, other, thing):
    load(graph, [text("a", "First", one), text("b", "Second", other)])
    for near, far in ("ab", "ba"):
        found = {
            id: (hop.type, hop.label, hop.evidence) for id, hop in implied(graph, near).items()
        }
        assert found == ({far: ("overlap", thing, thing)} if thing else {})


def test_listed_files_overlap_too(graph):
    one = graph.store(type="fix", title="First", content="Text.", files=["bin/deploy"])
    other = graph.store(type="fix", title="Second", content="More.", files=["bin/deploy"])
    assert implied(graph, one.id)[other.id].label == "bin/deploy"


def test_a_rarer_thing_is_cheaper_and_a_common_one_connects_nothing(graph):
    rows = [
        text(f"c{n}", f"Note {n}", "Uses get_config, per the Style handbook.") for n in range(30)
    ]
    rows += [text(f"m{n}", f"Middle {n}", "Uses load_user.") for n in range(6)]
    rows += [text("a", "First", "load_user, rare_one"), text("z", "Last", "load_user, rare_one")]
    load(graph, [*rows, text("book", "Style handbook", "Text.")])
    assert graph.path("c0", "c1").implied_paths == [] == graph.get("book").implied_links
    (rare,), (common,) = graph.path("a", "z").implied_paths, graph.path("a", "m0").implied_paths
    assert rare.hops[1].relation.label == "rare_one" and rare.cost < common.cost
    assert next(iter(implied(graph, "a"))) == "z" and len(implied(graph, "a")) == 5


def test_they_stay_within_a_project_and_the_global_memories(graph):
    def store(project, title, content):
        return graph.store(type="fix", title=title, content=content, project_path=project).id

    shop = store("shop", "One", "In cart.py, as in the Refund runbook.")
    blog = store("blog", "Two", "In cart.py, as in the Refund runbook.")
    own, _ = (store(project, "Refund runbook", "Text.") for project in ("shop", "other"))
    assert set(implied(graph, shop)) == {own} and implied(graph, blog) == {}
    everyones = store("global", "Three", "About cart.py.")
    assert set(implied(graph, everyones)) == {shop, blog}
    assert set(implied(graph, blog)) == {everyones}


def test_they_follow_every_edit(graph):
    load(
        graph, [text("a", "First", f"See the Refund runbook, and {UUID}."), text("c", "C", "Text.")]
    )
    assert implied(graph, "a") == {}
    load(graph, [text("b", "Refund runbook", "Text."), text(UUID, "Other", "Words.")])
    assert set(implied(graph, "a")) == {"b", UUID}
    graph.update("b", title="Payout runbook (old)")
    graph.merge("c", [UUID])
    assert set(implied(graph, "a")) == {"c"} and set(implied(graph, "c")) == {"a"}
    graph.restore(UUID)
    graph.update("a", append="The payout runbook too.")
    assert set(implied(graph, "a")) == {"b", UUID}
    graph.delete("b")
    graph.redact("a", UUID)
    assert implied(graph, "a") == {} == implied(graph, UUID)
    assert graph.statistics().total_relationships == 0 and graph.doctor().ok


def test_no_part_of_a_secret_is_evidence(storing_secrets, graph):
    key = "xoxb-" + "2718281828-3141592653589-" + "aBcDefGhiJklMnoPqrStuVwx"
    rows = [text(id, id, f"Use {key} as the Refund runbook says.") for id in "ab"]
    load(graph, [*rows, text("r", "Refund runbook", "Text.")])
    found = implied(graph, "a")
    assert set(found) == {"r"}
    assert found["r"].evidence == "Use [secret] as the Refund runbook says."


CHAIN = [
    text("a", "First", "Times out, see the Refund runbook."),
    text("b", "Refund runbook", "Run refund.py."),
    text("c", "Third", "Patched refund.py."),
    text("d", "Fourth", "Text."),
]


def test_an_implied_path_is_offered_beside_the_answer_that_there_is_none(graph):
    load(graph, CHAIN, [link("d", "SOLVES", "c")])
    result = graph.path("a", "d")
    assert (result.path_exists, result.paths, result.reason) == (False, [], "disconnected")
    (path,) = result.to_dict()["impliedPaths"]
    assert [hop["relation"]["type"] for hop in path["hops"][1:]] == ["mention", "overlap", "SOLVES"]
    shown = paths(result, PLAIN).text
    assert "implied path" in shown and "-[overlap: refund.py]-" in shown and "Nothing" not in shown
    drawing = drawings.of_paths(result)
    assert (
        drawings.dot(drawing).count("style=dashed") == 2 == drawings.mermaid(drawing).count("-.-")
    )
    for limits in ({"max_depth": 2}, {"exclude": ["b"]}, {"direction": "out"}, {"through": "x"}):
        assert graph.path("a", "d", **limits).implied_paths == []
    assert graph.path("a", "d", via=["SOLVES"]).implied_paths is None
    assert graph.path("a", "d", via=["mention"]).reason == "blocked"
    assert graph.path("a", "d", via=["Implied", "solution"]).shortest_distance == 3
    assert "impliedPaths" not in graph.path("c", "d").to_dict()
    with pytest.raises(lorepath.ValidationError, match="no history"):
        graph.path("a", "d", via=["implied"], as_of="2020-01-01")


def test_an_implied_search_says_when_its_budget_stopped_it(graph, monkeypatch):
    load(graph, CHAIN)
    monkeypatch.setattr("lorepath.algorithms.paths.finder._IMPLIED_WORK_PER_NODE", 0)
    result = graph.path("a", "c")
    assert result.implied_paths == [] and "stopped at its budget" in result.note
    assert not result.search_stats.truncated and "Nothing" not in result.suggestion
    assert graph.path("a", "c", via=["implied"]).reason == "truncated"


@pytest.mark.parametrize("seed", range(2))
def test_implied_paths_agree_with_networkx(graph, seed):
    rng = random.Random(seed)
    names = {n: rng.sample(range(25), 2) for n in range(24)}
    named = {n: rng.randrange(48) for n in names}
    rows = [
        text(f"m{n}", f"Zork{n} guide", f"name_x{one} name_x{two}. See the zork{named[n]} guide.")
        for n, (one, two) in names.items()
    ]
    load(graph, rows)
    expected = nx.Graph((n, other) for n, other in named.items() if other in names)
    expected.add_nodes_from(names)
    expected.add_edges_from((a, b) for a in names for b in names if {*names[a]} & {*names[b]})
    for a, b in (rng.sample(range(24), 2) for _ in range(6)):
        length = nx.shortest_path_length(expected, a, b) if nx.has_path(expected, a, b) else None
        options = {"via": ["implied"], "max_depth": 4}
        result = graph.path(f"m{a}", f"m{b}", all_paths=True, limit=1000, **options)
        assert result.shortest_distance == (length if length and length <= 4 else None)
        assert len(result.paths) == len(list(nx.all_simple_paths(expected, a, b, 4)))
        cheapest = graph.path(f"m{a}", f"m{b}", prefer="specific", **options).paths
        assert [one.cost for one in cheapest] == sorted(one.cost for one in result.paths)[:1]


def test_recall_follows_a_mention_and_says_so(graph):
    load(graph, CHAIN)
    page = graph.recall("what times out?")
    assert ids(page) == ["a", "b"] and page.total_count == 2
    assert page.results[1].why == 'mention: "First" mentions this'


# Naming the ends


@pytest.mark.parametrize("namesakes", [2, 40])
def test_a_path_is_sought_from_every_memory_with_the_title(graph, namesakes):
    rows = [text(f"n{n}", "Ida Marsh", "Text.") for n in range(namesakes)]
    last = f"n{namesakes - 1}"
    links = [link("n0", "USED_IN", id) for id in "xy"] + [link("x", "USED_IN", "book")]
    load(graph, [*rows, *map(memory, ["x", "y", "book"])], [*links, link("book", "CAUSES", last)])
    result = graph.path("ida marsh", "book")
    assert route(result.paths[0]) == [last, "book"] and result.source.id == last
    assert f"{namesakes} memories are called" in result.note and "linked from" in result.note
    assert route(graph.path("book", "Ida Marsh", via=["USED_IN"]).paths[0]) == ["book", "x", "n0"]
    assert graph.path("book", "Ida Marsh", exclude=[last]).target.id == "n0"
    with pytest.raises(lorepath.ValidationError, match=r"n0\), .*2 links"):
        graph.link("Ida Marsh", "CAUSES", "x")


def test_the_start_of_one_title_names_an_end(graph):
    titles = ["Frankenstein; or, the Modern Prometheus", "Frankenstein wept", "Pool a", "Pool b"]
    load(graph, [text(f"t{n}", title, "Text.") for n, title in enumerate(titles)])
    result = graph.path("frankenstein", "t1")
    assert result.source.id == "t0" and "Modern Prometheus' was used" in result.note
    for name in ("Pool", "Franken"):
        with pytest.raises(lorepath.NotFoundError):
            graph.path(name, "t1")
    with pytest.raises(lorepath.NotFoundError):
        graph.link("Frankenstein", "CAUSES", "t1")


def test_a_note_is_named_by_its_path_and_mentioned_by_its_alias(graph, tmp_path):
    notes = {"A/Work/Plan": "One", "Home/Plan": "Two", "Plan": "Ask Big Blue."}
    notes["IBM"] = "---\naliases: [Big Blue]\n---\nThree"
    for path, content in notes.items():
        file = tmp_path / "vault" / f"{path}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
    graph.import_file(tmp_path / "vault")
    for name in ("A/Work/Plan", "work/plan.md", "Work\\Plan"):
        assert graph.get(name).content == "One"
    assert [hop.node.name for hop in graph.get("Plan.md").implied_links] == ["IBM"]
    assert graph.path("Plan", "IBM").implied_paths[0].distance == 1
    with pytest.raises(lorepath.ValidationError, match=r"in Home/Plan\.md"):
        graph.get("Plan")


def test_two_records_that_were_given_one_number_do_not_overlap_in_it(graph, tmp_path):
    (tmp_path / "notes").mkdir()
    for title in ("ADR-7 Use Postgres", "ADR-7 Drop the mailer"):
        (tmp_path / "notes" / f"{title}.md").write_text("Agreed.")
    graph.import_file(tmp_path / "notes")
    assert not graph.get("ADR-7 Use Postgres").implied_links


def test_an_implied_path_that_is_too_long_or_blocked_is_not_denied(graph):
    load(graph, [text(f"m{n}", f"Step {n}", f"file{n}a.py file{n + 1}a.py") for n in range(7)])
    too_long, blocked = graph.path("m0", "m6"), graph.path("m0", "m2", exclude=["m1"])
    assert too_long.suggestion == blocked.suggestion and "No stated links" in blocked.suggestion
    assert "there is one of 6" in too_long.note and "(exclude) block" in blocked.note


def test_what_is_common_in_another_project_still_connects_in_this_one(graph, monkeypatch):
    monkeypatch.setattr("lorepath.search.implied.texts._MOST_CANDIDATES", 5)
    rows = [text(f"o{n}", f"Other {n}", "pool.py", project="other") for n in range(25)]
    load(graph, [*rows, text("a", "First", "pool.py", project="ours"), text("b", "B", "pool.py")])
    assert (set(implied(graph, "a")), set(implied(graph, "b"))) == ({"b"}, {"a"})


@pytest.mark.parametrize("file", ["src/#cart.py#", "src/cart#"])
def test_a_listed_file_whose_name_ends_in_a_hash_sign_is_a_thing(graph, file):
    context = {"files_involved": [file]}
    load(graph, [text(id, f"Draft {id}", "Some words.", context=context) for id in "ab"])
    assert implied(graph, "a")["b"].label == file


def test_a_title_that_begins_with_a_wiki_link_is_mentioned(graph):
    title = "[[Zanzibar]] rollout checklist"
    load(graph, [text("a", "First", f"Follow the {title} today."), text("b", title, "Text.")])
    assert list(implied(graph, "a")) == ["b"] and list(implied(graph, "b")) == ["a"]
