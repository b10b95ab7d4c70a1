"""An unsaved edit outlasts a reload and a restart, but not its use or an erasure."""

from urllib.parse import urlsplit

import pytest

import lorepath
from tests.contract.building import load, memory
from tests.page.conftest import SECRET, press
from tests.running import serving

pytestmark = pytest.mark.external


def stored_text(page):
    return page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")


def draft(page, text="my draft"):
    page.goto("/#/memory?id=a&do=edit")
    page.get_by_label("Content").fill(text)


@pytest.mark.parametrize("ending", ["Save", "Cancel"])
def test_a_draft_outlasts_a_reload_until_it_is_saved_or_cancelled(page, graph, expect, ending):
    load(graph, ["a"])
    draft(page)
    page.reload()
    expect(page.get_by_label("Content")).to_have_value("my draft")
    press(page, ending)
    expect(page.locator("form")).to_have_count(0)
    assert "my draft" not in stored_text(page)
    assert graph.get("a").content == ("my draft" if ending == "Save" else "text")


@pytest.mark.parametrize("other_types", [True, False])
def test_another_tabs_form_leaves_a_draft_alone(page, graph, expect, other_types):
    load(graph, ["a"])
    other = page.context.new_page()
    other.goto("/#/memory?id=a&do=edit")
    expect(other.get_by_label("Content")).to_have_value("text")
    draft(page)
    other.get_by_label("Title").fill("Theirs") if other_types else press(other, "Cancel")
    page.reload()
    expect(page.get_by_label("Content")).to_have_value("my draft")
    expect(page.get_by_label("Title")).to_have_value("a")


def test_the_draft_of_a_merged_memory_waits_for_an_unmerge(page, graph, expect):
    load(graph, ["a", "b"])
    draft(page)
    graph.merge("b", ["a"])
    page.reload()
    expect(page.locator(".fate")).to_contain_text("Unmerge it to go on with your unsaved edit")
    graph.restore("a")
    page.reload()
    expect(page.get_by_label("Content")).to_have_value("my draft")


def test_a_draft_does_not_overwrite_an_edit_made_while_it_lay(page, graph, expect):
    load(graph, ["a"])
    draft(page)
    graph.update("a", content="theirs", title="Renamed")
    page.reload()
    press(page, "Save")
    expect(page.locator(".clash pre")).to_have_text(["theirs", "my draft"])
    expect(page.get_by_label("Title")).to_have_value("Renamed")


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize("erasure", ["redact", "purge"])
def test_a_draft_goes_with_an_erasure(page, graph, expect, erasure, is_open):
    load(graph, [memory("a", content="pin hunter2")])
    draft(page, "pin hunter2, at the door")
    if not is_open:
        page.goto("about:blank")
    graph.redact("a", "hunter2") if erasure == "redact" else graph.purge("a")
    if is_open:
        expect(page.locator("#outcome")).to_contain_text("was discarded")
    else:
        page.goto("/#/changes")
        expect(page.locator(".feed")).to_be_visible()
    assert "hunter2" not in stored_text(page)
    assert "hunter2" not in page.evaluate("document.querySelector('textarea')?.value ?? ''")


def test_a_memorys_secret_is_never_put_into_the_browsers_storage(page, graph, expect):
    load(graph, [memory("a", content=f"key {SECRET}")])
    draft(page, "no key")
    expect(page.locator("form")).to_contain_text("won't outlast a reload")
    assert SECRET not in stored_text(page)


def test_a_draft_outlasts_a_restart_and_stays_out_of_another_store(
    browser, target, graph, tmp_path, expect
):
    with lorepath.open(tmp_path / "other.db") as other:
        load(other, ["a"])
    load(graph, ["a"])
    with browser.new_context() as context:
        page, port = context.new_page(), 0
        for db, shown in [(target, "text"), (tmp_path / "other.db", "text"), (target, "my draft")]:
            with serving("view", "--no-browser", "--db", db, port=port) as url:
                page.goto(url)
                if shown == "my draft":
                    page.get_by_role("link", name="Open the draft").click()
                else:
                    expect(page.locator(".hits")).to_be_visible()
                    page.evaluate("location.hash = '#/memory?id=a&do=edit'")
                expect(page.get_by_label("Content")).to_have_value(shown)
                if not port:
                    page.get_by_label("Content").fill("my draft")
                port = urlsplit(url).port
            expect(page.locator("#outage")).to_contain_text("not answering")
