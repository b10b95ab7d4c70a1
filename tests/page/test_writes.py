"""The page while an agent writes to the store."""

import re

import pytest

from tests.contract.building import chain, link, load, memory, note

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
    page.route("**/api/mark*", lambda route: route.fulfill(json={"mark": "never moves"}))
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
