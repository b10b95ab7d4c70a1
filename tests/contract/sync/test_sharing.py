"""What is private or held back stays so, whatever is done to it, until a person shares it."""

import json

import pytest

import lorepath
from tests.contract.building import dump, ids, import_data, lines, link, load, memory, note
from tests.contract.sync.team import settle
from tests.repositories import git
from tests.test_secret_shapes import AWS, GITHUB


def held(graph):
    """The ids that a sync holds back. `status` names the same, before and after."""
    named = set(ids(graph.status().held_back))
    assert set(ids(graph.sync().held_back)) == named == set(ids(graph.status().held_back))
    return named


@pytest.fixture
def handbook(ada, bob):
    id = note(ada, "Handbook", "For all.").id
    settle(ada, bob)
    return id


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "diary", "tags": ["Private"]},
        {"content": "diary", "tags": ["private/hr"]},
        {"content": "Some <PRIVATE>\ndiary</private> text"},
        {"content": "`x`<private why>`diary`</private>"},
        {"content": "Never closed: <private>diary"},
    ],
)
def test_only_share_releases_and_only_the_present_version(team, ada, bob, handbook, fields):
    id = note(ada, **fields).id
    assert ada.sync().sent == 0
    ada.update(id, tags=["people"], content="clean")
    ada.confirm(id)
    assert held(ada) == {id} and ada.get(id).withheld == "private"
    assert ada.share(id).withheld is None
    assert held(ada) == set() and bob.sync().received == 1
    # The old text does not come back as shared text.
    assert ada.revert(id, 1).withheld
    ada.sync()
    assert "diary" not in team.history()


def test_a_tag_that_is_only_mentioned_sets_nothing(ada):
    assert note(ada, content="Wrap it in `<private>`. Pass <private key>.").withheld is None


def test_a_shared_passage_stays_shared_and_a_new_one_is_private(team, ada, bob):
    id = note(ada, content="A <private>old</private> one", tags=["private", "kept"]).id
    assert ada.share(id).tags == ["kept"] and "neither" in ada.share(id).note
    settle(ada, bob)
    bob.update(id, append="his")
    ada.update(id, title="Hers")
    settle(ada, bob)
    assert ada.get(id).content == "A <private>old</private> one\nhis"
    assert "private" in bob.update(id, append="<private>diary</private>").note
    bob.sync()
    assert "diary" not in team.history()


def test_an_undo_brings_no_private_text_to_the_branch(team, ada, handbook):
    id = note(ada, content="one\ndiary", tags=["private"]).id
    editor = lorepath.graph.internal.for_client(ada, None, "editor")
    editor.update(id, content="one")
    ada.share(id)
    ada.undo(author="editor", since="1h")
    assert "diary" in ada.get(id).content and held(ada) == {id}
    assert "diary" not in team.history()


@pytest.mark.parametrize("fields", [{"tags": ["private"]}, {"project_path": "other"}])
def test_a_merge_holds_its_survivor_back_and_never_withdraws_it(team, ada, bob, handbook, fields):
    other = note(ada, "Other", "diary", **fields).id
    target = note(ada, "Target").id
    ada.link(other, "CAUSES", target, context="diary")
    ada.merge(handbook, [other])
    assert held(ada) == {handbook} and "For all." in team.tip()
    ada.restore(other)
    assert held(ada) == set()
    ada.merge(handbook, [other])
    ada.update(handbook, append="An edit on top.")
    ada.restore(other)
    assert held(ada) == {handbook}
    ada.share(handbook)
    settle(ada, bob)
    assert "on top" in bob.get(handbook).content and "diary" not in team.history()


@pytest.mark.parametrize("way", ["cleaned", "restored", "edited back"])
def test_what_a_merge_brought_goes_no_other_way(team, ada, handbook, way):
    part = note(ada, "Part", "diary", project_path="other" if way == "edited back" else ".").id
    ada.link(note(ada).id, "CAUSES", part, context="diary" if way == "edited back" else "")
    ada.merge(handbook, [part])
    if way == "cleaned":
        ada.update(handbook, tags=["private"], content="clean")
        ada.share(handbook)
    elif way == "restored":
        ada.restore(part)
        ada.update(part, tags=["private"])
    else:
        ada.update(handbook, content="For all.")
    ada.sync()
    assert "diary" not in team.history()


def test_a_private_link_ends_no_teammates_link(team, ada, bob, handbook):
    other = note(ada).id
    settle(ada, bob)
    bob.link(other, "CAUSES", handbook, context="<private>diary</private>")
    ada.link(other, "CAUSES", handbook, context="public")
    for graph in (ada, bob) * 2:
        graph.sync()
    assert [link.context for link in ada.get(other).relationships] == ["public"]
    assert "neither" in bob.share(handbook).note and "diary" not in team.history()


