"""Changing memories from the page, and taking that back."""

import re
from contextlib import ExitStack

import pytest

from tests.contract.building import chain, ids, link, load, memory, note
from tests.contract.sync.team import Team, settle
from tests.page.conftest import SECRET, TOKEN, tab
from tests.repositories import git
from tests.running import serving

pytestmark = pytest.mark.external


def name_the_other(page, name):
    """Type a name and leave the field, since its list of choices would cover the buttons."""
    page.get_by_label("Other memory", exact=True).fill(name)
    page.keyboard.press("Tab")


@pytest.fixture
def press(page, expect):
    """Press a button, and wait until the page has said this of the write and shows its result."""

    def press(name, said=None, within=page):
        within.get_by_role("button", name=name, exact=True).click()
        if said:
            expect(page.locator("#outcome")).to_contain_text(said)
            expect(page.locator("main [aria-busy=true]")).to_have_count(0)

    return press


def test_share_releases_the_version_that_is_shown(page, graph, expect, press):
    id = note(graph, "Mine", tags=["private"]).id
    page.goto(f"/#/memory?id={id}")
    expect(page.get_by_text("A sync does not send this memory, which is private")).to_be_visible()
    press("Share", "Shared 'Mine'")
    expect(page.get_by_role("button", name="Share")).to_have_count(0)
    assert graph.get(id).withheld is None
    press("Undo", "Undone")
    assert graph.get(id).withheld == "private"


def test_the_form_has_the_whole_text_and_sends_only_what_changed(
    storing_secrets, page, graph, expect, press
):
    text = f"key {SECRET}" + "\r\nA line of text." * 9_000
    stored = note(graph, "Long", text, tags=["a,b"], summary="two\nlines")
    page.goto(f"/#/memory?id={stored.id}")
    expect(page.locator(".content")).to_contain_text("key [secret]")
    assert SECRET not in page.content()
    press("Edit")
    assert page.get_by_label("Content").input_value() == text.replace("\r\n", "\n")
    page.get_by_label("Tags").fill("a,b, c")
    with page.expect_request("**/api/do/update") as sent:
        press("Save", "Saved 'Long'")
    assert set(sent.value.post_data_json) == {"id", "expected", "tags"}
    expect(page.get_by_role("button", name="Edit")).to_be_focused()
    saved = graph.get(stored.id)
    assert (saved.content, saved.tags) == (text, ["a,b", "c"]) and saved.author.endswith("(page)")
    press("Undo", "Undone")
    assert graph.get(stored.id).tags == ["a,b"]


def test_an_edit_that_meets_another_shows_both_and_loses_neither(page, graph, expect, press):
    stored = note(graph, "Title", "first")
    page.goto(f"/#/memory?id={stored.id}&do=edit")
    page.get_by_label("Content").fill("mine")
    graph.update(stored.id, content="theirs", title="Their title")
    expect(page.locator(".content")).to_have_text("theirs")
    press("Save")
    expect(page.locator(".clash pre")).to_have_text(["theirs", "mine"])
    assert graph.get(stored.id).content == "theirs"
    press("Keep both")
    graph.update(stored.id, importance=0.9)
    press("Save", "Saved")
    saved = graph.get(stored.id)
    assert (saved.title, saved.content, saved.importance) == ("Their title", "theirs\nmine", 0.9)

    graph.update(stored.id, append="later")
    press("Undo", "Undone")
    assert graph.get(stored.id).content == "theirs\nlater"

    press("Edit")
    page.get_by_label("Content").fill("ours")
    press("Save", "Saved")
    graph.update(stored.id, content="last word")
    press("Undo", "has changed its content since")
    assert graph.get(stored.id).content == "last word"


