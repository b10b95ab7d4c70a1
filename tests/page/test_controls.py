"""Dates, the pickers, the reader's place, and the page's words."""

import re

import pytest

from tests.contract.building import TanaExport, chain, link, load, memory
from tests.page.conftest import TOKEN, tab
from tests.running import serving

pytestmark = pytest.mark.external


def test_days_are_the_readers_own_and_an_erased_date_is_none(page, graph, expect):
    # In Auckland it is then the next morning.
    evening = "2020-06-01T20:00:00+00:00"
    load(
        graph, [memory("Late", created_at=evening)], [link("a", "CAUSES", "b", valid_from=evening)]
    )
    page.goto("/#/search?after=2020-06-02")
    expect(page.locator(".hits li")).to_have_text([re.compile("Late.*2 Jun 2020")])
    page.get_by_label("Created after").press("Backspace")
    expect(page.locator(".hits li")).to_have_count(3)
    assert "after" not in page.url

    page.goto("/#/paths?from=a&to=b&date=2020-06-02")
    expect(page.locator(".routes li")).to_have_count(1)
    page.get_by_label("As of").fill("2020-06-01")
    expect(page.locator(".state")).to_contain_text("(As of)")
    page.get_by_label("As of").press("Backspace")
    expect(page.locator(".routes li")).to_have_count(1)


def test_a_picker_takes_the_whole_name_keeps_it_on_tab_and_can_be_cleared(page, graph, expect):
    jobs = [memory(f"job {n}", f"Redis timeout in job {n}", "redis") for n in range(45)]
    load(graph, [memory("redis id", "Redis"), *jobs], chain(["redis id", "Cache"]))
    page.goto("/#/paths")
    source, target = (page.get_by_role("combobox", name=end, exact=True) for end in ("From", "To"))
    source.press("Enter")
    source.press_sequentially("Redis")
    source.press("Enter")
    expect(target).to_be_focused()
    target.press_sequentially("cach")
    target.press("Tab")
    expect(page.locator(".routes li")).to_have_count(1)
    assert page.url.endswith("from=redis+id&to=Cache")

    target.fill("")
    target.press("Enter")
    expect(page.locator(".state")).to_contain_text("Pick a memory")
    assert page.url.endswith("from=redis+id")


def test_namesakes_are_told_apart_by_the_field_that_they_fill(page, graph, expect):
    export = TanaExport()
    for book in ("Frankenstein", "Mathilda"):
        field = export.field(export.add(book, export.library), "Author")
        export.add(f"author of {book}", field, "Mary Shelley")
    export.into(graph)
    page.goto("/#/paths")
    page.get_by_role("combobox", name="From", exact=True).fill("Mary Shelley")
    options = page.get_by_role("listbox").get_by_role("option")
    for book in ("Frankenstein", "Mathilda"):
        expect(options.filter(has_text=f"Author of {book}")).to_have_count(1)


def test_back_and_reload_keep_the_place_and_next_goes_to_the_top(page, graph, expect):
    load(graph, [f"note {n}" for n in range(45)])
    page.set_viewport_size({"width": 900, "height": 500})
    page.goto("/#/search")
    page.get_by_text("Next").click()
    count = page.locator(".results .count")
    expect(count).to_have_text("21–40 of 45 memories")
    expect(count).to_be_focused()
    expect(count).to_be_in_viewport()

    row = page.get_by_role("link", name="note 10")
    row.scroll_into_view_if_needed()
    before = row.bounding_box()["y"]
    row.click()
    expect(page.get_by_role("heading", name="note 10", level=1)).to_be_visible()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(row).to_be_focused()
        assert row.bounding_box()["y"] == pytest.approx(before, abs=2)


def test_messages_use_the_pages_words_and_commands_name_the_store(page, graph, target, expect):
    page.goto("/")
    expect(page.locator(".welcome code").first).to_contain_text(target.rpartition("/")[2])
    load(graph, links=[*chain(["a", "b", "d"]), *chain(["a", "c", "d"])])
    page.goto("/#/paths?from=a&to=d&depth=1")
    expect(page.locator(".state")).to_contain_text("Search again with Depth 2")
    page.goto("/#/paths?from=a&to=d&date=soon")
    expect(page.get_by_role("alert")).to_contain_text("As of must be")
    page.goto("/#/paths?from=a&to=d&limit=1")
    expect(page.locator("figcaption")).to_contain_text("there are more")


def test_a_token_that_is_no_longer_right_is_called_that(browser, target, expect):
    arguments = ("serve", "--http", "--db", target)
    with serving(*arguments, LOREPATH_TOKEN=TOKEN) as url, tab(browser, url) as page:
        page.goto("/")
        expect(page.locator(".welcome")).to_be_visible()

        def with_another_token(route):
            route.fulfill(response=route.fetch(headers={"Authorization": "Bearer another"}))

        page.context.set_extra_http_headers({"Authorization": "Bearer another"})
        page.route("**/api/search*", with_another_token)
        page.get_by_role("link", name="Search", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("The token was not accepted")


def test_a_node_with_no_links_is_offered_last_and_named_as_such(page, graph, expect):
    load(graph, [memory("stray", "Shelley")], chain(["Mary Shelley", "Frankenstein"]))
    page.goto("/#/paths?to=Frankenstein")
    page.get_by_role("combobox", name="From", exact=True).fill("Shelley")
    expect(page.get_by_role("listbox").get_by_role("option").last).to_contain_text("No links")
    page.keyboard.press("Enter")
    expect(page.locator(".routes li")).to_have_count(1)
    page.goto("/#/paths?from=stray&to=Frankenstein&via=workflow")
    expect(page.locator(".state")).to_contain_text("“Shelley” has no links")


def test_a_choice_is_shown_whole_on_a_phone(page, graph, expect):
    load(graph, [memory("goal", "Move the billing service to the new cluster", type="task")])
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto("/#/plan")
    page.get_by_role("combobox", name="Goal").fill("billing")
    name = page.locator(".picker .name")
    expect(name).to_be_in_viewport(ratio=1)
    assert name.evaluate("one => one.scrollHeight <= one.clientHeight + 1")
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 380


def test_back_leaves_a_tag_that_was_only_typed(page, graph, expect):
    load(graph, ["a"])
    page.goto("/#/changes")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Tag", exact=True).press_sequentially("half")
    page.go_back()
    expect(page.get_by_role("heading", name="Changes")).to_be_visible()
    assert page.url.endswith("#/changes")


def test_a_tag_low_in_a_list_leads_to_the_top_of_its_own(page, graph, expect):
    load(graph, [memory(f"note {n}", tags=["jazz"]) for n in range(20)])
    page.set_viewport_size({"width": 900, "height": 500})
    page.goto("/#/search")
    page.get_by_role("link", name="#jazz").last.click()
    expect(page.locator(".results .count")).to_have_text("20 matches")
    expect(page.locator(".results .count")).to_be_in_viewport()