def test_a_purged_private_memory_that_comes_back_is_held(ada, handbook):
    id = note(ada, content="diary").id
    export = dump(ada)
    ada.purge(ada.update(id, tags=["private"]).id)
    import_data(ada, export)
    assert held(ada) == {id}


def test_a_held_memory_that_is_merged_or_deleted_goes_without_its_text(team, ada, bob, handbook):
    deleted, survivor = note(ada, "Deleted").id, note(ada, "Survivor").id
    settle(ada, bob)
    for id in (handbook, deleted):
        ada.merge(id, [note(ada, content="diary", project_path="other").id])
    ada.delete(deleted)
    ada.merge(survivor, [handbook])
    ada.update(survivor, content="Rewritten")
    ada.share(survivor)
    settle(ada, bob)
    assert ids(bob.search()) == [survivor] and bob.get(handbook).id == survivor
    assert held(ada) == set() and "diary" not in team.history()


@pytest.mark.parametrize("first", ["ada", "bob"])
@pytest.mark.parametrize("is_survivor", [False, True])
def test_making_one_private_withdraws_no_other(team, ada, bob, handbook, first, is_survivor):
    mine = note(ada, "Mine").id
    settle(ada, bob)
    ada.update(mine, tags=["private"], append="diary")
    bob.merge(*([mine, [handbook]] if is_survivor else [handbook, [mine]]))
    for graph in ((ada, bob) if first == "ada" else (bob, ada)) * 2:
        graph.sync()
    eve = team.member("eve")
    eve.sync()
    assert ids(eve.search()) == [handbook] and "diary" not in team.history()


def test_edits_of_a_memory_that_a_teammate_withdrew_are_named(ada, bob, handbook):
    bob.update(handbook, tags=["private"])
    assert held(bob) == held(ada) == set()
    ada.update(handbook, append="Never on Fridays.")
    assert held(ada) == held(ada) == {handbook}
    assert "withdraws it again" in ada.share(handbook).note and ada.sync().sent == 1


def test_a_false_alarm_is_released_by_itself_and_for_everyone(storing_secrets, team, ada, bob):
    id = note(ada, content=AWS, tags=["private"]).id
    assert "still held back" in ada.share(id).note and ids(ada.sync().held_back) == [id]
    assert "looks like an AWS" in ada.share(id).note
    ada.update(id, append="hers")
    settle(ada, bob)
    bob.update(id, append="his")
    assert held(bob) == set()
    ada.update(id, append=GITHUB)
    assert held(ada) == {id} and GITHUB not in team.history()


@pytest.mark.parametrize("fields", [{"id": f"ci-{GITHUB}"}, {"author": GITHUB}, {"tags": [AWS]}])
def test_a_secret_in_any_field_holds_its_memory_back(team, ada, handbook, fields):
    load(ada, [memory("a", project=ada.projects().current) | fields])
    assert len(held(ada)) == 1 and team.member("eve").sync().received == 1


def test_a_link_has_a_visibility_of_its_own(team, ada, bob, handbook):
    other = note(ada, "Other").id
    ada.link(other, "CAUSES", handbook, context="plain")
    settle(ada, bob)
    ada.link(other, "CAUSES", handbook, context="<private>diary</private>")
    ada.link(other, "CAUSES", handbook, context="The diary, reworded")
    assert held(ada) == {other}
    ada.link(other, "CAUSES", handbook, context="clean")
    assert "1 link" in ada.share(other).note
    settle(ada, bob)
    ada.unlink(id=ada.link(other, "CAUSES", handbook, context="<private>diary</private>").id)
    settle(ada, bob)
    assert [(one.context, bool(one.valid_until)) for one in bob.history(other)] == [("clean", True)]
    assert held(ada) == set() and "diary" not in team.history()


def test_a_rollback_keeps_what_was_private_and_holds_what_was_erased(team, ada, handbook, tmp_path):
    private, redacted, purged, moved, merged = (
        note(ada, content=f"diary {n}").id for n in range(5)
    )
    linked = note(ada).id
    ada.link(linked, "CAUSES", handbook, context="diary")
    backup = ada.backup(tmp_path / "night.db")
    ada.update(private, tags=["private"])
    ada.redact(redacted, "diary")
    ada.purge(purged)
    ada.update(moved, project_path="other")
    ada.merge(private, [merged])
    ada.link(linked, "CAUSES", handbook, context="<private>diary</private>")
    ada.roll_back(backup)
    assert held(ada) == {private, redacted, purged, moved, merged, linked}
    assert "diary" not in team.history()
    ada.share(purged)
    assert ada.sync().sent == 1


