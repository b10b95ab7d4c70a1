"""A project is known again under a new name, can be renamed, and is not mistaken for another."""

import shlex
import shutil
from pathlib import Path

import pytest

import lorepath
from tests.contract.building import dump, ids, import_data, load, memory, note
from tests.repositories import SHOP, git, repository


def briefing(target, folder):
    with lorepath.open(target, project=folder) as graph:
        return graph.brief()


def new_address(folder):
    git(folder, "remote", "set-url", "origin", "git@github.com:acme/store.git")
    return folder


def fork(folder):
    other = repository(folder.with_name("fork"), "git@github.com:me/shop.git")
    git(other, "commit", "--amend", "-m", "Another first commit")
    git(other, "remote", "add", "upstream", "https://github.com/acme/shop")
    return other


def moved(folder):
    return folder.rename(folder.with_name("my store"))


@pytest.mark.parametrize(
    ("remote", "change"),
    [
        ("git@github.com:acme/shop.git", new_address),
        ("git@github.com:acme/shop", fork),
        (None, moved),
    ],
)
def test_the_briefing_names_an_earlier_name_and_its_command_mends_it(
    target, tmp_path, remote, change
):
    folder = repository(tmp_path / "shop", remote)
    with lorepath.open(target, project=folder) as graph:
        decision = note(graph, type="decision")
    folder = change(folder)
    said = briefing(target, folder).note
    *_, old, new = shlex.split(said.partition("lorepath projects rename")[2])
    assert old == decision.project
    with lorepath.open(target) as graph:
        assert graph.rename_project(old, new).memories == 1
    after = briefing(target, folder)
    assert (ids(after.key_memories), after.note) == ([decision.id], None)


def test_an_empty_briefing_with_no_sign_points_to_the_list_of_projects(graph):
    assert graph.brief(project_path="new").note is None
    note(graph, project_path="old")
    assert "`lorepath projects`" in graph.brief(project_path="new").note


def test_a_renaming_joins_and_takes_deleted_memories_revisions_and_the_feed_along(graph):
    edited, deleted = (note(graph, project_path="old") for _ in range(2))
    load(
        graph, [memory("there", project="new"), memory("guessed", context={"project_path": "old"})]
    )
    graph.update(edited.id, content="later")
    graph.delete(deleted.id)
    before = dump(graph)
    assert graph.rename_project("old", "new").to_dict() == {
        "old": "old",
        "new": "new",
        "memories": 2,
    }

    import_data(graph, before)
    graph.restore(deleted.id)
    assert graph.revert(edited.id, 1).project == "new"
    assert [(one.name, one.memories) for one in graph.projects().projects] == [("new", 4)]
    assert [row.action for row in graph.changes(project_path="new")].count("stored") == 2
    with pytest.raises(lorepath.NotFoundError, match="Nearest: new"):
        graph.rename_project("old", "new")
    with pytest.raises(lorepath.ValidationError, match="already"):
        graph.rename_project("new", "new")
    assert graph.rename_project("new", "global").new is None
    assert graph.projects().global_memories == 4 and graph.doctor().ok


@pytest.mark.parametrize("remote", [None, "git@github.com:acme/shop.git"])
def test_a_nested_repository_that_is_moved_away_keeps_its_memories(target, tmp_path, remote):
    outer = repository(tmp_path / "outer", remote)
    inner = repository(outer / "vendor")
    with lorepath.open(target, project=inner) as graph:
        own = [note(graph), note(graph, context={"project_path": str(inner)})]
        load(graph, [memory("outer's", type="decision", context={"project_path": f"{outer}/gone"})])
        shutil.move(inner, tmp_path / "elsewhere")
        assert {graph.get(one.id).project for one in own} == {own[0].project}
    of_outer = briefing(target, outer)
    assert (ids(of_outer.key_memories), of_outer.recent) == (["outer's"], [])


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("hg/:https://bob:s3cret@host/shop", "host/shop"),
        ("/code/shop/https:/bob:s3cret@host", "host"),
        ("https://bob:s3cret@host", "host"),
        ("/code/shop/codecommit:/shop", "codecommit/shop"),
        (SHOP, SHOP),
    ],
)
def test_an_imported_name_loses_its_password(graph, stored, name):
    revision = {"updated_at": "2019-01-01", "project": stored}
    load(graph, [memory("a", project=stored, revisions=[revision])])
    assert graph.get("a").project == name and "s3cret" not in dump(graph)


def test_a_dotfiles_repository_has_only_the_home_folder(target):
    home = repository(Path.home(), "git@github.com:me/dotfiles.git")
    with lorepath.open(target, project=home) as graph:
        assert note(graph).project == "github.com/me/dotfiles"
        assert note(graph, context={"project_path": f"{home}/src"}).project.endswith("src")
