"""The work order, held to networkx."""

import random
import tracemalloc

import networkx as nx
import pytest

from tests.contract.building import chain, ids, link, load, memory, note, waits_for, walk
from tests.contract.cycles.test_loops import arcs_of


def task(id, **fields):
    return memory(id, type="task", **fields)


def random_work(seed):
    rng = random.Random(seed)
    rows = [
        memory(
            f"m{n}",
            type=rng.choice(["task", "task", "task", "problem", "error", "general"]),
            status=rng.choice([None, None, None, "open", "done"]),
            importance=rng.choice([0.1, 0.9]),
            tags=rng.choice([[], ["mine"]]),
        )
        for n in range(70)
    ]
    triples = set()
    for _ in range(110):
        late, early = sorted(rng.sample(range(70), 2))[:: rng.choice([-1] * 5 + [1])]
        type = rng.choice(
            ["DEPENDS_ON", "REQUIRES", "BLOCKS"] * 4 + ["SOLVES", "ADDRESSES", "REPLACES"]
        )
        a, b = (early, late) if type == "BLOCKS" else (late, early)
        triples.add((f"m{a}", type, f"m{b}"))
    triples |= {("m1", "DEPENDS_ON", "m2"), ("m1", "BLOCKS", "m2")}
    return rows, [link(*triple, id=" ".join(triple)) for triple in sorted(triples)]


def waiting_graph(rows, links, all_types):
    if not all_types:
        return nx.DiGraph(waits_for(rows, links))
    everything = nx.DiGraph(arcs_of(links, "waits_for"))
    everything.add_nodes_from(row["id"] for row in rows)
    return everything.subgraph(row["id"] for row in rows if row["status"] != "done")


def stages_of(waiting):
    groups = nx.condensation(waiting)
    stages = {}
    for group in reversed(list(nx.topological_sort(groups))):
        is_loop = len(groups.nodes[group]["members"]) > 1
        stages[group] = max((stages[other] + 1 for other in groups[group]), default=int(is_loop))
    return {id: stages[group] for id, group in groups.graph["mapping"].items()}


@pytest.mark.parametrize("all_types", [False, True])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_order_agrees_with_networkx(graph, seed, all_types):
    rows, links = random_work(seed)
    load(graph, rows, links)
    waiting = waiting_graph(rows, links, all_types)
    stages = stages_of(waiting)
    loops = [group for group in nx.strongly_connected_components(waiting) if len(group) > 1]

    def ordered(*goal, **arguments):
        return walk(graph.order, *goal, all_types=all_types, limit=13, **arguments)

    listed = ordered()
    assert len(listed) == len(stages) and {row.id: row.stage for row in listed} == stages
    places = [(row.stage, -row.importance) for row in listed]
    assert places == sorted(places)
    assert all(set(ids(row.waits_for)) == set(waiting[row.id]) for row in listed)
    assert {row.id for row in listed if row.in_loop} == set().union(*loops)
    ready = graph.order(all_types=all_types, ready=True, limit=100)
    assert ids(ready) == [row.id for row in listed if row.stage == 0]
    assert (ready.loops_total, bool(ready.note)) == (len(loops), bool(loops))
    assert ordered(tags=["mine"]) == [row for row in listed if row.tags]
    for goal in sorted(waiting)[-4:]:
        needed = {goal, *nx.descendants(waiting, goal)}
        assert ordered(goal) == [row for row in listed if row.id in needed]


def test_a_task_that_waits_for_itself_is_a_loop_and_a_long_chain_is_no_trouble(graph):
    names = [f"t{n}" for n in range(2_000)]
    load(graph, [*map(task, names), task("z")], [*chain(names), link("z", "DEPENDS_ON", "z")])
    page = graph.order(offset=2_000)
    assert [(row.id, row.stage) for row in page] == [("t0", 1_999)]
    assert [ids(loop.nodes) for loop in page.loops] == [["z"]]
    assert graph.order("t0").loops == [] and ids(graph.order(ready=True)) == ["t1999"]