def test_a_refused_edit_and_a_look_elsewhere_keep_what_was_typed(page, graph, expect, press):
    load(graph, ["a"])
    page.goto("/#/memory?id=a&do=edit")
    page.get_by_label("Title").fill("")
    page.get_by_label("Content").fill("typed / text")
    press("Save")
    expect(page.get_by_role("alert")).to_contain_text("title")
    page.get_by_role("link", name="Changes").click()
    page.go_back()
    page.get_by_label("Title").fill("b")
    press("Save", "Saved")
    expect(page.locator("form")).to_have_count(0)
    assert graph.get("a").content == "typed / text"


def test_done_delete_restore_and_revert(page, graph, expect, press):
    load(graph, [memory(name, type="task") for name in "ab"], chain(["b", "a"]))
    page.goto("/#/memory?id=a")
    press("Done", "Ready now: 'b'")
    page.get_by_role("heading", name="Revisions").click()
    press("Go back to this version", "Went back to revision 1")
    assert graph.get("a").status is None
    page.get_by_role("button", name="Delete").dblclick()
    expect(page.locator(".deleted")).to_contain_text("was deleted")
    assert ids(graph.deleted()) == ["a"]
    press("Restore", "Restored 'a'")
    press("Undo", "Undone")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("button", name="Restore").first.click()
    expect(page.locator("#outcome")).to_contain_text("Restored")
    assert graph.get("a").relationships_total == 1


def test_linking_unlinking_and_a_refused_cycle(page, graph, expect, press):
    load(graph, ["Other"], [link("First", "DEPENDS_ON", "Last", context="why", strength=0.9)])
    page.goto("/#/memory?id=Last")
    press("Link")
    page.get_by_label("Other memory", exact=True).fill("first")
    page.get_by_label("Relationship").select_option("DEPENDS_ON")
    press("Add the link")
    expect(page.locator("form .station")).to_have_count(2)
    page.get_by_label("Direction").select_option("From the other to this")
    press("Add the link")
    expect(page.get_by_role("alert")).to_contain_text("already")
    name_the_other(page, "other")
    press("Add the link", "Linked 'Other' DEPENDS_ON 'Last'")
    press("Undo", "Undone")

    expect(page.get_by_role("button", name="Unlink")).to_have_count(1)
    press("Unlink", "Ended the link 'First'")
    press("Undo", "Undone")
    (back,) = graph.get("Last").relationships
    assert (back.from_memory_id, back.context, back.strength) == ("First", "why", 0.9)


def test_a_merge_is_undone_by_unmerging(page, graph, expect, press):
    load(graph, [memory("Keeper", content="One."), memory("Copy", content="Two.")])
    page.goto("/#/memory?id=Keeper")
    press("Merge")
    name_the_other(page, "copy")
    press("Merge them", "Merged 'Copy' into 'Keeper'")
    press("Unmerge", "Restored 'Copy'")
    press("Undo", "Undone")
    page.get_by_role("link", name="Changes").click()
    page.locator(".feed p > a").first.click()
    press("Unmerge", "Restored", within=page.locator(".meant"))
    assert [graph.get(id).content for id in ("Keeper", "Copy")] == ["One.", "Two."]


def test_redacting_asks_first_and_has_no_undo(storing_secrets, page, graph, expect, press):
    stored = note(graph, content=f"key {SECRET}")
    page.goto(f"/#/memory?id={stored.id}")
    press("Redact")
    expect(page.locator("form")).to_contain_text("can't be undone")
    assert SECRET in graph.get(stored.id).content
    press("Erase for good", "Erased")
    expect(page.locator(".content")).not_to_contain_text(SECRET)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_the_key_leaves_the_address_and_outlasts_a_reload(browser, target, graph, expect):
    load(graph, ["a"])
    with serving("view", "--no-browser", "--db", target) as address, browser.new_page() as page:
        page.goto(f"{address}#/memory?id=a")
        expect(page.get_by_role("button", name="Edit")).to_be_visible()
        assert page.url == re.sub(r"\?.*", "#/memory?id=a", address)
        page.reload()
        expect(page.get_by_role("button", name="Edit")).to_be_visible()


