"""What goes to the branch and what never does, and what the branch can do to a store."""

import subprocess

import pytest

import lorepath
from lorepath.exchange.sync import branch, files
from lorepath.graph.internal import for_client
from tests.contract.building import dump, ids, load, memory, note
from tests.contract.sync.team import settle
from tests.repositories import git
from tests.running import LOREPATH, run, run_json


def test_only_the_projects_own_travels_from_its_first_sending_on(team, ada, bob):
    kept = [
        note(ada, "SECRET 1", tags=["Private"]),
        note(ada, "SECRET 2", project_path="global"),
        note(ada, "SECRET 3", project_path="other"),
        note(ada, "SECRET 4"),
    ]
    path = str(team.folder / "ada" / "src" / "cart" / "cookie.py")
    sent = note(ada, "SECRET 5", files=[path], links=[("CAUSES", one.id) for one in kept])
    ada.delete(kept[3].id)
    ada.update(sent.id, title="Shared")
    hook = team.folder / "ada" / ".git" / "hooks" / "pre-push"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1")
    hook.chmod(0o700)
    assert ada.sync(dry_run=True).sent == 1 and team.history() == ""
    assert ada.sync().sent == 1
    assert bob.sync(dry_run=True).received == 1 and not bob.search().total_count
    ada.update(sent.id, append="more")
    assert "to send" in ada.brief().note
    settle(ada, bob)
    history = team.history()
    assert not any(text in history for text in ("SECRET", str(team.folder), *ids(kept)))
    assert ada.brief().note is None
    theirs = bob.get(sent.id)
    assert (theirs.revision, theirs.author) == (2, "ada")
    assert theirs.context == {"files_involved": ["src/cart/cookie.py"]}
    assert [one.action for one in bob.changes(author="ada")] == ["updated", "updated", "stored"]
    assert "to receive" in team.member("eve").status().notes[0]
    assert [(one.sent, one.received) for one in settle(ada, bob)] == [(0, 0)] * 4


def test_a_memory_that_becomes_private_leaves_a_marker_and_the_others_their_copies(team, ada, bob):
    id = note(ada, content="was shared").id
    settle(ada, bob)
    ada.update(id, tags=["private"], append="SECRET")
    settle(ada, bob)
    bob.update(id, importance=1)
    assert bob.sync().sent == 0 and bob.get(id).content == "was shared"
    assert "was shared" not in team.git("show", f"lorepath:{files.path_of(id)}")
    ada.update(id, content="shared again")
    ada.share(id)
    settle(ada, bob)
    assert (ada.get(id).importance, bob.get(id).content) == (1, "shared again")
    assert "SECRET" not in team.history()


def test_the_link_that_comes_second_to_a_cycle_is_ended(ada, bob):
    a, b = note(ada, "a").id, note(ada, "b").id
    settle(ada, bob)
    bob.link(b, "DEPENDS_ON", a)
    first = ada.link(a, "DEPENDS_ON", b)
    assert ids(settle(ada, bob)[1].conflicts) == [b]
    assert ids(bob.get(a).relationships) == [first.id] and ids(ada.brief().conflicts) == [b]


def test_a_purge_and_a_redaction_reach_every_side_and_outlast_a_new_branch(team, ada, bob):
    purged, edited, redacted = (note(ada, content=f"pin 7{n}1 here").id for n in range(3))
    eve = team.member("eve")
    settle(ada, bob, eve)
    bob.update(edited, append="unsent")
    bob.update(redacted, append="again: pin 721")
    ada.purge(purged)
    ada.purge(edited)
    ada.redact(redacted, "pin 721")
    ada.sync()
    result = bob.sync()
    assert (set(ids(result.erased)), ids(result.conflicts)) == ({purged, redacted}, [edited])
    assert ids(bob.deleted()) == [edited]
    team.git("branch", "-D", "lorepath")
    settle(ada, eve, bob)
    assert ada.get(redacted).content == "[redacted] here\nagain: [redacted]"
    for text in (dump(ada), dump(eve), team.history()):
        assert "pin 7" not in text
    assert "pin 721" not in dump(bob)


def test_a_rewound_branch_deletes_nothing(team, ada, bob):
    note(ada, "First")
    settle(ada, bob)
    note(ada, "Second")
    settle(ada, bob)
    team.git("update-ref", "refs/heads/lorepath", "lorepath~1")
    assert bob.sync().sent == 1 and team.member("eve").sync().received == 2


