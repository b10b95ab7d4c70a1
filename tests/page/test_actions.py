"""Each button does what it says, to the version that is shown, and is offered only if it works."""

import pytest

from tests.contract.building import ids, load, memory
from tests.page.test_working import SECRET

pytestmark = pytest.mark.external


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def stop_polling(page):
    page.route("**/api/mark*", lambda route: route.fulfill(json={"mark": "never moves"}))


class Held:
    """Holds back the requests to an address until `release`."""

    def __init__(self, page, address):
        self.routes, self.is_holding = [], True
        page.route(address, self._hold)

    def _hold(self, route):
        if self.is_holding:
            self.routes.append(route)
        else:
            route.continue_()

    def release(self):
        self.is_holding = False
        for route in self.routes:
            route.continue_()


def review(page, expect, count):
    """Open Review on the newest memory, and return the rows of new memories."""
    stop_polling(page)
    page.goto("/#/review")
    expect(page.locator(".pile")).to_have_count(5)
    rows = page.locator("[data-kind=new] li")
    expect(rows).to_have_count(count)
    rows.first.get_by_role("link").first.focus()
    return rows


@pytest.mark.parametrize("slow", ["**/api/do/*", "**/api/review*"])
def test_each_quick_key_finishes_one_row(page, graph, expect, slow):
    load(graph, [f"m{n}" for n in range(12)])
    rows = review(page, expect, 12)
    held = Held(page, slow)
    for key in "kd" + "k" * 8:
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="m1", exact=True)).to_be_focused()
    expect(page.locator("li[inert]")).to_have_count(10)
    held.release()
    expect(rows.locator("h3")).to_have_text(["m1", "m0"])
    assert ids(graph.deleted()) == ["m10"]


def test_a_reload_does_not_reopen_a_row_whose_write_still_waits(page, graph, expect):
    load(graph, ["Last", "Kept"])
    rows = review(page, expect, 2)
    held = Held(page, "**/api/do/*")
    page.keyboard.press("k")
    load(graph, ["Newcomer"])
    page.get_by_role("link", name="Review", exact=True).click()
    expect(rows).to_have_count(3)
    expect(page.locator("li[inert] h3")).to_have_text("Kept")
    page.keyboard.press("u")
    held.release()
    expect(page.locator("#outcome")).to_contain_text("back in the review")
    expect(page.locator("li[inert]")).to_have_count(0)
    expect(rows).to_have_count(3)


def test_undo_passes_over_a_redaction(page, graph, expect):
    load(graph, [memory("leak", content=f"key {SECRET}"), "Wrong"])
    rows = review(page, expect, 2)
    page.keyboard.press("d")
    expect(rows).to_have_count(1)
    page.once("dialog", lambda question: question.accept())
    press(page.locator("[data-kind=secrets]"), "Redact")
    page.keyboard.press("u")
    expect(page.locator("#outcome")).to_contain_text("Can't be undone: Erased")
    assert ids(graph.deleted()) == []


def test_review_deletes_no_newer_edit_and_says_so_after_the_next_key(page, graph, expect):
    load(graph, ["Fine", "Edited"])
    rows = review(page, expect, 2)
    graph.update("Edited", content="now precious")
    held = Held(page, "**/api/do/*")
    page.keyboard.press("d")
    page.keyboard.press("k")
    held.release()
    expect(page.locator("#outcome")).to_contain_text("An earlier action was not done")
    expect(rows.locator(".snippet")).to_have_text(["now precious"])
    expect(page.locator("li[inert]")).to_have_count(0)
    assert ids(graph.deleted()) == []


def test_neither_delete_nor_an_undo_deletes_a_newer_edit(page, graph, expect):
    load(graph, ["a"])
    stop_polling(page)
    page.goto("/#/memory?id=a")
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    graph.update("a", content="newer")
    press(page, "Delete")
    expect(page.locator("#outcome")).to_contain_text("Someone else has edited it")
    expect(page.locator(".content")).to_have_text("newer")
    press(page, "Delete")
    press(page, "Restore")
    expect(page.locator("#outcome")).to_contain_text("Restored")
    graph.update("a", content="newest")
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("has updated it since")
    assert graph.get("a").content == "newest"