@pytest.mark.parametrize("change", ["done", "deleted", "solved", "unlinked", "inserted"])
def test_work_that_is_done_between_two_pages_moves_no_other_row(graph, change):
    rows = [memory("e", type="problem"), *map(task, "abcd"), task("x", status="done")]
    load(graph, rows, [*chain("abcdex")])
    first = graph.order(limit=2)
    assert ids(first) == ["e", "d"]
    if change == "done":
        graph.update("e", status="done"), graph.update("d", status="done")
    elif change == "deleted":
        graph.delete("e"), graph.delete("d")
    elif change == "solved":
        note(graph, links=[("SOLVES", "e")])
    elif change == "unlinked":
        graph.unlink("c", "DEPENDS_ON", "d")
    else:
        note(graph, type="task", links=[("BLOCKS", "e")])
    assert ids(graph.order(cursor=first.next_cursor)) == ["c", "b", "a"]


def test_the_briefing_has_the_tasks_that_can_start(graph):
    rows = [
        task("later", project="shop"),
        task("first", project="shop", importance=0.9),
        task("held by another project's", project="shop"),
        task("theirs", project="blog"),
        task("everyone's"),
        task("finished", project="shop", status="done"),
    ]
    links = [
        link("first", "BLOCKS", "later"),
        link("first", "REQUIRES", "finished"),
        link("held by another project's", "DEPENDS_ON", "theirs"),
    ]
    load(graph, rows, links)
    assert ids(graph.brief(project_path="shop").ready_tasks) == ["first", "everyone's"]
    assert ids(graph.order(ready=True, project_path="shop")) == ["first"]


def stages(graph):
    return {row.id: row.stage for row in graph.order()}


def test_what_waited_for_replaced_work_waits_for_its_open_successor(graph):
    rows = [task("ship"), task("old plan"), task("new plan")]
    rows += [memory(id, type="problem") for id in ("v1", "v2", "v3")]
    replacing = [link("v2", "REPLACES", "v1"), link("v2", "DEPRECATED_BY", "v3")]
    links = [link("ship", "DEPENDS_ON", "v1"), link("new plan", "REPLACES", "old plan")]
    load(graph, rows, [*links, *replacing, link("new plan", "DEPENDS_ON", "old plan")])
    assert stages(graph) == {"v3": 0, "new plan": 0, "ship": 1}
    assert ids(graph.brief().ready_tasks) == ["new plan"]
    graph.update("ship", type="general")
    assert ids(graph.order("ship")) == ["v3"]
    graph.update("ship", type="task")
    graph.update("v3", status="done")
    assert set(ids(graph.brief().ready_tasks)) == {"new plan", "ship"}


def test_a_task_solves_a_problem_once_it_is_done(graph):
    rows = [memory("bug", type="problem"), task("fix"), task("ship")]
    links = [link("fix", "ADDRESSES", "bug"), link("bug", "BLOCKS", "fix")]
    load(graph, rows, [*links, link("ship", "DEPENDS_ON", "bug")])
    assert stages(graph) == {"fix": 0, "bug": 1, "ship": 2}
    briefing = graph.brief()
    assert (ids(briefing.open_problems), ids(briefing.ready_tasks)) == (["bug"], ["fix"])

    first = graph.order(limit=1)
    graph.update("fix", status="done")
    assert stages(graph) == {"ship": 0} and graph.brief().open_problems == []
    assert [(row.id, row.stage) for row in graph.order(cursor=first.next_cursor)] == [("ship", 2)]


def with_inherited(triples):
    """The rule for parts, with an arc from every part to everything that it inherits."""
    nesting = nx.DiGraph((a, b) for a, type, b in triples if type == "PART_OF")
    own = nx.DiGraph((a, b) if type == "DEPENDS_ON" else (b, a) for a, type, b in triples)
    waiting = own.copy()
    for whole in nesting:
        inside = nx.ancestors(nesting, whole)
        waiting.add_edges_from((part, one) for part in inside for one in own[whole].keys() - inside)
    return waiting


