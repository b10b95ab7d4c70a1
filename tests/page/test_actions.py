"""Each button does what it says, to the version that is shown, and is offered only if it works."""

from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from lorepath.graph.internal import for_client
from tests.contract.building import chain, ids, link, load, memory, note
from tests.contract.sync.team import Team, settle
from tests.page.conftest import SECRET, Held, press, stop_polling, tab
from tests.page.test_working import name_the_other
from tests.running import serving

pytestmark = pytest.mark.external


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
    load(graph, [memory("a", content="newest", updated_at=datetime.now(UTC).isoformat())])
    assert graph.get("a").content == "newest"
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("has changed it since")
    assert graph.get("a").content == "newest"


def test_undoing_an_edit_keeps_later_ones_and_going_back_names_them(page, graph, expect):
    id = note(graph, content="one\ntwo").id
    for_client(graph, None, "Bob").update(id, content="ONE\ntwo")
    for_client(graph, None, "Ada").update(id, append="three")
    page.goto("/#/changes?author=Bob")
    page.locator(".feed p > a").click()
    bobs = page.locator(".meant")
    expect(bobs).to_contain_text("Go back to this version That drops revision 3 by Ada.")
    press(bobs, "Undo this edit")
    expect(bobs).to_contain_text("has already undone it")
    assert graph.get(id).content == "one\ntwo\nthree"
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("Undone")
    assert graph.get(id).content == "ONE\ntwo\nthree"
    expect(bobs).to_contain_text("a later edit made it again")


def test_a_sync_changes_neither_whose_diff_is_shown_nor_whose_edit_is_undone(
    browser, target, tmp_path, expect
):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        ada, bob = team.member("ada"), team.member("bob")
        id = note(ada, content="one\ntwo\nthree").id
        settle(ada, bob)
        bob.update(id, content="one\ntwo\nBOB")
        bob.sync()
        ada.update(id, content="ADA\ntwo\nthree")
        url = stack.enter_context(serving("view", "--no-browser", "--db", target))
        page = stack.enter_context(tab(browser, url))
        stop_polling(page)
        page.goto(f"/#/memory?id={id}&revisions=1")
        expect(page.locator('[data-anchor="revision 2"] ins')).to_have_text(["ADA"])
        ada.sync()
        press(page, "Undo this edit")
        expect(page.locator("#outcome")).to_contain_text("Undid that edit")
        assert ada.get(id).content == "one\ntwo\nBOB"
        expect(page.locator('[data-anchor="revision 4"]')).to_contain_text("revisions 2 and 3")

        page.goto("/#/changes?author=ada")
        page.locator(".feed p > a").first.click()
        expect(page.locator(".meant h3")).to_contain_text("Revision 3")
        expect(page.locator(".meant ins")).to_have_text(["ADA"])


def test_a_conflict_of_three_names_who_wrote_each_text_and_a_save_says_that_it_settles(
    browser, target, tmp_path, expect
):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        members = {name: team.member(name) for name in ("ada", "bob", "cy")}
        id = note(members["ada"], content="nobody").id
        settle(*members.values())
        for name, member in members.items():
            member.update(id, content=name)
        settle(*members.values())
        url = stack.enter_context(serving("view", "--no-browser", "--db", target))
        page = stack.enter_context(tab(browser, url))
        page.goto(f"/#/memory?id={id}")
        current = page.locator(".clash h4", has_text="Current")
        expect(current).to_have_text(["Current, by cy"] * 2)
        press(page, "Edit")
        page.fill("#form-tags", "other")
        press(page, "Save")
        expect(page.locator("#outcome")).to_contain_text("settles its sync conflict")


def test_an_edit_that_was_overwritten_or_is_a_merge_offers_no_undo(page, graph, expect):
    id = note(graph, content="first").id
    graph.update(id, content="second")
    for_client(graph, None, "Ada").update(id, content="third")
    graph.merge(id, [note(graph, "Other").id])
    page.goto(f"/#/memory?id={id}&revisions=1")
    expect(page.locator("[data-anchor='revision 2']")).to_contain_text("Ada has changed its")
    undoable = page.locator(".revisions li", has_text="Undo this edit")
    expect(undoable).to_have_attribute("data-anchor", "revision 3")