def test_only_listed_fields_and_tracked_files_are_sent(team, ada, bob):
    project = ada.projects().current
    extra = {"extra": {"notes": "diary"}}
    load(
        ada,
        [memory(id, project=project) | extra for id in "ab"],
        [link("a", "CAUSES", "b", context="why") | extra],
    )
    for name in ("tracked.py", "diary.py"):
        (team.folder / "ada" / name).write_text("open_pool()")
    git(team.folder / "ada", "add", "tracked.py")
    ada.update("a", content="Call `open_pool` first.")
    settle(ada, bob)
    assert "tracked.py" in team.tip() and "diary" not in team.history()
    bob.update("a", append="his")
    bob.link("a", "CAUSES", "b", strength=1)
    settle(bob, ada)
    _, *rows, _ = map(json.loads, dump(ada).splitlines())
    assert [row["extra"]["notes"] for row in rows] == ["diary"] * 3


def test_a_plans_text_that_was_edited_out_stays_here(team, ada, bob):
    def plan(title="Task", day="01"):
        task = {"id": "t-1", "title": title, "description": "diary", "issue_type": "task"}
        return lines([task | {"status": "open", "updated_at": f"2025-01-{day}T00:00:00Z"}])

    import_data(ada, plan())
    ada.update("t-1", content="clean", status="done")
    settle(ada, bob)
    assert "diary" not in team.history()
    import_data(bob, plan())
    assert (bob.get("t-1").content, bob.get("t-1").status) == ("clean", "done")
    import_data(bob, plan("Renamed", "02"))
    assert (bob.get("t-1").title, bob.get("t-1").content) == ("Renamed", "clean")


def test_an_export_of_format_3_is_held_back_where_it_needed_confirming(team, ada):
    own = {"project": ada.projects().current}
    day = {"updated_at": "2019-01-01T00:00:00+00:00"}
    gone = {"deleted_at": "2021-01-01T00:00:00+00:00"}
    rows = [
        memory("retagged", **own, revisions=[day | {"tags": ["private"]}]),
        memory("moved", **own, revisions=[day | {"project": "other"}]),
        memory("edited", **own, revisions=[day | {"title": "Old"}]),
        memory("tainted", **own, extra={"took_in": {"foreign": {}}}),
        memory("foreign", project="other", **gone, extra={"merged_into": "tainted"}),
        memory("whole", **own, extra={"took_in": {"part": {}}}),
        memory("part", **own, **gone, extra={"merged_into": "whole"}),
    ]
    end = {"kind": "end", "memories": len(rows), "relationships": 0}
    import_data(ada, lines([{"kind": "lorepath", "format": 3}, *rows, end]))
    assert set(ids(ada.sync().held_back)) == {"retagged", "moved", "tainted"}


def test_a_teammate_follows_a_renumbered_and_a_removed_task(ada, bob):
    def plan(*titles, status="pending"):
        tasks = [{"id": n, "title": title, "status": status} for n, title in enumerate(titles)]
        return {"master": {"tasks": tasks}}

    import_data(ada, plan("Dropped", "Kept", "Other"))
    ada.update(ada.get("Kept").id, title="Ours", tags=["mine"])
    settle(ada, bob)
    report = import_data(bob, plan("Kept", "Other", status="review"))
    assert (report.memories_added, report.memories_removed) == (0, 1)
    settle(bob, ada)
    report = import_data(ada, plan("Kept", "Other", status="review"))
    assert (report.memories_added, report.memories_removed) == (0, 0)
    statuses = {hit.title: hit.plan_status for hit in ada.order()}
    assert statuses == {"Ours": "in review", "Other": "in review"}


def test_a_teammates_older_plan_changes_nothing_and_a_newer_one_brings_a_task_back(ada, bob):
    def plan(month, **statuses):
        tasks = [{"id": title, "title": title, "status": one} for title, one in statuses.items()]
        return {"master": {"tasks": tasks, "metadata": {"updated": f"2026-0{month}-01"}}}

    april = plan(4, Schema="pending", Docs="pending")
    import_data(ada, april)
    settle(ada, bob)
    import_data(ada, plan(5, Schema="done"))
    settle(ada, bob)
    assert "older" in import_data(bob, april).notes[0] and ids(bob.order()) == []
    import_data(bob, plan(6, Schema="done", Docs="pending"))
    settle(bob, ada)
    assert [hit.title for hit in ada.order()] == ["Docs"]


def test_a_teammates_restore_takes_away_a_hold_that_came_after_the_merge(ada, bob):
    def plan(status):
        tasks = [{"id": 1, "title": "a", "status": status}, {"id": 2, "title": "b"}]
        return {"master": {"tasks": tasks}}

    import_data(ada, plan("pending"))
    a, b = ada.get("a").id, ada.get("b").id
    ada.merge(b, [a])
    settle(ada, bob)
    import_data(ada, plan("blocked"))
    settle(ada, bob)
    assert ids(bob.order(ready=True)) == []
    bob.restore(a)
    import_data(bob, plan("blocked"))
    assert ids(bob.order(ready=True)) == [b]
