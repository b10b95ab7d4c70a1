"""Reading a memory: its text, its links, its past, and the marks on it."""

import re

import pytest

from tests.contract.building import link, load, memory, note
from tests.page.conftest import import_notes, tab
from tests.running import serving

pytestmark = pytest.mark.external
GUIDE = """---
status: draft
aliases: [Handbook]
---
# Setting up

- **First** see [[Ideas/Plan|the plan]] and [the other](Work/Plan.md#top).
- Then `run --it`, in __init__.py.
  collapsed:: true

| Step | Takes |
|---|--:|
| Build | 3 min |

```sh
echo "<b>[[no link]]</b>"
```

<img src=x onerror=alert(1)> ![a chart](https://example.invalid/chart.png)
[web](https://example.invalid/a) [mail](mailto:a@example.invalid) https://example.invalid/bare.
[script](javascript:alert(1)) [file](ftp://example.invalid/) [near](//example.invalid) [it](a.json)
"""
NOTES = {
    "Guide.md": GUIDE,
    "Ideas/Plan.md": "An idea",
    "Work/Plan.md": "Back to the [[Guide]] now.",
}


def test_a_note_is_rendered_and_only_safe_links_lead_anywhere(page, graph, expect, tmp_path):
    ids = import_notes(graph, tmp_path, NOTES)
    page.goto(f"/#/memory?id={ids['Guide.md']}")
    text = page.locator(".content")
    expect(text.get_by_role("heading")).to_have_text("Setting up")
    expect(text.get_by_role("listitem").last).to_have_text("Then run --it, in __init__.py.")
    expect(text.get_by_role("cell")).to_have_text(["Build", "3 min"])
    expect(text.locator("pre")).to_have_text('echo "<b>[[no link]]</b>"')
    expect(text).to_contain_text("<img src=x onerror=alert(1)>")
    expect(text.locator("img, b")).to_have_count(0)
    expect(text).not_to_contain_text("status: draft")
    expect(page.locator("[data-anchor=Properties] dd")).to_have_text(["Handbook", "draft"])
    assert text.bounding_box()["width"] > 700
    addresses = text.locator("a").evaluate_all("all => all.map(one => one.getAttribute('href'))")
    assert [re.sub(r"#/memory.*", "note", address) for address in addresses] == [
        "note",
        "note",
        "https://example.invalid/chart.png",
        "https://example.invalid/a",
        "mailto:a@example.invalid",
        "https://example.invalid/bare",
    ]
    expect(page.get_by_role("button", name=re.compile("Edit|Delete|Unlink"))).to_have_count(0)
    text.get_by_role("link", name="the plan").click()
    expect(text).to_have_text("An idea")


def test_links_and_backlinks_stand_apart_with_folders_and_context(page, graph, expect, tmp_path):
    ids = import_notes(graph, tmp_path, NOTES)
    page.goto(f"/#/memory?id={ids['Guide.md']}")
    links = page.locator("[data-anchor=links] li")
    expect(links).to_have_count(2)
    assert sorted(links.locator(".place").all_text_contents()) == ["Ideas", "Work"]
    expect(page.locator("[data-anchor=backlinks] small")).to_have_text("Back to the Guide now.")


def test_the_links_page(page, graph, expect):
    load(graph, links=[link(f"spoke {n}", "USED_IN", "Hub", context=f"use {n}") for n in range(25)])
    page.goto("/#/memory?id=Hub")
    backlinks = page.locator("[data-anchor=backlinks]")
    backlinks.get_by_role("button", name="Next").click()
    expect(backlinks.locator("small")).to_have_text([f"use {n}" for n in range(20, 25)])
    expect(backlinks.get_by_role("button", name="Next")).to_be_focused()


def test_snippets_have_no_markup_and_namesakes_their_folder(page, graph, expect, tmp_path):
    import_notes(graph, tmp_path, NOTES | {"Short.md": "---\nkind: x\n---\n## A **plan**\nid:: 1"})
    page.goto("/#/search?q=plan")
    rows = page.locator(".hits li")
    expect(rows.filter(has_text="Short").locator(".snippet")).to_have_text("A plan")
    expect(rows.filter(has_text="Setting up")).to_contain_text("First see the plan and the other")
    assert sorted(rows.locator(".place").all_text_contents()) == ["Ideas", "Work"]


def test_a_long_text_opens_at_the_words_that_were_searched_for(page, graph, expect):
    note(graph, "Log", "Nothing here.\n\n" * 400 + "Two queries failed. See [[Remedy]].")
    note(graph, "Remedy")
    page.goto("/#/search?q=query")
    page.get_by_role("link", name="Log").click()
    expect(page.locator(".content mark")).to_be_in_viewport()
    page.locator(".content").get_by_role("link", name="Remedy").click()
    expect(page.get_by_role("heading", name="Remedy", level=1)).to_be_visible()


