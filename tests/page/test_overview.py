"""The Overview view: its map, its lists, and accepting or dismissing a missing link."""

import re
from itertools import combinations
from xml.etree import ElementTree

import pytest

from lorepath.graph.internal import Internals
from lorepath.graph.page import overview
from tests.contract.building import link, load, memory, note
from tests.page.conftest import import_notes, tab
from tests.running import serving

pytestmark = pytest.mark.external

MARKUP = "<img src=x onerror=alert(1)>"


def stars(graph, sizes, **fields):
    """A theme around a hub for each name, with each hub linked to the next."""
    spokes = [(f"{hub} {n}", hub) for hub, size in sizes.items() for n in range(size - 1)]
    pairs = [*spokes, *zip(sizes, list(sizes)[1:], strict=False)]
    names = [*sizes, *(spoke for spoke, _ in spokes)]
    load(
        graph,
        [memory(name, content=name, **fields) for name in names],
        [link(source, "USED_IN", target) for source, target in pairs],
    )


@pytest.fixture
def mention(graph, tmp_path):
    texts = {
        "kitchen/Weekend.md": "On Saturday I fed the sourdough starter twice.",
        "kitchen/Sourdough starter.md": "Flour and water. See [[Rye]].",
        "garden/Roses.md": "Prune in March.",
    }
    return import_notes(graph, tmp_path, texts)


def test_a_theme_opens_by_keyboard_pages_and_survives_a_reload(page, graph, expect):
    stars(graph, {"Bread": 25, "Roses": 8})
    page.goto("/#/overview")
    themes = page.locator(".drawing .theme")
    expect(themes.locator(".size")).to_have_text(["25", "8"])
    large, small = (one.bounding_box()["width"] for one in themes.locator("circle").all())
    assert large > small
    expect(page.locator(".drawing .join")).to_have_count(1)

    themes.first.press("Enter")
    members = page.locator("[data-list=members] li")
    expect(members).to_have_count(20)
    expect(page.locator("[data-list=members] h2")).to_be_focused()
    expect(members.first).to_have_text("Bread")
    expect(page.locator("[data-list=joins] li")).to_contain_text("1 link")
    page.get_by_role("link", name="Next").click()
    expect(members).to_have_count(5)
    page.reload()
    expect(members).to_have_count(5)

    stars(graph, {"Larger": 30})
    expect(themes).to_have_count(3)
    expect(page.locator(".theme[aria-current] .size")).to_have_text("25")
    members.first.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("Bread")


def test_a_list_pages_and_the_filters_narrow_it(page, graph, expect):
    load(graph, [memory(f"lone {n}", tags=["odd"] * (n % 2)) for n in range(23)])
    page.goto("/#/overview")
    rows = page.locator("[data-list=orphans] li")
    expect(rows).to_have_count(5)
    page.get_by_role("link", name="See all 23 orphans").click()
    expect(rows).to_have_count(20)
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(3)
    page.get_by_label("Tag", exact=True).fill("odd")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(11)
    page.goto("/#/overview?tag=none")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()


def test_a_missing_link_is_accepted_or_dismissed_and_either_is_undone(page, graph, mention, expect):
    def accepted():
        weekend = graph.get(mention["kitchen/Weekend.md"])
        return [(one.type, one.context) for one in weekend.relationships]

    page.goto("/#/overview")
    row = page.locator(".missing", has_text="Weekend")
    row.get_by_role("button", name="Link").click()
    expect(row).to_have_count(0)
    [(type, context)] = accepted()
    assert type == "RELATED_TO" and "fed the sourdough starter" in context
    page.get_by_role("button", name="Undo").click()
    expect(row).to_have_count(1)
    assert accepted() == []

    row.get_by_role("button", name="Dismiss").press("Enter")
    expect(row).to_have_count(0)
    assert graph.overview().missing_links == []
    page.keyboard.press("u")
    expect(row).to_have_count(1)

    Internals(graph).dismiss_link(*pair_of(graph), dismissed=True)
    expect(row).to_have_count(0)


def pair_of(graph):
    [missing] = graph.overview().missing_links
    return missing.source.id, missing.target.id


def test_a_read_only_page_offers_no_writes(browser, target, mention, expect):
    with (
        serving("view", "--no-browser", "--read-only", "--db", target) as address,
        tab(browser, address) as page,
    ):
        page.goto("/#/overview")
        expect(page.locator(".missing")).to_contain_text("fed the sourdough starter")
        expect(page.locator(".lists button")).to_have_count(0)


def test_a_full_map_fits_a_phone_and_is_saved_as_text(page, graph, expect):
    stars(graph, {MARKUP: 18} | {f"A rather long name for topic{n}": 16 for n in range(13)})
    page.goto("/#/overview")
    expect(page.locator(".theme")).to_have_count(12)
    page.set_viewport_size({"width": 380, "height": 700})
    for name in ("Search", "Review"):
        expect(page.get_by_role("link", name=name, exact=True)).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".drawing")).to_have_attribute("width", re.compile(r"^3[0-4]\d$"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    parts = page.locator(".theme > :is(rect, circle), .bridge rect")
    boxes = parts.evaluate_all("parts => parts.map(part => part.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) <= 1

    expect(page.locator("[data-list=hubs]")).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save SVG").click()
    assert len(ElementTree.parse(saved.value.path()).findall(".//{*}circle")) == 12


def test_an_overview_is_computed_again_only_after_a_write(graph):
    stars(graph, {"Bread": 4})
    scope = overview.Scope(None, None, None)
    first = overview.summary(graph, scope)
    assert overview.summary(graph, scope) is first
    note(graph)
    assert overview.summary(graph, scope).memories == first.memories + 1
    graph.redact("Bread", "Bre")
    assert "Bre" not in overview.summary(graph, scope).hubs[0].title