def test_parts_and_their_warnings_agree_with_networkx(graph):
    rng = random.Random(1)
    plans = [[f"p{plan}t{n}" for n in range(9)] for plan in range(8)]
    load(graph, [task(id) for names in plans for id in names], [link("x", "PART_OF", "y")])
    triples = []
    for names in plans:
        own = []
        for step in range(24):
            a, b = sorted(rng.sample(names, 2))
            new = (a, rng.choice(["PART_OF", "PART_OF", "DEPENDS_ON", "BLOCKS", "BLOCKS"]), b)
            closes = not nx.is_directed_acyclic_graph(with_inherited([*own, new]))
            assert (graph.link(*new).note is not None) == closes
            if closes and step < 23:
                graph.unlink(*new)
            else:
                own.append(new)
        triples += own
    waiting = with_inherited(triples)
    rows = [row for row in walk(graph.order) if row.id in waiting]
    assert {row.id: row.stage for row in rows} == stages_of(waiting)
    assert all(set(ids(row.waits_for)) == set(waiting[row.id]) for row in rows)
    groups = [group for group in nx.strongly_connected_components(waiting) if len(group) > 1]
    deadlocks = graph.detect_cycles(cuts=True)
    assert sorted(loop.group_size for loop in deadlocks) == sorted(map(len, groups))
    for cut in (cut for loop in deadlocks for cut in loop.cuts):
        graph.unlink(id=cut.id)
    assert graph.order().loops == []


def test_a_loop_through_a_part_is_warned_of_however_long(graph):
    names = ["whole", *(f"t{n}" for n in range(600))]
    load(graph, [*map(task, names)], chain(names))
    assert "closes a loop" in graph.link("t599", "PART_OF", "whole").note


def test_parts_times_blockers_takes_linear_memory(graph):
    parts, blockers = ([f"{kind}{n}" for n in range(400)] for kind in "pb")
    links = [link(id, "PART_OF", "epic") for id in parts]
    links += [link(id, "BLOCKS", "epic") for id in blockers]
    load(graph, [*map(task, ["epic", *parts, *blockers])], links)
    graph.link("p0", "DEPENDS_ON", "b0"), graph.order()
    tracemalloc.start()
    row = graph.order("p0", limit=1, offset=400).results[0]
    total = graph.detect_cycles().total_count
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (row.stage, len(row.waits_for), row.waits_for_total, total) == (1, 100, 400, 0)
    assert peak < 4_000_000


def test_a_part_of_a_problem_is_not_ready_before_the_task_that_solves_it(graph):
    rows = [memory("bug", type="problem"), task("fix"), task("test")]
    load(graph, rows, [link("fix", "SOLVES", "bug"), link("test", "PART_OF", "bug")])
    assert ids(graph.brief().ready_tasks) == ids(graph.order(ready=True)) == ["fix"]


@pytest.mark.parametrize(
    "links",
    [
        "a DEPENDS_ON b, a BLOCKS b",
        "a PART_OF c, b PART_OF d, c DEPENDS_ON b, d DEPENDS_ON a",
        "a SOLVES bug, a DEPENDS_ON b, b DEPENDS_ON bug",
        "a DEPENDS_ON c, d REPLACES c, b REPLACES d, b DEPENDS_ON a",
    ],
)
def test_a_deadlock_is_a_cycle_until_it_is_cut_or_done(graph, links):
    rows = [*map(task, "abcd"), memory("bug", type="problem")]
    report = load(graph, rows, [link(*one.split()) for one in links.split(", ")])
    assert (report.cycles_total, graph.doctor().cycles) == (1, 1)
    by_type = [{"types": [name]} for name in ("DEPENDS_ON", "waits_for")]
    for options in [{}, {"mixed": True}, {"all": True}, *by_type]:
        page = graph.detect_cycles(cuts=True, **options)
        (loop,) = page
        assert (loop.type, page.note) == ("waits_for", None) and {"a", "b"} <= set(ids(loop.nodes))
    assert graph.detect_cycles(types=["CAUSES", "REQUIRES"]).total_count == 0
    graph.update("b", status="done")
    assert graph.detect_cycles().total_count == 0
    graph.update("b", status="open")
    (cut,) = loop.cuts
    graph.unlink(id=cut.id)
    assert graph.order().loops == []


@pytest.mark.parametrize(
    "links",
    [
        "a PART_OF epic, b PART_OF epic, epic DEPENDS_ON bug, a SOLVES bug, a DEPENDS_ON b",
        "old PART_OF epic, b PART_OF epic, a REPLACES old, a DEPENDS_ON b",
    ],
)
def test_parts_do_not_inherit_what_stands_for_another_part(graph, links):
    triples = [one.split() for one in links.split(", ")]
    named = {id for source, _, target in triples for id in (source, target)}
    rows = [memory(id, type="problem" if id == "bug" else "task") for id in sorted(named)]
    load(graph, rows, [link(*one) for one in triples])
    assert graph.detect_cycles().total_count == 0
    assert ids(graph.brief().ready_tasks) == ids(graph.order(ready=True)) == ["b"]