def test_a_row_shows_its_section_and_a_solved_problem_its_solution(page, graph, expect):
    text = f"# Report\n\n{'Nothing of note. ' * 90}\n\n## <b>Cause</b>\n\nRounding is early."
    load(graph, [memory("bug", content=text, type="problem")], [link("fix", "SOLVES", "bug")])
    page.goto("/#/search?q=rounding")
    expect(page.locator(".hits .section")).to_have_text("Section: <b>Cause</b>")
    expect(page.locator(".hits .mark.done")).to_have_text("solved by fix")
    page.goto("/#/memory?id=bug")
    page.locator(".tags .mark.done").get_by_role("link", name="fix").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("fix")


def test_an_updated_row_leads_to_its_own_diff(page, graph, expect):
    stored = note(graph, content="It takes 0 tries in all")
    for tries in range(1, 25):
        graph.update(stored.id, content=f"It takes {tries} tries in all")
    page.goto("/#/changes")
    page.locator(".feed p > a").nth(22).click()
    expect(page.locator(".meant mark")).to_have_text(["1", "2"])
    expect(page.locator(".meant")).to_be_in_viewport()


def test_a_read_only_page_gives_commands(browser, target, graph, expect):
    load(graph, ["an id", "-copy", "gone"])
    graph.update("an id", content="edited")
    graph.merge("an id", ["-copy"])
    graph.delete("gone")
    with (
        serving("view", "--no-browser", "--read-only", "--db", target) as address,
        tab(browser, address) as page,
    ):
        page.goto("/#/memory?id=an id&revisions=1")
        commands = page.locator(".revisions code")
        expect(commands.first).to_have_text(re.compile("lorepath restore --db .* -- -copy"))
        expect(commands.last).to_contain_text("lorepath revert 'an id' 1 --db")
        expect(page.locator(".toolbar button")).to_have_count(0)
        page.get_by_role("link", name="Changes").click()
        page.get_by_role("link", name="gone").click()
        expect(page.locator(".deleted")).to_contain_text(re.compile("deleted.*restore gone"))


def test_claims_and_parts_show_and_a_claim_shows_by_itself(page, graph, expect):
    tasks = [memory(name, type="task") for name in ("Whole", "Left")]
    tasks.append(memory("Finished", type="task", status="done"))
    load(graph, tasks, [link(part, "PART_OF", "Whole") for part in ("Left", "Finished")])
    page.goto("/#/plan")
    expect(page.locator(".stages .parts")).to_have_text("1 of 2 parts done")
    graph.claim("Left", as_="ada")
    expect(page.locator(".stages .claimed")).to_contain_text("claimed by ada")
    page.goto("/#/memory?id=Whole")
    expect(page.locator("header .parts")).to_have_text("1 of 2 parts done")


def test_logseqs_own_kinds_of_link_lead_to_their_pages(page, graph, expect, tmp_path):
    text = "- See [the list]([[To do]]), #music and [[a|b]]"
    files = {"logseq/config.edn": "{}", "pages/Start.md": text, "pages/To do.md": "- Milk"}
    ids = import_notes(graph, tmp_path, files)
    page.goto(f"/#/memory?id={ids['pages/Start.md']}")
    expect(page.locator(".content a")).to_have_text(["the list", "#music", "a|b"])
    page.get_by_role("link", name="the list", exact=True).click()
    expect(page.locator(".content")).to_have_text("Milk")


def test_a_link_leads_to_its_heading_and_the_text_can_be_seen_as_typed(page, graph, expect):
    stored = note(graph, content="[[#The end]]\n\n" + "Filling.\n\n" * 200 + "## The End")
    page.goto(f"/#/memory?id={stored.id}")
    page.get_by_role("link", name="The end").click()
    expect(page.get_by_role("heading", name="The End")).to_be_in_viewport()
    page.get_by_role("button", name="as typed").click()
    expect(page.locator(".content")).to_contain_text("## The End")


def test_words_are_marked_in_any_spelling_and_script(page, graph, expect):
    note(graph, "Mixed", "Ein Café an der Straße, in C++, हिन्दी and 黒い猫です.")
    marks = {"cafe": "Café", "strasse": "Straße", "C++": "C++", "हिन्दी": "हिन्दी", "猫": "猫"}
    page.goto("/#/search")
    for query, marked in marks.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".snippet mark")).to_have_text([marked])


FILLING = "Filling.\n\n" * 150


def test_an_agents_code_and_diff_are_shown_as_typed(page, graph, expect):
    stored = note(graph, content="Call handlers[name](event):\n- old\n+ new\n\n404. a\n500. b")
    page.goto(f"/#/memory?id={stored.id}")
    expect(page.locator(".content p")).to_have_text("Call handlers[name](event):")
    expect(page.locator(".content pre")).to_have_text("- old\n+ new")
    marker = "row => getComputedStyle(row, '::marker').content"
    assert "500." in page.locator(".content li").last.evaluate(marker)


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ("[[Long#The end|go]]", "h3"),
        ("[go](../Work/Long.md#the-end)", "h3"),
        ("[[Long#^last|go]]", "p:has-text('Last words')"),
    ],
)
def test_a_link_into_its_own_note_works_every_time(page, graph, expect, tmp_path, written, place):
    text = f"{written}\n\n{FILLING}## The end\n\nLast words ^last"
    ids = import_notes(graph, tmp_path, {"Work/Long.md": text})
    page.goto(f"/#/memory?id={ids['Work/Long.md']}")
    content = page.locator(".content")
    for _ in range(3):
        content.get_by_role("link", name="go").click()
        expect(content.locator(place)).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")
        expect(content.locator(place)).not_to_be_in_viewport()


