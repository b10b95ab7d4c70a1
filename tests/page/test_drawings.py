"""What the drawings show, and the views of plans, changes and projects."""

import re
from xml.etree import ElementTree

import pytest

from tests.contract.building import TanaExport, chain, link, load, memory, note
from tests.page.conftest import import_notes

pytestmark = pytest.mark.external
LONG_NAME = "A name that goes on " + "and on " * 20 + "to its very end"


def smallest_name(page):
    """The size of the drawings' names on the screen, in pixels."""
    return page.locator(".drawing .title").evaluate_all(
        "names => Math.min(...names.map(name => 13 * name.getScreenCTM().a))"
    )


def test_a_long_ring_can_be_shown_whole_with_its_cut(page, graph, expect):
    load(graph, links=chain([f"stop {n % 40}" for n in range(41)]))
    page.goto("/#/cycles")
    expect(page.locator(".station")).to_have_count(7)
    expect(page.locator(".cuts li")).to_have_count(1)
    page.get_by_role("button", name="33 more").click()
    expect(page.locator(".station")).to_have_count(40)
    page.reload()
    expect(page.locator(".station")).to_have_count(40)


def test_a_name_that_is_cut_can_be_read_on_the_page_and_in_the_saved_file(page, graph, expect):
    load(graph, [memory("long", LONG_NAME)], chain(["a", "long"]))
    page.goto("/#/memory?id=a")
    page.locator(".card", has_text="A name that").locator(".body").focus()
    expect(page.locator(".whole")).to_contain_text(LONG_NAME)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save SVG").click()
    texts = ElementTree.parse(saved.value.path()).iterfind(".//{*}text")
    assert LONG_NAME in " ".join(text.text for text in texts)


@pytest.mark.parametrize("view", ["paths?from=n0&to=n9&depth=10", "memory?id=n1"])
def test_a_drawing_opens_readable_at_its_start_and_can_be_fitted(page, graph, expect, view):
    spokes = [link("n1", "USED_IN", f"spoke {n}") for n in range(8)]
    load(graph, links=[*chain([f"n{n}" for n in range(10)]), *spokes])
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(f"/#/{view}")
    expect(page.locator(".card").first).to_be_attached()
    page.locator(".stage").scroll_into_view_if_needed()
    expect(page.locator(".card.end").first).to_be_in_viewport(ratio=0.99)
    assert smallest_name(page) >= 11
    page.get_by_role("button", name="Fit the whole drawing").click()
    page.locator(".stage").scroll_into_view_if_needed()
    for card in page.locator(".card").all():
        expect(card).to_be_in_viewport(ratio=0.99)


def test_every_link_is_drawn_and_a_badge_counts_neighbours(page, graph, expect):
    several = [link("a", "CAUSES", "b"), link("a", "ENABLES", "b"), link("b", "SOLVES", "a")]
    further = [link("a", "CAUSES", "c"), link("c", "CAUSES", "d"), link("c", "ENABLES", "d")]
    load(graph, links=several + further)
    page.goto("/#/memory?id=a")
    expect(page.locator(".label")).to_have_count(4)
    expect(page.locator(".badge")).to_have_text(["+1"])


def test_paths_give_evidence_what_the_ends_share_and_the_specific_way(page, graph, expect):
    hub = [link(f"spoke {n}", "USED_IN", "Hub") for n in range(100)]
    ways = [*chain(["a", "Hub", "z"]), *chain(["b", "c", "z"])]
    ways.append(link("a", "CAUSES", "b", context="Seen in the logs"))
    load(graph, [memory("a", tags=["jazz"]), memory("z", tags=["jazz"])], hub + ways)
    page.goto("/#/paths?from=a&to=z&limit=1")
    expect(page.locator(".routes li")).to_contain_text("Hub")
    expect(page.locator(".shared")).to_contain_text("#jazz")
    page.get_by_label("Prefer", exact=True).select_option("specific")
    expect(page.locator(".routes .evidence")).to_contain_text("Seen in the logs")