def test_behind_a_token_the_page_writes_under_its_name(browser, target, graph, expect):
    load(graph, ["a"])
    server = serving("serve", "--http", "--db", target, LOREPATH_TOKENS=f"ada:{TOKEN}")
    with server as url, tab(browser, url) as page:
        page.goto("/#/memory?id=a")
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator("#outcome")).to_contain_text("Confirmed")
    assert graph.changes().results[0].author == "ada"


def test_the_review_is_worked_through_by_keyboard(page, graph, expect):
    same = "Restart the payment worker after changing its queue settings"
    rows = [memory("leak", content=f"key {SECRET}"), memory("c1", same, same)]
    load(graph, [*rows, memory("c2", same, f"{same} twice"), "Wrong", "Fine"])
    page.goto("/#/review")
    pile = {kind: page.locator(f"[data-kind={kind}] li") for kind in ("secrets", "copies", "new")}
    for kind, count in {"secrets": 1, "copies": 1, "new": 5}.items():
        expect(pile[kind]).to_have_count(count)
    expect(page.locator("main")).not_to_contain_text(SECRET)

    def press(key, kind, left):
        page.keyboard.press(key)
        expect(pile[kind]).to_have_count(left)

    page.keyboard.press("ArrowDown")
    page.once("dialog", lambda question: question.dismiss())
    page.keyboard.press("m")
    assert graph.secrets().total_count == 1
    page.once("dialog", lambda question: question.accept())
    press("m", "secrets", 0)
    expect(pile["copies"].get_by_role("link").first).to_be_focused()
    press("k", "copies", 0)
    press("u", "copies", 1)
    page.keyboard.press("ArrowUp")
    press("m", "new", 4)
    expect(page.get_by_role("link", name="Fine")).to_be_focused()
    press("k", "new", 3)
    press("d", "new", 2)
    assert ids(graph.deleted()) == ["Wrong", "c2"] and not graph.secrets().total_count
    page.keyboard.press("m")
    expect(page.get_by_label("Title")).to_be_focused()

    page.go_back()
    page.get_by_role("button", name="Keep all").click()
    expect(pile["new"]).to_have_count(0)
    note(graph, "Later")
    expect(pile["new"].locator("h3")).to_have_text(["Later"])


def test_stale_memories_conflicts_and_the_state_of_sync(browser, target, tmp_path, expect):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, target)
        ada, bob = team.member("ada"), team.member("bob")
        stale = note(ada, "Cookies", "They are set in src/cart/cookie.py")
        disputed = note(ada, "Timeout", "It is 5 s")
        settle(ada, bob)
        ada.update(disputed.id, content="It is 10 s")
        bob.update(disputed.id, content="It is 30 s")
        settle(ada, bob)
        git(tmp_path / "ada", "rm", "src/cart/cookie.py")
        command = ("view", "--no-browser", "--db", target, "--project", tmp_path / "ada")
        page = stack.enter_context(tab(browser, stack.enter_context(serving(*command))))

        for view in ("search", f"memory?id={stale.id}", "review"):
            page.goto(f"/#/{view}")
            expect(page.get_by_text("May be out of date")).to_contain_text("cookie.py")
        expect(page.locator(".sync")).to_contain_text("in sync with the branch 'lorepath'")
        for kind in ("conflicts", "stale"):
            row = page.locator(f"[data-kind={kind}] li")
            row.get_by_role("button", name="Keep").click()
            expect(row).to_have_count(0)
        assert not ada.brief().conflicts and not ada.stale().total_count
        expect(page.locator(".sync")).to_contain_text("changes to send")


