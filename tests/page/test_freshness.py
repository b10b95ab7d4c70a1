"""What a view shows after writes, outages and going back."""

import re
from contextlib import ExitStack

import pytest

from tests.contract.building import chain, ids, link, load, memory, note
from tests.contract.sync.team import Team, settle
from tests.page.conftest import SECRET, Held, import_notes, press, stop_polling, tab
from tests.running import serving

pytestmark = pytest.mark.external

LONG = "\n\n".join(f"Paragraph {n}" for n in range(150))


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def tasks(*names, **fields):
    return [memory(name, type="task", **fields) for name in names]


def test_a_later_page_of_the_plan_has_the_present_blockers_and_deadlocks(page, graph, expect):
    fillers = [f"filler {n}" for n in range(45)]
    links = [*chain(["Roof", "Walls", "Ground"]), *chain(["Hen", "Egg", "Hen"])]
    load(graph, tasks(*fillers, "Roof", "Walls", "Ground", "Hen", "Egg"), links)
    page.goto("/#/plan")
    follow(page, "Next")
    expect(page.locator("[data-anchor=Walls]")).to_contain_text("waits for Ground")
    expect(page.locator(".stuck-work")).to_be_visible()
    graph.update("Ground", status="done")
    graph.unlink("Hen", "DEPENDS_ON", "Egg")
    expect(page.locator(".ready [data-anchor=Walls]")).to_have_text("Walls")
    expect(page.locator(".stuck-work, .mark.stuck")).to_have_count(0)
    expect(page.locator("[data-anchor=Egg]")).to_have_text("Eggwaits for Hen")


def test_a_projects_plan_has_only_the_deadlocks_in_its_way(page, graph, expect):
    pairs = [(f"a{n}", f"b{n}") for n in range(11)]
    rows = [*tasks(*sum(pairs, ()), project="blog"), *tasks("Hen", "Egg", project="shop")]
    loops = [one for a, b in [*pairs, ("Hen", "Egg")] for one in chain([a, b, a])]
    load(graph, rows, loops)
    page.goto("/#/plan?project=shop")
    expect(page.locator(".stuck-work figure")).to_have_text([re.compile("Hen")])
    graph.link("Hen", "DEPENDS_ON", "a3")
    expect(page.locator(".stuck-work figure")).to_have_text([re.compile("Hen"), re.compile("a3")])


def test_another_projects_deadlock_comes_after_the_current_projects_work(
    browser, target, graph, expect
):
    rows = [*tasks("Hen", "Egg", project="blog"), *tasks("Paint", project="shop")]
    load(graph, rows, chain(["Hen", "Egg", "Hen"]))
    command = ("--project", "shop", "view", "--no-browser", "--db", target)
    with serving(*command) as url, tab(browser, url) as page:
        page.goto("/#/plan")
        expect(page.locator(".stages ~ .stuck-work")).to_contain_text("in other projects")
        expect(page.locator(".stuck-work")).to_have_count(1)


def test_a_later_page_whose_rows_are_all_gone_leads_to_the_newer_ones(page, graph, expect):
    old = [f"old {n}" for n in range(45)]
    load(graph, tasks(*old))
    page.goto("/#/plan")
    follow(page, "Next")
    expect(page.locator(".stages li")).to_have_count(5)
    load(graph, tasks("Paint"))
    graph.delete_many(old)
    expect(page.locator(".state")).to_contain_text("These rows are gone")
    follow(page, "Show the latest")
    expect(page.locator(".stages li")).to_have_text(["Paint"])


def test_a_kept_secret_returns_when_a_link_gains_one(storing_secrets, page, graph, expect):
    load(graph, [memory("a", content=SECRET), "b"])
    other = page.context.new_page()
    for one in (other, page):
        one.goto("/#/review")
        expect(one.locator("[data-kind=secrets] li")).to_have_count(1)
    press(page.locator("[data-kind=secrets]"), "Keep")
    expect(other.locator("[data-kind=secrets] li")).to_have_count(0)
    graph.link("a", "RELATED_TO", "b", context=SECRET)
    expect(other.locator("[data-kind=secrets] li")).to_have_count(1)