def test_the_plan_has_stages_and_loops_with_their_cuts(page, graph, expect):
    tasks = [memory(name, type="task") for name in ("Design", "Build", "Ship", "Hen", "Egg")]
    loop = [link("Hen", "DEPENDS_ON", "Egg"), link("Hen", "BLOCKS", "Egg")]
    load(graph, tasks, [*chain(["Ship", "Build", "Design"]), *loop])
    page.goto("/#/plan")
    expect(page.locator(".stages .ready li")).to_have_text(["Design"])
    expect(page.locator(".card.stuck")).to_have_count(2)
    expect(page.locator(".cuts li")).to_have_text([re.compile("Hen.*Egg")])
    lefts = [
        page.locator(".card", has_text=name).bounding_box()["x"]
        for name in ("Design", "Build", "Ship")
    ]
    assert lefts == sorted(set(lefts))

    page.get_by_role("combobox", name="Goal").fill("build")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_count(2)
    graph.update("Design", status="done")
    expect(page.locator(".stages .ready li")).to_have_text(["Build"])


def test_the_feed_leads_to_a_memorys_revisions_as_diffs(page, graph, expect):
    stored = note(graph, "Minimum Python", "It is <b>3.8</b>")
    graph.update(stored.id, content="It is 3.10")
    page.goto("/#/changes")
    expect(page.locator(".feed .action")).to_have_text(["updated", "stored"])
    page.get_by_role("link", name="Minimum Python").first.click()
    newest = page.locator(".revisions li").first
    expect(newest.locator("del")).to_have_text("It is <b>3.8</b>")
    expect(newest.locator("ins")).to_have_text("It is 3.10")
    expect(newest.locator("ins mark")).to_have_text(["3.10"])


def test_a_project_is_chosen_and_what_is_done_or_replaced_is_marked(page, graph, expect):
    rows = [
        memory("Old advice", project="shop"),
        memory("New advice", project="shop"),
        memory("Finished", type="task", status="done", project="shop"),
        memory("Draft", type="task", project="blog"),
    ]
    load(graph, rows, [link("New advice", "REPLACES", "Old advice")])
    page.goto("/")
    page.get_by_label("Project").select_option("shop")
    expect(page.locator(".hits li")).to_have_count(3)
    expect(page.locator(".hits .replaced")).to_have_text("replaced by New advice")
    expect(page.locator(".hits li", has=page.locator(".done"))).to_contain_text("Finished")
    page.get_by_role("link", name="Plan").click()
    expect(page.get_by_role("heading", name="Nothing is open")).to_be_visible()


def test_an_outline_is_in_the_order_of_its_source(page, graph, expect):
    export = TanaExport()
    book = export.add("Book", export.library)
    for chapter in ("Two", "One", "Three"):
        export.add(chapter, book)
    export.add("One and a half", "One")
    export.docs[book]["children"] = ["One", "Two", "Three"]
    export.into(graph)
    page.goto("/#/memory?id=Book")
    expect(page.locator(".outline li")).to_have_text(["One", "One and a half", "Two", "Three"])


def test_a_ring_is_readable_on_a_phone_and_a_cut_name_shows_on_focus(page, graph, expect):
    load(graph, [memory("long", LONG_NAME)], chain(["a", "long", "b", "a"]))
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto("/#/cycles")
    page.locator(".station", has_text="A name").focus()
    expect(page.locator(".whole")).to_have_text(LONG_NAME)
    assert smallest_name(page) >= 11


def test_back_keeps_the_zoom_and_the_place_in_a_drawing(page, graph, expect):
    load(graph, links=chain([f"n{n}" for n in range(10)]))
    page.goto("/#/paths?from=n0&to=n9&depth=10")
    page.get_by_role("button", name="Zoom in").click(click_count=2)
    last = page.get_by_role("link", name="Open n9")
    last.scroll_into_view_if_needed()
    before = last.bounding_box()
    last.click()
    expect(page.get_by_role("heading", name="n9", level=1)).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()
    assert last.bounding_box() == pytest.approx(before, abs=2)


