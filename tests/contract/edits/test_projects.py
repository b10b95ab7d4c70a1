"""Memories get a project, and lists know of it."""

import pytest

import lorepath
from tests.contract.building import dump, ids, import_data, load, memory, note, walk
from tests.repositories import BLOG, SHOP, checkouts, git, repository


def titles(rows):
    return sorted(row.title for row in rows)


def test_a_new_memory_gets_the_current_project_unless_it_names_another(target):
    with lorepath.open(target, project="shop") as graph:
        stored = {
            "shop": note(graph, context={"own": 1}),
            "blog": note(graph, project_path="blog", context={"project_path": "/elsewhere"}),
            "/wiki": note(graph, context={"project_path": "/wiki/"}),
            None: note(graph, project_path="global", context={"project_path": "/elsewhere"}),
        }
        rows = {row.id: row.project for row in graph.search()}
        for project, made in stored.items():
            assert made.project == graph.get(made.id).project == rows[made.id] == project
            assert made.id in ids(graph.search(project_path=project or "global"))
        assert graph.get(stored["shop"].id).context == {"own": 1}
        assert graph.search(project_path="/elsewhere").total_count == 2
        assert graph.projects().to_dict() == {
            "projects": [{"name": name, "memories": 1} for name in ("/wiki", "blog", "shop")],
            "global_memories": 1,
            "current": "shop",
        }


def test_the_library_has_no_project_unless_it_is_given_one(target, monkeypatch):
    monkeypatch.setenv("LOREPATH_PROJECT", "shop")
    with lorepath.open(target) as graph:
        assert note(graph).project is None
        assert "no current project" in graph.search(project_path=".").note


def test_an_edit_leaves_the_project_alone_unless_it_names_one(target):
    with lorepath.open(target, project="shop") as graph:
        load(graph, [memory("old", context={"project_path": "/wiki"}), "plain"])
        assert graph.update("plain", content="new", context={"own": 1}).project is None
        edited = graph.update("old", context={"own": 1})
        assert (edited.project, edited.context) == ("/wiki", {"own": 1})
        assert ids(graph.search(project_path="/wiki")) == ["old"]
        assert graph.update("old", context={"project_path": "/blog"}).project == "/blog"
        assert graph.search(project_path="/wiki").total_count == 0
        assert graph.update("old", project_path=".").project == "shop"
        assert graph.update("old", context={"project_path": "/blog", "own": 2}).project == "shop"
        assert graph.update("old", project_path="global").project is None


def test_dot_is_all_of_a_project_and_a_path_matches_what_it_did_too(target, tmp_path):
    shop, worktree, clone, blog = checkouts(tmp_path)
    old = {"top": shop, "sub": shop / "src", "in clone": clone, "of blog": blog}
    old["beside"] = tmp_path / "shop-old"
    with lorepath.open(target, project=worktree / "src") as graph:
        load(graph, [memory(id, context={"project_path": str(path)}) for id, path in old.items()])
        note(graph, "current")
        note(graph, "given", project_path=clone / "src")
        note(graph, "by context", context={"project_path": str(worktree)})
        note(graph, "global", project_path="global")
    git(shop, "worktree", "remove", worktree)
    with lorepath.open(target, project=clone) as graph:
        everything = ["by context", "current", "given", "in clone", "sub", "top"]
        for name in (".", SHOP, "git@github.com:acme/shop.git"):
            assert titles(graph.search(project_path=name)) == everything
        assert {row.project for row in graph.search(project_path=".")} == {SHOP}
        assert titles(graph.search(project_path=str(shop))) == ["current", "given", "top"]
        assert titles(graph.search("text", project_path=shop / "src")) == [
            "current",
            "given",
            "sub",
        ]
        assert graph.recent(project_path=".").project == SHOP
        assert graph.search().total_count == 9
        counts = [(project.name, project.memories) for project in graph.projects().projects]
        assert counts[0] == (SHOP, 6) and (BLOG, 1) in counts


def test_a_repository_keeps_its_memories_when_it_is_given_a_remote(target, tmp_path):
    with lorepath.open(target, project=repository(tmp_path)) as before:
        note(before, "before")
        git(tmp_path, "remote", "add", "origin", "git@github.com:acme/shop.git")
        with lorepath.open(target, project=tmp_path) as after:
            note(after, "after")
            for graph in (before, after):
                for project in (".", tmp_path):
                    assert titles(graph.search(project_path=project)) == ["after", "before"]


def test_a_windows_path_matches_in_any_spelling(target):
    with lorepath.open(target, project="c:/code/shop") as graph:
        paths = {"top": "C:\\Code\\Shop\\", "sub": "C:\\Code\\Shop\\src", "no": "C:\\Code\\Shops"}
        load(graph, [memory(id, context={"project_path": path}) for id, path in paths.items()])
        note(graph, "new")
        assert titles(graph.search(project_path="C:/CODE/shop")) == ["new", "top"]
        assert titles(graph.search(project_path=".")) == ["new", "sub", "top"]


def test_a_filter_that_matches_no_project_names_the_nearest(graph):
    assert "No memory has a project yet" in graph.search(project_path="shop").note
    for project in (SHOP, BLOG, "/code/wiki"):
        note(graph, project_path=project)
    for ask in (graph.search, graph.recall, graph.recent):
        assert f"Nearest: {SHOP}," in ask(project_path="/home/me/shopp").note
    assert graph.search("absent", project_path=SHOP).note is None


def test_a_cursor_on_a_project_outlasts_a_new_folder_in_it(target):
    with lorepath.open(target, project="/shop") as graph:
        made = {note(graph).id for _ in range(3)}
        first = graph.search(project_path=".", limit=2)
        note(graph, context={"project_path": "/shop/new"})
        second = graph.search(project_path=".", limit=2, cursor=first.next_cursor)
        assert {*ids(first), *ids(second)} == made


def test_recall_prefers_our_own_and_global_memories_but_hides_none(target):
    def tests(id, project, importance, content="Run the tests with make"):
        return memory(id, "Running", content, project=project, importance=importance)

    theirs = [tests(f"blog {n}", "blog", 1) for n in range(80)]
    ours = [tests("ours", "shop", 0.1, "Run the tests with make, in a clean folder")]
    everyones = [tests("global", None, 0.2)]
    exact = [tests("exact", "blog", 0.1, "Run the flaky browser tests twice")]
    with lorepath.open(target, project="shop") as graph:
        load(graph, [*theirs, *ours, *everyones, *exact])
        for question in ("how do I run the tests?", None):
            rows = walk(graph.recall, question, limit=7)
            assert {row.project for row in rows[:2]} == {"shop", None}
            assert len(rows) == len(set(ids(rows))) == 83
            assert ids(graph.recall(question, offset=1, limit=5)) == ids(rows[1:6])
            assert ids(graph.recall(question, offset=70, limit=5)) == ids(rows[70:75])
        assert graph.recall("how do I run the flaky browser tests?").results[0].id == "exact"


@pytest.mark.parametrize("format", ["jsonl", "json"])
def test_an_export_carries_projects_and_importing_it_again_loses_none(graph, tmp_path, format):
    note(graph, "given", project_path=SHOP, status="done")
    note(graph, "by context", context={"project_path": "https://github.com/acme/blog"})
    exported = dump(graph, format)
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, exported)
        assert [copy.get(title).project for title in ("given", "by context")] == [SHOP, BLOG]
        assert format == "json" or dump(copy) == exported
    import_data(graph, exported)
    assert (graph.get("given").project, graph.get("given").status) == (SHOP, "done")