def test_confirming_a_memory_that_was_opened_from_review_returns_there(page, graph, expect):
    load(graph, ["a"])
    page.goto("/#/review")
    follow(page, "a")
    press(page, "Confirm")
    expect(page.get_by_role("heading", name="Review", exact=True)).to_be_visible()
    expect(page.locator("#outcome")).to_contain_text("Confirmed")


def test_find_offers_all_types(page, graph, expect):
    load(graph, [*tasks("Paint"), "libc"])
    page.goto("/#/plan?find=libc")
    expect(page.locator(".state")).to_contain_text("All types")
    follow(page, "Look in all types")
    expect(page.locator(".stages li")).to_have_text(["libc"])


@pytest.mark.parametrize("fate", ["deleted", "merged"])
def test_a_reader_far_down_is_told_that_the_memory_is_gone(page, graph, expect, fate):
    load(graph, [memory("a", content=LONG), "b"])
    page.goto("/#/memory?id=a")
    page.get_by_text("Paragraph 100").scroll_into_view_if_needed()
    graph.delete("a") if fate == "deleted" else graph.merge("b", ["a"])
    expect(page.get_by_text(f"was {fate}")).to_be_in_viewport()
    expect(page.get_by_text("Paragraph 100")).to_be_in_viewport()


@pytest.mark.parametrize("fate", ["deleted", "merged"])
def test_an_edit_keeps_its_diff_once_its_memory_is_gone(page, graph, expect, fate):
    load(graph, [memory("a", content="before"), "b"])
    graph.update("a", content="after")
    graph.delete("a") if fate == "deleted" else graph.merge("b", ["a"])
    page.goto("/#/changes")
    page.locator(".feed li:has([data-action=updated]) p > a").click()
    expect(page.locator(".meant")).to_contain_text(re.compile("before.*after", re.DOTALL))
    expect(page.locator(".deleted")).to_contain_text(f"was {fate}")
    expect(page.locator(".revisions button")).to_have_count(0)


