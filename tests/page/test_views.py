"""Each view on one store, which is served openly and behind a token."""

import re
from xml.etree import ElementTree

import pytest

import lorepath
from tests import backends
from tests.contract.building import chain, link, load, memory
from tests.page.conftest import TOKEN, tab
from tests.running import serving

pytestmark = pytest.mark.external
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module", params=backends.chosen())
def store(request, tmp_path_factory):
    rows = [
        memory(f"note {n}", content="haystack", type="fix" if n < 5 else "task") for n in range(45)
    ]
    rows += [
        memory("markup", MARKUP, MARKUP, tags=[MARKUP], summary=MARKUP),
        memory("Detour", tags=["scenic"]),
        "Island",
    ]
    links = [
        *chain(["Start", "Middle", "End"], "CAUSES"),
        *chain(["Start", "Detour", "markup", "End"], "ENABLES"),
    ]
    links += [
        link("Start", "SOLVES", "End", valid_until="2021-01-01"),
        *chain(["x", "y", "z", "x"]),
    ]
    links += [link(f"spoke {n}", "USED_IN", "Hub") for n in range(2_000)]
    with backends.empty_store(request.param, tmp_path_factory.mktemp("page")) as target:
        with lorepath.open(target) as graph:
            load(graph, rows, links)
        yield target


@pytest.fixture(scope="module", params=["open", "token"])
def url(request, store):
    if request.param == "token":
        server = serving("serve", "--http", "--db", store, LOREPATH_TOKEN=TOKEN)
    else:
        server = serving("view", "--no-browser", "--db", store)
    with server as address:
        yield address


@pytest.fixture
def page(browser, url):
    with tab(browser, url) as page:
        yield page


def test_search_answers_as_you_type_with_filters_pages_and_an_address(page, expect):
    page.goto("/")
    page.get_by_role("searchbox").press_sequentially("hayst")
    expect(page.locator(".results .count")).to_have_text("1–20 of 45 matches")
    page.get_by_text("Next").click()
    expect(page.locator(".results .count")).to_have_text("21–40 of 45 matches")
    page.get_by_label("Type").select_option("fix")
    expect(page.locator(".hits li")).to_have_count(5)
    page.reload()
    expect(page.locator(".hits li")).to_have_count(5)
    page.get_by_role("searchbox").fill("zebra")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()


def test_two_ends_are_picked_and_a_node_is_routed_around_by_keyboard_alone(page, expect):
    page.goto("/#/paths")
    for label, name in (("From", "start"), ("To", "end")):
        expect(page.get_by_role("combobox", name=label, exact=True)).to_be_focused()
        page.keyboard.type(name)
        page.keyboard.press("Enter")
    expect(page.locator(".routes li")).to_have_count(2)
    lefts = [
        page.locator(".card", has_text=name).bounding_box()["x"]
        for name in ("Start", "Middle", "End")
    ]
    assert lefts == sorted(lefts)
    expect(page.locator(".drawing .link[data-arrow=forward]")).to_have_count(5)
    page.get_by_role("button", name="Route around Middle").press("Enter")
    expect(page.locator(".routes li")).to_have_text([re.compile("3 hops")])
    assert "avoid=Middle" in page.url


def test_depth_via_tag_and_date_change_in_place_and_no_path_says_why(page, expect):
    page.goto("/#/paths?from=Start&to=End")
    page.get_by_label("Depth").select_option("1")
    expect(page.locator(".state")).to_contain_text("there is one of 2")
    page.get_by_label("As of").fill("2020-06-01")
    expect(page.locator(".routes li")).to_have_text([re.compile("1 hop.*SOLVES")])
    page.get_by_label("Depth").select_option("5")
    page.get_by_label("Through tag").fill("scenic")
    page.keyboard.press("Enter")
    expect(page.locator(".routes li")).to_have_text([re.compile("3 hops")])
    page.locator(".via summary").click()
    page.get_by_label("causal").check()
    expect(page.locator(".state")).to_contain_text("block")
    page.goto("/#/paths?from=Start&to=Island")
    expect(page.locator(".state")).to_contain_text("Nothing connects these two")


def test_a_neighbourhood_opens_further_and_a_hub_shows_a_count(page, expect):
    page.goto("/#/memory?id=spoke 1")
    page.get_by_role("button", name="Neighbours of Hub").click()
    page.get_by_role("button", name="1,989 more").click()
    expect(page.get_by_role("button", name="1,969 more")).to_be_attached()
    expect(page.locator(".card")).to_have_count(32)
    page.goto("/#/memory?id=Start")
    page.get_by_text("History").click()
    expect(page.locator(".history .ended")).to_contain_text("SOLVES")


def test_each_cycle_is_drawn_as_a_loop(page, expect):
    page.goto("/#/cycles")
    expect(page.locator(".station")).to_have_count(3)
    page.get_by_label("Type").select_option("CAUSES")
    expect(page.get_by_role("heading", name="No cycles")).to_be_visible()


def test_stored_text_never_becomes_markup_on_the_page_or_in_a_saved_drawing(page, expect):
    policy = page.goto("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for view in ("search?q=onerror", "memory?id=markup", "paths?from=Detour&to=markup"):
        page.goto(f"/#/{view}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script")).to_have_count(0)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save SVG").click()
    drawing = ElementTree.parse(saved.value.path())
    assert {part.tag.partition("}")[2] for part in drawing.iter()} <= {
        "svg",
        "g",
        "rect",
        "path",
        "text",
        "title",
    }
    assert MARKUP in [title.text for title in drawing.iterfind(".//{*}title")]


def test_it_follows_the_colour_scheme_and_fits_a_narrow_window(page, expect):
    page.set_viewport_size({"width": 360, "height": 700})
    inks = set()
    for scheme, view in (
        ("light", "search"),
        ("dark", "memory?id=markup"),
        ("dark", "paths?from=Start&to=End"),
    ):
        page.emulate_media(color_scheme=scheme)
        page.goto(f"/#/{view}")
        expect(page.locator(".hits, .drawing")).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        inks.add(page.evaluate("() => getComputedStyle(document.body).color"))
    assert len(inks) == 2


def test_errors_and_an_empty_store_have_their_own_states_and_nothing_can_be_written(
    page, browser, expect, tmp_path
):
    page.goto("/#/memory?id=nothing")
    expect(page.get_by_role("alert")).to_contain_text("Memory not found")
    assert page.request.post("/api/search").status == 405
    with (
        serving("view", "--no-browser", "--db", tmp_path / "new.db") as empty,
        browser.new_page() as other,
    ):
        other.goto(empty)
        expect(other.locator(".welcome")).to_contain_text("lorepath import")
