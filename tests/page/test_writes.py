"""The page while an agent writes to the store."""

import re

import pytest

from tests.contract.building import chain, link, load, memory, note
from tests.page.conftest import stop_polling

pytestmark = pytest.mark.external


def test_an_open_memory_shows_edits_deletions_and_links_by_itself(page, graph, expect):
    spokes = [link("Centre", "CAUSES", name) for name in ("Doomed", "Parted", "Kept")]
    load(graph, [memory("Centre", content="old text"), "Newcomer"], spokes)
    page.goto("/#/memory?id=Centre")
    page.get_by_text("History").click()
    expect(page.locator(".history li")).to_have_count(3)

    graph.update("Centre", content="new text")
    graph.delete("Doomed")
    graph.unlink("Centre", "CAUSES", "Parted")
    graph.link("Centre", "ENABLES", "Newcomer")
    expect(page.locator(".card .title")).to_have_text(["Centre", "Kept", "Newcomer"])
    expect(page.locator(".content")).to_have_text("new text")
    expect(page.locator(".history .ended")).to_contain_text("Parted")
    expect(page.locator(".history summary")).to_be_focused()


def test_a_write_moves_neither_the_rows_being_read_nor_what_is_being_typed(page, graph, expect):
    load(graph, [memory(f"note {n}", content="haystack") for n in range(18)])
    page.set_viewport_size({"width": 900, "height": 500})
    page.goto("/#/search?q=haystack")
    page.get_by_label("Tag", exact=True).press_sequentially("half typ")
    row = page.get_by_role("link", name="note 9")
    row.evaluate("row => row.scrollIntoView()")
    before = row.bounding_box()["y"]

    note(graph, "haystack", importance=0.9)
    expect(page.locator(".hits li")).to_have_count(19)
    assert row.bounding_box()["y"] == pytest.approx(before, abs=2)
    expect(page.get_by_label("Tag", exact=True)).to_have_value("half typ")
    expect(page.get_by_label("Tag", exact=True)).to_be_focused()


def test_more_stays_under_the_pointer_survives_a_reload_and_skips_nobody(page, graph, expect):
    load(graph, links=[link(f"spoke {n}", "USED_IN", "Hub") for n in range(62)])
    page.goto("/#/memory?id=Hub")
    more = page.get_by_role("button", name=re.compile(r"\d+ more"))
    box = more.bounding_box()
    point = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.click(*point)
    expect(more).to_have_accessible_name("32 more")
    page.mouse.click(*point)
    expect(more).to_have_accessible_name("12 more")
    expect(more).to_be_focused()
    expect(more).to_be_in_viewport()

    page.reload()
    expect(page.locator(".card")).to_have_count(51)
    for n in range(55, 60):
        graph.delete(f"spoke {n}")
    expect(more).to_have_accessible_name("7 more")
    more.press("Enter")
    expect(more).to_have_count(0)
    spokes = {f"spoke {n}" for n in (*range(55), 60, 61)}
    assert set(page.locator(".card .title").all_text_contents()) == {"Hub", *spokes}
    expect(page.locator(".card :focus")).to_be_in_viewport()


def test_enter_and_a_tab_ask_again_at_once(page, graph, expect):
    load(graph, links=chain(["a", "b"]))
    stop_polling(page)
    page.goto("/#/search?q=zebra")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()
    note(graph, "zebra")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".hits li")).to_have_count(1)

    page.get_by_role("link", name="Cycles").click()
    expect(page.get_by_role("heading", name="No cycles")).to_be_visible()
    graph.link("b", "DEPENDS_ON", "a")
    page.get_by_role("link", name="Cycles").click()
    expect(page.locator(".station")).to_have_count(2)


def test_an_address_may_avoid_a_node_that_has_been_deleted(page, graph, expect):
    load(graph, links=[*chain(["a", "b", "d"]), *chain(["a", "c", "d"])])
    graph.delete("b")
    page.goto("/#/paths?from=a&to=d&avoid=b")
    expect(page.locator(".routes li")).to_have_count(1)
    expect(page.locator(".avoided")).to_contain_text("no longer there")


def test_an_edit_above_moves_neither_the_text_nor_a_selection(page, graph, expect):
    lines = [f"Line {n} of the text" for n in range(120)]
    stored = note(graph, content="\n".join(lines[:90]) + "\n\n" + "\n\n".join(lines[90:]))
    page.goto(f"/#/memory?id={stored.id}")
    select = """content => {
        const line = [...content.firstChild.childNodes].find(node => /^Line 60/.test(node.data));
        getSelection().setBaseAndExtent(line, 0, line, 7);
        scrollBy(0, getSelection().getRangeAt(0).getBoundingClientRect().top - 200);
    }"""
    page.locator(".content").evaluate(select)
    where = "[String(getSelection()), getSelection().getRangeAt(0).getBoundingClientRect().top]"
    for start in ("A new paragraph\n\nand a new line\n", ""):
        graph.update(stored.id, title=f"Long {start * 9}", content=start + stored.content)
        expect(page.locator(".content p")).to_have_count(32 if start else 31)
        assert page.evaluate(f"() => {where}") == ["Line 60", pytest.approx(200, abs=2)]


def test_a_new_link_leaves_the_open_branch_in_the_drawing(page, graph, expect):
    load(graph, links=[link("Centre", "CAUSES", "Open", strength=0.1), *chain(["Open", "Leaf"])])
    page.goto("/#/memory?id=Centre&open=Open")
    expect(page.locator(".card")).to_have_count(3)
    load(graph, links=[link(f"new {n}", "CAUSES", "Centre", strength=0.9) for n in range(12)])
    expect(page.get_by_role("button", name="2 more")).to_be_attached()
    expect(page.locator(".card", has_text="Leaf")).to_be_attached()


def test_the_focus_goes_from_a_deleted_hit_to_the_next(page, graph, expect):
    load(graph, [memory(f"note {n}", importance=1 - n / 10) for n in range(5)])
    page.goto("/#/search")
    page.get_by_role("link", name="note 2").focus()
    graph.delete("note 2")
    expect(page.get_by_role("link", name="note 3")).to_be_focused()


@pytest.mark.parametrize(
    ("view", "rows"), [("changes", ".feed p > a"), ("plan", ".stages a"), ("search", ".hits h2 a")]
)
def test_a_write_between_two_pages_neither_repeats_a_row_nor_skips_one(
    page, graph, expect, view, rows
):
    tasks = [note(graph, f"task {n}", type="task") for n in range(55)]
    stop_polling(page)
    page.goto(f"/#/{view}")
    seen = []
    while True:
        expect(page.locator(".pager span")).to_contain_text(re.compile(rf"^{len(seen) + 1}–"))
        seen += page.locator(rows).all_text_contents()
        if len(seen) >= len(tasks):
            break
        note(graph, "newcomer", type="task")
        page.get_by_role("link", name="Next").click()
    assert sorted(seen) == sorted(task.title for task in tasks)
    page.get_by_role("link", name="Previous").click()
    expect(page.get_by_role("link", name="Next")).to_have_attribute("href", re.compile("page="))