def test_what_was_kept_comes_back_once_edited_and_dropping_a_secret_erases_it(page, graph, expect):
    load(graph, [memory("leak", content=f"key {SECRET}")])
    page.goto("/#/review")
    row = page.locator("[data-kind=secrets] li")
    row.get_by_role("button", name="Keep").click()
    expect(row).to_have_count(0)
    graph.update("leak", append="and more")
    page.once("dialog", lambda question: question.accept())
    row.get_by_role("button", name="Redact and delete").click()
    expect(page.locator("#outcome")).to_contain_text("Deleted")
    assert ids(graph.deleted()) == ["leak"] and not graph.secrets().total_count


def test_keeping_both_joins_the_edits_line_by_line(page, graph, expect, press):
    stored = note(graph, content="one\ntwo\n\nthree\nfour")
    page.goto(f"/#/memory?id={stored.id}&do=edit")
    page.get_by_label("Content").fill("ONE\ntwo\n\nthree\nfour")
    graph.update(stored.id, content="one\ntwo\n\nTHREE\nfour")
    page.get_by_label("Title").press("Enter")
    expect(page.locator(".clash mark")).to_have_text(["one", "THREE", "ONE", "three"])
    page.keyboard.press("Enter")
    page.get_by_label("Content").fill("ONE\ntwo\n\nthree\nfour\n\nfive")
    press("Keep both")
    press("Save", "Saved")
    assert graph.get(stored.id).content == "ONE\ntwo\n\nTHREE\nfour\n\nfive"
    assert graph.get(stored.id).revision == 3


def test_a_form_stays_its_own_memorys_through_a_merge_and_a_deletion(page, graph, expect, press):
    mine, other = note(graph, "Mine"), note(graph, "Other")
    page.goto(f"/#/memory?id={mine.id[:8]}&do=edit")
    page.get_by_label("Content").fill("draft")
    graph.merge(other.id, [mine.id])
    expect(page.get_by_text("was merged into this memory")).to_be_visible()
    press("Save")
    expect(page.locator(".trouble")).to_contain_text("merged into “Other”")
    press("Unmerge", "Restored")
    graph.delete(mine.id)
    press("Save")
    expect(page.locator(".trouble")).to_contain_text("has been deleted")
    press("Restore", "Restored")
    press("Save", "Saved")
    assert [graph.get(one.id).content for one in (mine, other)] == ["draft", "text"]


def test_a_form_that_was_only_opened_is_not_kept_and_a_draft_is_warned_of(
    page, graph, expect, press
):
    stored = note(graph, content="one\r\nhunter2\r\nhunter3")
    page.goto(f"/#/memory?id={stored.id}&do=edit")
    press("Redact")
    page.get_by_label("Text to erase").fill("hunter2\nhunter3")
    press("Erase for good", "Erased")
    expect(page.locator(".content")).not_to_contain_text("hunter")
    press("Edit")
    expect(page.get_by_label("Content")).not_to_have_value(re.compile("hunter"))
    page.get_by_label("Content").fill("draft")
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    warning.value.accept()


def test_a_merge_takes_no_memory_that_was_not_chosen(page, graph, expect, press):
    load(graph, ["Keeper", "Release 1.2 notes"])
    page.goto("/#/memory?id=Keeper&do=merge")
    name_the_other(page, "Release notes")
    press("Merge them")
    expect(page.get_by_role("alert")).to_contain_text("not found")
    assert graph.search().total_count == 2


def test_a_key_is_not_taken_for_a_row_that_the_reader_did_not_choose(page, graph, expect):
    load(graph, ["Third", "Second", "Precious", "Junk"])
    page.goto("/#/review")
    page.get_by_role("link", name="Junk").focus()
    graph.delete("Junk")
    expect(page.get_by_role("link", name="Precious")).to_be_focused()
    page.keyboard.press("d")
    expect(page.locator("#outcome")).to_contain_text("Someone else")
    for key, left in (("d", 2), ("d", 1), ("u", 2), ("u", 3)):
        page.keyboard.press(key)
        expect(page.locator("[data-kind=new] li")).to_have_count(left)
    assert ids(graph.deleted()) == ["Junk"]