def test_a_double_click_avoids_one_node(page, graph, expect):
    load(graph, links=[one for way in "bcd" for one in chain(["a", way, "z"])])
    page.goto("/#/paths?from=a&to=z&limit=1")
    page.locator(".avoidable .body").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_load_state("networkidle")
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert page.url.count("avoid=") == 1


def test_a_ring_has_its_own_advice_and_its_group_has_more(page, graph, expect):
    names = ["a", "b", "c", "d"]
    load(graph, links=[link(x, "DEPENDS_ON", y) for x in names for y in names if x != y])
    page.goto("/#/cycles")
    expect(page.locator(".station")).to_have_count(2)
    expect(page.locator(".cuts h3")).to_have_text("To break this cycle, end this link")
    page.get_by_text("every cycle in its group, remove these 6 links").click()
    expect(page.locator(".group-cuts li")).to_have_count(6)
    page.locator(".cuts").get_by_role("button", name="Unlink").click()
    expect(page.locator("#outcome")).to_contain_text("Ended the link")
    assert graph.statistics().total_relationships == 11


def test_a_notes_link_is_ended_in_the_note(page, graph, expect, tmp_path):
    import_notes(graph, tmp_path, {"Hen.md": "[[Egg]]", "Egg.md": "[[Hen]]"})
    page.goto("/#/cycles?type=reference")
    expect(page.locator(".cuts li")).to_contain_text("Edit the note")
    expect(page.locator(".cuts")).not_to_contain_text(re.compile("Tana|Unlink"))


def test_a_saved_loop_names_its_links(page, graph):
    load(graph, links=[link("Hen", "DEPENDS_ON", "Egg"), link("Hen", "BLOCKS", "Egg")])
    page.goto("/#/cycles")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save SVG").click()
    texts = {text.text for text in ElementTree.parse(saved.value.path()).iterfind(".//{*}text")}
    assert {"• Hen DEPENDS_ON Egg", "• Hen BLOCKS Egg"} <= texts


def test_beside_a_long_text_the_neighbours_are_in_the_frame(page, graph, expect):
    spokes = [link("Before", "CAUSES", "Text"), *chain(["Text", "After", "Further"], "ENABLES")]
    load(graph, [memory("Text", content="word " * 200)], spokes)
    page.goto("/#/memory?id=Text")
    for name in ("Before", "After"):
        expect(page.locator(".card", has_text=name)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Neighbours of After").click()
    expect(page.locator(".card", has_text="Further")).to_be_in_viewport()


def test_an_implied_path_is_drawn_dashed_and_a_memory_lists_its_implied_links(page, graph, expect):
    texts = {"Checkout hangs": "See pool.py.", "Pool limits": "pool.py obeys the Zagreb cluster."}
    load(graph, [memory(title, title, text) for title, text in texts.items()])
    load(graph, [memory("Zagreb cluster"), memory("Owner")])
    graph.link("Owner", "USED_IN", "Zagreb cluster")
    page.goto("/#/paths?from=Checkout hangs&to=Owner")
    expect(page.get_by_label("The implied paths")).to_contain_text("overlap: pool.py")
    expect(page.locator(".note")).to_contain_text("No stated links connect these two")
    expect(page.locator(".drawing .line")).to_have_count(3)
    expect(page.locator(".drawing .implied .line")).to_have_count(2)
    page.get_by_label("The implied paths").get_by_role("link", name="Pool limits").click()
    listed = page.locator("[data-anchor=implied] li")
    expect(listed).to_have_text([re.compile("mention.*Zagreb"), re.compile("pool.py.*Checkout")])
    graph.update("Pool limits", content="Nothing to see.")
    expect(listed).to_have_count(0)