def test_a_long_note_has_contents_that_tell_equal_headings_apart(page, graph, expect, tmp_path):
    text = "".join(f"## {name}\n\n{FILLING}" for name in ("Steps", "<b>Other</b>", "Steps"))
    ids = import_notes(graph, tmp_path, {"Long.md": text, "Short.md": "# a\n# b\n# c"})
    page.goto(f"/#/memory?id={ids['Long.md']}")
    rows = page.get_by_role("navigation", name="Contents").get_by_role("link")
    expect(rows).to_have_text(["Steps", "<b>Other</b>", "Steps"])
    rows.last.click()
    expect(page.locator(".content h3").last).to_be_in_viewport()
    page.goto(f"/#/memory?id={ids['Short.md']}")
    expect(page.locator(".content h2")).to_have_count(3)
    expect(rows).to_have_count(0)


def test_callouts_highlights_and_footnotes_are_rendered(page, graph, expect, tmp_path):
    text = f"> [!warning] <i>Hot</i>\n> ==Very==[^n] %%hidden%%\n\n{FILLING}[^n]: Source"
    ids = import_notes(graph, tmp_path, {"Note.md": text})
    page.goto(f"/#/memory?id={ids['Note.md']}")
    callout = page.locator(".callout[data-callout=warning]")
    expect(callout).to_have_text("Warning: <i>Hot</i> Veryn")
    expect(callout.locator("mark")).to_have_text("Very")
    callout.get_by_role("link").click()
    expect(page.locator(".footnotes")).to_be_in_viewport()
    page.locator(".footnotes").get_by_role("link").click()
    expect(callout).to_be_in_viewport()


def test_links_among_properties_lead_to_their_notes(page, graph, expect, tmp_path):
    values = ['by: "[[People/Ada|her]]"', 'see: "ask [[Bob]] or [[Cy|him]]"', "not: Bob"]
    text = "\n".join(["---", *values, "url: https://example.invalid/a", "---", "Text"])
    ids = import_notes(graph, tmp_path, {"Book.md": text, "People/Ada.md": "A writer"})
    page.goto(f"/#/memory?id={ids['Book.md']}")
    links = page.locator("[data-anchor=Properties] a")
    expect(links).to_have_text(["Ada", "Bob", "Cy", "https://example.invalid/a"])
    expect(page.locator("[data-anchor=Properties] dd").nth(1)).to_have_text("ask Bob or him, Cy")
    links.first.click()
    expect(page.locator(".content")).to_have_text("A writer")


def test_editing_keeps_each_lines_end(page, graph, expect):
    stored = note(graph, content="a\r\nb\nc\rd\r\n\ne\r\nf", summary="x\r\ny")
    page.goto(f"/#/memory?id={stored.id}&do=edit")
    page.get_by_label("Content").fill("A\nb\nd\nnew\n\ne\nF")
    page.get_by_label("Summary").fill("x\nz")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Saved")
    saved = graph.get(stored.id)
    assert (saved.content, saved.summary) == ("A\r\nb\nd\r\nnew\n\ne\r\nF", "x\r\nz")


def test_only_everyday_buttons_stand_between_a_title_and_its_text(page, graph, expect):
    load(graph, [memory("Job", content="Some text", type="task")])
    page.goto("/#/memory?id=Job")
    expect(page.locator(".memory h1 ~ * .button")).to_have_text(["Edit", "Done", "Confirm"])
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_visible()


@pytest.mark.parametrize(("path", "index"), [("B#Same", 1), ("Top#B#Same", 1), ("Gone#Same", 0)])
def test_a_path_of_headings_leads_under_the_right_one(page, graph, expect, tmp_path, path, index):
    parts = "".join(f"## {name}\n\n### Same\n\n{FILLING}" for name in "AB")
    ids = import_notes(graph, tmp_path, {"N.md": f"[[#{path}|go]]\n\n# Top\n\n{FILLING}{parts}"})
    page.goto(f"/#/memory?id={ids['N.md']}")
    page.locator(".content").get_by_role("link", name="go", exact=True).click()
    expect(page.locator(".content h4").nth(index)).to_be_in_viewport()


def test_a_property_may_link_to_its_own_note(page, graph, expect, tmp_path):
    ids = import_notes(graph, tmp_path, {"N.md": '---\nsee: "[[N#Far]]"\n---\n## Far'})
    page.goto(f"/#/memory?id={ids['N.md']}")
    link = page.locator("[data-anchor=Properties] a")
    expect(link).to_have_attribute("href", f"#/memory?id={ids['N.md']}")