@pytest.mark.parametrize(("query", "usual"), [("", "Most important"), ("note", "Best match")])
def test_search_says_its_order_and_can_put_the_newest_first(page, graph, expect, query, usual):
    # Stored out of order, with runs of equal times across the pages.
    days = {n: 1 + n * 7 % 45 // 9 for n in range(45)}
    dated = [
        memory(f"note {n}", created_at=f"2021-01-0{day}T00:00:00Z", importance=1 / day)
        for n, day in days.items()
    ]
    load(graph, dated)
    newest = [f"note {n}" for n in sorted(days, key=lambda n: (days[n], n), reverse=True)]
    page.goto(f"/#/search?q={query}")
    expect(page.get_by_label("Order").locator(":checked")).to_have_text(f"{usual} first")
    page.get_by_label("Order").select_option("newest")
    for start in (0, 20):
        expect(page.locator(".hits h2")).to_have_text(newest[start : start + 20])
        follow(page, "Next")
    expect(page.locator(".hits h2")).to_have_text(newest[40:])


def test_next_keeps_a_tag_that_was_only_typed(page, graph, expect):
    load(graph, [memory(f"note {n}", tags=["odd"] * (n % 2)) for n in range(50)])
    page.goto("/#/search")
    expect(page.locator(".hits li")).to_have_count(20)
    held = Held(page, "**/api/search*")
    page.get_by_label("Tag", exact=True).press_sequentially("odd")
    follow(page, "Next")
    held.release()
    expect(page.locator(".results .count")).to_have_text("1–20 of 25 matches")
    expect(page.get_by_label("Tag", exact=True)).to_have_value("odd")


@pytest.mark.parametrize(
    ("view", "size"),
    [("search", 20), ("search?q=task", 20), ("search?order=newest", 20), ("plan", 40)],
)
def test_previous_shows_what_is_left_of_the_same_rows(page, graph, expect, view, size):
    load(graph, tasks(*(f"task {n}" for n in range(2 * size + 5))))
    rows = page.locator(".hits h2 a, .stages a")
    stop_polling(page)
    page.goto(f"/#/{view}")
    seen = []
    for start in (1, size + 1):
        expect(page.locator(".pager span")).to_contain_text(re.compile(f"^{start}–"))
        seen.append(rows.all_text_contents())
        follow(page, "Next")
    expect(rows).to_have_count(5)
    for titles in seen:
        graph.delete(titles.pop(3))
    for _ in range(3):
        note(graph, "task new", type="task", importance=1)
    for way, titles in [("Previous", 1), ("Previous", 0), ("Next", 1), ("Previous", 0)]:
        follow(page, way)
        # Next fills its page with the row that follows.
        expect(rows).to_have_text(seen[titles] + ["task 4"] * (way == "Next"))
    follow(page, "Show the latest")
    expect(rows.first).to_have_text("task new")


def test_previous_has_room_for_a_row_that_came_back(page, graph, expect):
    load(graph, [f"note {n}" for n in range(30)])
    graph.delete("note 25")
    page.goto("/#/search")
    follow(page, "Next")
    expect(page.locator(".hits li")).to_have_count(9)
    graph.restore("note 25")
    follow(page, "Previous")
    expect(page.locator(".hits h2")).to_have_text([f"note {n}" for n in range(29, 8, -1)])


def test_previous_in_the_feed_is_not_moved_by_new_changes(page, graph, expect):
    for n in range(52):
        note(graph, f"note {n}")
    page.goto("/#/changes")
    follow(page, "Next")
    expect(page.locator(".feed li")).to_have_count(2)
    note(graph, "newcomer")
    follow(page, "Previous")
    expect(page.locator(".feed p > a")).to_have_text([f"note {n}" for n in range(51, 1, -1)])


def cut_off(page, address):
    """Answer as a server does that was restarted with another key."""
    page.route(address, lambda route: route.fulfill(status=403, json={"error": "No key."}))


@pytest.mark.parametrize("failing", ["**/api/**", "**/api/memory*"])
def test_an_outage_leaves_the_reader_in_place(page, graph, expect, failing):
    load(graph, [memory("a", content=LONG)])
    page.goto("/#/memory?id=a")
    line = page.get_by_text("Paragraph 100")
    line.scroll_into_view_if_needed()
    before = line.bounding_box()["y"]
    cut_off(page, failing)
    graph.update("a", append="Written meanwhile")
    expect(page.locator("#outage p")).to_be_in_viewport()
    assert line.bounding_box()["y"] == before
    page.unroute(failing)
    expect(page.get_by_text("Written meanwhile")).to_be_attached()
    expect(page.locator("#outage p")).to_have_count(0)
    assert line.bounding_box()["y"] == pytest.approx(before, abs=2)


def test_back_returns_to_the_very_link_even_through_an_outage(page, graph, expect):
    load(graph, [memory("a", content=f"[[b]]\n\n{LONG}\n\n[[b]]"), "b"])
    page.goto("/#/memory?id=a")
    second = page.locator(".content a").last
    for has_outage in (False, True):
        second.click()
        expect(page.get_by_role("heading", name="b", level=1)).to_be_visible()
        if has_outage:
            cut_off(page, "**/api/**")
        page.go_back()
        if has_outage:
            expect(page.locator(".failure")).to_be_visible()
            page.unroute("**/api/**")
        expect(second).to_be_focused()
        expect(second).to_be_in_viewport()


def test_a_fix_from_review_returns_to_its_row(page, graph, expect):
    load(graph, [memory(name, project="shop") for name in ("First", "Second", "Third")])
    page.goto("/#/review?project=shop")
    row = page.get_by_role("link", name="Second")
    row.focus()
    for ending in ("Cancel", "Save"):
        page.keyboard.press("m")
        page.get_by_label("Content").fill("fixed")
        press(page, ending)
        expect(row).to_be_focused()
    assert page.url.endswith("#/review?project=shop")
    assert graph.get("Second").content == "fixed"
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("Undone")


def test_review_follows_writes_that_the_feed_does_not_name(storing_secrets, page, graph, expect):
    text = "Rotate the staging certificates before every quarterly release"
    load(graph, [memory("a", "Certificates", text)])
    page.goto("/#/review")
    copies, secrets = (page.locator(f"[data-kind={kind}] li") for kind in ("copies", "secrets"))
    expect(page.locator(".pile")).to_have_count(5)
    copy = note(graph, "Certificates", text)
    load(graph, [memory("leak", content=f"key {SECRET}")])
    expect(copies).to_have_count(1)
    expect(secrets).to_have_count(1)
    graph.delete(copy.id)
    graph.delete("leak")
    expect(copies).to_have_count(0)
    expect(secrets).to_contain_text("deleted")
    graph.purge("leak")
    expect(secrets).to_have_count(0)


def test_removing_a_memory_on_a_cycle_asks_first(page, graph, expect):
    load(graph, ["other"], [*chain([*"abca"]), link("z", "DEPENDS_ON", "a")])
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.goto("/#/memory?id=a")
    with page.expect_event("dialog"):
        press(page, "Delete")
    page.goto("/#/memory?id=other&do=merge")
    page.get_by_label("Other memory", exact=True).fill("b")
    press(page, "Merge them")
    expect(page.locator(".trouble")).to_contain_text("is on a cycle")
    page.goto("/#/review")
    press(page.locator("[data-anchor='new c']"), "Delete")
    press(page.locator("[data-anchor='new z']"), "Delete")
    expect(page.locator("#outcome")).to_contain_text("Deleted 'z'")
    assert ["can't be fully undone" in question for question in questions] == [True] * 3
    assert ids(graph.deleted()) == ["z"]


def test_the_warning_about_a_cycle_comes_true(page, graph, expect):
    load(graph, links=chain([*"abca"]))
    page.goto("/#/memory?id=a")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("Undone in part")
    assert (ids(graph.deleted()), graph.relationships().total_count) == ([], 2)


def edit_link(context):
    return lambda graph, a, b: graph.link(a, "CAUSES", b, context=context)


@pytest.mark.parametrize(
    ("is_linked", "first", "second", "sides", "contexts"),
    [
        (True, edit_link("cold"), edit_link("warm"), ["warm", "cold"], ["cold"]),
        (False, edit_link("cold"), edit_link("warm"), ["warm", "cold"], ["cold"]),
        (True, lambda g, a, b: g.unlink(a, "CAUSES", b), edit_link("warm"), ["warm", "ended"], []),
        (
            True,
            lambda graph, a, b: graph.delete(a),
            lambda graph, a, b: graph.update(a, content="precious"),
            ["precious", "Deleted"],
            [],
        ),
    ],
    ids=["edited twice", "made twice", "ended", "deleted"],
)
def test_a_conflict_over_a_link_or_a_deletion_shows_both_sides(
    browser, target, tmp_path, expect, is_linked, first, second, sides, contexts
):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        ada, bob = team.member("ada"), team.member("bob")
        a, b = note(ada, "Cause").id, note(ada, "Effect").id
        if is_linked:
            ada.link(a, "CAUSES", b)
        settle(ada, bob)
        first(ada, a, b)
        second(bob, a, b)
        settle(ada, bob)
        url = stack.enter_context(serving("view", "--no-browser", "--db", target))
        page = stack.enter_context(tab(browser, url))
        page.goto("/#/review")
        expect(page.locator(".clash pre")).to_contain_text(sides)
        press(page, "Use the other version")
        expect(page.locator("#outcome")).to_contain_text("Chose the other")
        expect(page.locator(".clash")).to_have_count(0)
        assert [one.context for one in ada.relationships()] == contexts
        press(page, "Undo")
        expect(page.locator(".clash pre")).to_contain_text(sides)
        page.goto(f"/#/memory?id={a}")
        expect(page.locator(".memory .clash pre")).to_contain_text(sides)


def test_a_callout_folds_and_stays_as_the_reader_left_it(page, graph, expect, tmp_path):
    text = (
        "[[#^far]]\n\n> [!note]- Shut\n> hidden\n\n> [!tip]+ Open\n> shown\n\n> [!bug]-\n> far ^far"
    )
    id = import_notes(graph, tmp_path, {"n.md": text})["n.md"]
    page.goto(f"/#/memory?id={id}")
    expect(page.get_by_text("shown")).to_be_visible()
    expect(page.get_by_text("hidden")).to_be_hidden()
    page.get_by_text("Note: Shut").click()
    graph.link(note(graph, "Newcomer"), "RELATED_TO", id)
    expect(page.locator("[data-anchor=backlinks]")).to_contain_text("Newcomer")
    expect(page.get_by_text("hidden")).to_be_visible()
    page.locator(".content a").click()
    expect(page.locator("[data-callout=bug] p")).to_be_visible()