def test_what_arrives_changes_only_this_project(team, ada, bob):
    load(bob, [memory("taken", content="his own", created_at="2021-01-01")])
    load(ada, [memory("taken", project=ada.projects().current)])
    damaged = note(ada, "Damaged", links=[("CAUSES", "taken")]).id
    ada.sync()
    git(team.folder, "clone", "--branch", "lorepath", team.remote, "by hand")
    file = team.folder / "by hand" / files.path_of(damaged)
    file.write_text(file.read_text()[:200])
    git(team.folder / "by hand", "commit", "--all", "--message", "By hand")
    git(team.folder / "by hand", "push")
    assert set(ids(bob.sync().held_back)) == {"taken", damaged}
    ada.sync()
    bob.sync()
    assert (bob.get("taken").content, bob.get(damaged).relationships) == ("his own", [])


def test_a_branch_of_the_code_or_of_another_project_is_refused(team, ada):
    note(ada)
    code = team.git("branch", "--show-current").strip()
    for options in ({"branch": code}, {"branch": "a..b"}, {"remote": "--upload-pack=x"}):
        with pytest.raises(lorepath.ValidationError):
            ada.sync(**options)
    ada.sync(branch="memory")
    git(team.folder, "clone", "--bare", team.remote, "fork.git")
    git(team.folder / "fork.git", "remote", "remove", "origin")
    git(team.folder, "clone", "fork.git", "fork")
    where = {"cwd": team.folder / "fork", "LOREPATH_DB": str(team.folder / "fork.db")}
    where["LOREPATH_PROJECT"] = ""
    assert "as after a fork" in run("sync", "--branch", "memory", status=1, **where).stderr
    assert run_json("sync", "--branch", "memory", "--pull", "--yes", **where)["received"] == 1
    run("add", "New", **where)
    assert "Publish 1 memory" in run("sync", status=1, **where).stderr
    assert "Sent 1 memory" in run("sync", "--yes", **where).stdout


def test_another_remote_and_branch_are_remembered(team, ada):
    git(team.folder, "init", "--bare", "other.git")
    git(team.folder / "ada", "remote", "add", "other", team.folder / "other.git")
    note(ada, "First")
    ada.sync(remote="other", branch="memory")
    note(ada, "Second")
    assert ada.sync().sent == 1 and team.history() == ""
    git(team.folder / "other.git", "rev-parse", "--verify", "memory~1")


def test_a_file_that_is_too_large_is_named_and_skipped(ada, bob, monkeypatch):
    small, large = note(ada, "Small"), note(ada, "Large", "word " * 2_000)
    ada.sync()
    monkeypatch.setattr(branch, "LARGEST_FILE", 5_000)
    assert ids(bob.sync().held_back) == [large.id] and ids(bob.search()) == [small.id]


def test_a_renamed_project_keeps_its_remote_and_branch_and_is_asked_again(team, ada):
    git(team.folder, "init", "--bare", "private.git")
    note(ada)
    ada.sync(remote=str(team.folder / "private.git"), branch="memory")
    old_name = ada.projects().current
    # Without a remote of its own, the origin gives its clones another name.
    git(team.remote, "remote", "remove", "origin")
    renamed = for_client(ada, str(team.folder / "ada"), None)
    renamed.rename_project(old_name, ".")
    questions = []
    assert renamed.sync(confirm=lambda question: not questions.append(question)).sent == 1
    assert ["'memory'" in question for question in questions] == [True, True]
    assert team.history() == ""


def test_eight_race_and_one_that_is_killed_loses_nothing(team, backend, monkeypatch):
    if backend != "sqlite":
        pytest.skip("the race is between git's pushes")
    monkeypatch.delenv("LOREPATH_PROJECT")
    members = {name: team.member(name) for name in ("ada", *"bcdefgh")}

    def start(name):
        command = [*LOREPATH, "sync", "--yes", "--db", team.targets[name]]
        return subprocess.Popen(command, cwd=team.folder / name, stdout=subprocess.DEVNULL)

    made = {note(graph, name).id for name, graph in members.items()}
    assert [one.wait() for one in list(map(start, members))] == [0] * 8
    for number, (name, graph) in enumerate(members.items()):
        made.add(note(graph, "Later").id)
        with start(name) as doomed:
            try:
                doomed.wait(0.15 + number * 0.04)
            except subprocess.TimeoutExpired:
                doomed.kill()
    settle(*members.values())
    assert set(ids(members["ada"].search())) == made


def test_a_merge_into_a_private_memory_takes_nothing_from_the_team(team, ada, bob):
    id = note(ada).id
    settle(ada, bob)
    ada.merge(note(ada, tags=["private"]).id, [id])
    settle(ada, bob)
    assert bob.get(id).content == "text" and "withdrawn" in team.history()