def test_ending_a_link_of_a_cycle_is_said_to_be_final(page, graph, expect):
    load(graph, links=[*chain([*"abcdea"]), link("a", "CAUSES", "z")])
    page.goto("/#/cycles")
    expect(page.locator(".cuts")).to_contain_text("can't be undone")
    page.goto("/#/memory?id=a")
    expect(page.locator(".links li", has_text="can't be undone")).to_have_count(2)
    press(page.locator("[data-anchor=backlinks]"), "Unlink")
    expect(page.locator("#outcome")).to_contain_text("Ended the link")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    expect(page.locator(".links .final")).to_have_count(0)
    press(page.locator("[data-anchor=links] li", has_text="DEPENDS_ON"), "Unlink")
    press(page, "Undo")
    expect(page.locator("#outcome")).to_contain_text("Undone")


def test_a_chain_of_merges_is_taken_apart_from_its_end(page, graph, expect):
    load(graph, [memory(name, content=name) for name in "abc"])
    graph.merge("b", ["a"])
    graph.merge("c", ["b"])
    graph.delete("c")
    page.goto("/#/memory?id=a")
    expect(page.locator(".deleted")).to_contain_text("first restore b")
    expect(page.get_by_role("button", name="Restore")).to_have_count(0)
    page.goto("/#/changes")
    for name in "ba":
        offering = page.locator(".feed li", has=page.get_by_role("button", name="Unmerge"))
        expect(offering).to_have_count(1)
        expect(offering).to_contain_text(f"took in {name}")
        press(offering, "Unmerge")
        expect(page.locator("#outcome")).to_contain_text(f"Restored '{name}'")


def test_keeping_both_lists_brings_back_nothing_that_was_removed(page, graph, expect):
    id = note(graph, tags=["kept", "mine-out", "theirs-out"]).id
    page.goto(f"/#/memory?id={id}&do=edit")
    page.get_by_label("Tags").fill("kept, theirs-out, mine-in")
    graph.update(id, tags=["kept", "mine-out", "theirs-in"])
    for name in ("Save", "Keep both", "Save"):
        press(page, name)
    expect(page.locator("#outcome")).to_contain_text("Saved")
    assert sorted(graph.get(id).tags) == ["kept", "mine-in", "theirs-in"]


def test_a_title_only_memory_is_renamed_whole_and_made_a_part(page, graph, expect):
    load(graph, [memory("Old", content="Old"), "Whole"])
    page.goto("/#/memory?id=Old&do=edit")
    page.get_by_label("Title").fill("New")
    press(page, "Save")
    expect(page.locator("form")).to_have_count(0)
    assert graph.get("Old").content == "New"
    press(page, "Link")
    name_the_other(page, "Whole")
    page.get_by_label("Relationship").select_option("PART_OF")
    press(page, "Add the link")
    expect(page.locator("#outcome")).to_contain_text("Linked 'New' PART_OF 'Whole'")


def test_a_sync_conflict_shows_both_sides_and_takes_either(browser, target, tmp_path, expect):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        ada, bob = team.member("ada"), team.member("bob")
        id = note(ada, "Timeout", "top\nIt is 5 s\nend").id
        settle(ada, bob)
        ada.update(id, content="TOP\nIt is 10 s\nend")
        bob.update(id, content="top\nIt is 30 s\nEND", importance=0.9)
        settle(ada, bob)
        url = stack.enter_context(serving("view", "--no-browser", "--db", target))
        page = stack.enter_context(tab(browser, url))
        sides = ["TOP\nIt is 30 s\nEND", "TOP\nIt is 10 s\nEND"]

        page.goto("/#/review")
        expect(page.locator(".clash pre")).to_have_text(sides)
        press(page, "Use the current version")
        expect(page.locator(".clash")).to_have_count(0)
        assert ada.get(id).content == sides[0]
        press(page, "Undo")
        expect(page.locator(".clash pre")).to_have_text(sides)

        page.goto(f"/#/memory?id={id}")
        expect(page.locator(".memory .clash pre")).to_have_text(sides)
        press(page, "Use the other version")
        expect(page.locator(".conflict")).to_have_count(0)
        settle(ada, bob)
        assert (bob.get(id).content, bob.get(id).importance) == (sides[1], 0.9)
        assert not bob.brief().conflicts
