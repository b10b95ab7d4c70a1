"""Memories that know when the code has moved on, in real repositories."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import lorepath
from lorepath.repository.anchors import tree
from lorepath.stores.meta import ANCHORS
from tests.contract.building import dump, ids, import_data, load, memory, note, pages
from tests.repositories import SHOP, git, repository
from tests.running import run, run_json, stdio

UTILS = "".join(f"def helper_{n}(): pass\n" for n in range(20))
NAMES = "class Timer: pass\ndef same_origin(a): pass\n"


class Code:
    def __init__(self, top):
        self.top = top

    def write(self, files, *, commit=True, message="Work"):
        for path, text in files.items():
            (self.top / path).parent.mkdir(parents=True, exist_ok=True)
            (self.top / path).unlink() if text is None else (self.top / path).write_text(text)
        if commit:
            git(self.top, "add", "--all")
            git(self.top, "commit", "--allow-empty", "-m", message)


@pytest.fixture
def code(tmp_path):
    code = Code(repository(tmp_path / "shop", f"https://{SHOP}"))
    code.write({"src/utils.py": UTILS + NAMES, "src/cli.go": '"--dry-run"', ".gitignore": "build"})
    return code


@pytest.fixture
def graph(target, code):
    with lorepath.open(target, project=code.top) as graph:
        yield graph


def stale(graph, memory):
    return graph.get(memory.id).stale


@pytest.mark.parametrize("commit", [True, False])
def test_a_name_that_has_left_its_file_is_marked_and_a_mere_change_is_not(graph, code, commit):
    both = note(graph, content="Use `Timer` and same_origin, not `Clock`.", files=["src/utils.py"])
    fine = note(graph, content="helper_1 in utils.py has a Timer. We removed `Clock`.")
    new = {"src/utils.py": f"{UTILS}# Timer went\nTimers = 1", "src/client.py": "same_origin = 1"}
    code.write(new, commit=commit)
    assert stale(graph, both) == [
        "`same_origin` has moved to src/client.py.",
        "`Timer` is no longer in src/utils.py.",
    ]
    assert stale(graph, fine) is None and "stale" not in graph.get(fine.id).to_dict()
    assert ids(graph.stale()) == [both.id] and "no longer" not in dump(graph)
    code.write({"src/utils.py": NAMES}, commit=False)
    assert stale(graph, both) is None


def test_a_name_in_a_docstring_is_no_code(graph, code):
    memory = note(graph, content="Use `Timer`.", files=["src/utils.py"])
    code.write({"src/utils.py": f'"""\nOnce there was a\nTimer here.\n"""\n{UTILS}'})
    assert stale(graph, memory) == ["`Timer` is no longer in src/utils.py."]


def test_what_a_sparse_checkout_leaves_out_is_not_gone(graph, code):
    memories = [note(graph, content="Use `Timer`.", files=one) for one in (["src/utils.py"], [])]
    moved = note(graph, content="Use same_origin.")
    code.write({"src/utils.py": "class Timer: pass", "lib/urls.py": "def same_origin(a): pass"})
    for folder in ("docs", "src"):
        git(code.top, "sparse-checkout", "set", "--cone", folder)
        assert not any(stale(graph, memory) for memory in (*memories, moved))


def test_with_no_file_a_name_is_gone_when_no_code_has_it(graph, code):
    code.write({"new.rs": "fn fetchAll()"}, commit=False)
    memory = note(graph, content="Pass --dry-run to fetchAll and `Timer`.")
    changes = {
        "new.rs": None,
        "src/utils.py": "",
        "lib/time.c": "Timer",
        "src/cli.go": "--dry-runs",
    }
    code.write(
        changes | {"CHANGELOG.md": "fetchAll", "NEWS": "--dry-run", "build/a.py": "fetchAll"}
    )
    assert stale(graph, memory) == [
        "`Timer` is no longer defined in the code.",
        "`--dry-run` is no longer in the code.",
        "`fetchAll` is no longer in the code.",
    ]


@pytest.mark.parametrize("how", ["commit", "twice", "stage", "plain"])
def test_a_renamed_file_is_followed(graph, code, how):
    quiet = note(graph, content="`Timer` is slow", files=[str(code.top / "src/utils.py")])
    by_files = note(graph, content="`Timer` is slow", files=["src/utils.py"])
    spelled = note(graph, content="See src/utils.py:12.")
    if how == "twice":
        code.write({"src/utils.py": None, "between.py": UTILS + NAMES})
    old = "between.py" if how == "twice" else "src/utils.py"
    code.write({old: None, "lib/tools.py": UTILS + NAMES}, commit=how in ("commit", "twice"))
    if how == "stage":
        git(code.top, "add", "--all")
    assert (stale(graph, quiet), stale(graph, by_files)) == (None, None)
    assert stale(graph, spelled) == ["src/utils.py has been renamed to lib/tools.py."]
    assert set(ids(graph.search(files=["lib/tools.py"]))) == {quiet.id, by_files.id}
    assert by_files.id in ids(graph.brief(files=["lib/tools.py"]).key_memories)
    code.write({"lib/tools.py": UTILS}, commit=how in ("commit", "twice"))
    assert stale(graph, by_files)


def test_duplicates_are_found_by_a_files_new_path(graph, code):
    copies = {note(graph, content="`Timer` is slow", files=["src/utils.py"]).id for _ in range(2)}
    code.write({"src/utils.py": None, "lib/tools.py": UTILS + NAMES})
    assert [set(ids(one.memories)) for one in graph.duplicates(files=["lib/tools.py"])] == [copies]


def test_the_briefing_and_recall_put_stale_memories_aside_but_hide_none(graph, code):
    about = {"content": "Time requests with `Timer`", "files": ["src/utils.py"]}
    fresh = note(graph, "Timing", "Time requests with helper_1", type="decision", importance=0.1)
    old = [note(graph, "Timing", type="decision", importance=0.9, **about).id for _ in range(7)]
    task = note(graph, "Speed up", type="task", **about)
    seen = []
    for page in pages(graph.recall, "time requests", limit=2):
        seen += ids(page)
        code.write({"src/utils.py": UTILS + NAMES * (len(seen) % 4 == 0)}, commit=False)
    assert sorted(seen) == sorted([fresh.id, task.id, *old])
    code.write({"src/utils.py": UTILS})
    briefing = graph.brief()
    assert (ids(briefing.key_memories), briefing.recent) == ([fresh.id], [])
    assert (len(briefing.needs_checking), briefing.left_out["needs_checking"]) == (5, 2)
    assert briefing.ready_tasks[0].stale and graph.order().results[0].stale
    assert [bool(hit.stale) for hit in graph.recall("time requests")] == [False] + [True] * 8


def test_only_an_edit_of_its_text_or_a_confirmation_clears_a_mark(graph, code, target):
    kept, other = (
        note(graph, content="Plain"),
        note(graph, content="`Timer`", files=["src/utils.py"]),
    )
    code.write({"src/utils.py": None})
    graph.update(other.id, importance=1)
    graph.merge(kept.id, [other.id])
    assert stale(graph, kept) == ["src/utils.py is gone."]
    graph.restore(other.id)
    assert stale(graph, other) and not stale(graph, kept)
    with lorepath.open(target, project=SHOP) as far_away:
        assert "not available locally" in far_away.confirm(other.id).note and not stale(
            far_away, other
        )
    assert stale(graph, other)
    assert graph.update(other.id, confirm=True).revision == 2 and not stale(graph, other)
    assert graph.changes().results[0].action == "confirmed"


def test_anchors_travel_to_a_shallow_clone(graph, code, tmp_path):
    memory = note(graph, content=f"`Timer` in {code.top / 'src' / 'utils.py'}")
    code.write({"src/utils.py": UTILS})
    git(tmp_path, "clone", "--depth", "1", code.top.as_uri(), "clone")
    git(tmp_path / "clone", "remote", "set-url", "origin", f"https://{SHOP}")
    with lorepath.open(tmp_path / "other.db", project=tmp_path / "clone") as other:
        import_data(other, dump(graph))
        assert stale(other, memory) == ["`Timer` is no longer in src/utils.py."]


def test_without_anchors_only_a_file_that_git_once_had_is_missed(graph, code):
    files = {"gone": "src/cli.go", "never": "src/never.py", "there": "src/utils.py"}
    load(graph, [memory(id, project=SHOP, context={"files_involved": [files[id]]}) for id in files])
    code.write({"src/cli.go": None})
    assert [(hit.id, hit.stale) for hit in graph.stale()] == [("gone", ["src/cli.go is gone."])]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_nothing_outside_or_ignored_is_an_anchor(graph, code, tmp_path):
    (tmp_path / "outside.py").write_text("top_secret")
    (code.top / "up").symlink_to(tmp_path)
    (code.top / "link.py").symlink_to(tmp_path / "outside.py")
    code.write({"build/a.py": "top_secret", "-n": "dash_name"})
    paths = [
        "../outside.py",
        "up/outside.py",
        "link.py",
        "build/a.py",
        str(tmp_path / "outside.py"),
    ]
    memories = [note(graph, content="top_secret", files=[path]) for path in [*paths, ":(glob)*"]]
    dash = note(graph, content="dash_name", files=["-n"])
    (tmp_path / "outside.py").unlink()
    code.write({"build/a.py": None, "-n": None})
    assert ids(graph.stale()) == [dash.id] and not any(stale(graph, one) for one in memories)


def test_without_git_all_works_as_before(graph, code, monkeypatch):
    memory = note(graph, files=["src/cli.go"])
    code.write({"src/cli.go": None})
    monkeypatch.setenv("PATH", "")
    assert note(graph, files=["src/utils.py"]).note is None
    assert (stale(graph, memory), graph.brief().note) == (None, None)


def test_the_fronts_say_it(code, tmp_path):
    where = {"cwd": code.top, "LOREPATH_DB": str(tmp_path / "store.db"), "LOREPATH_PROJECT": ""}
    with stdio(**where) as agent:
        first, second = (agent.store(title, "Use `Timer`", type="decision") for title in "ab")
        code.write({"src/utils.py": UTILS})
        for text in (
            agent.text("get_briefing"),
            agent.text("recall_memories", query="timer"),
            run("stale", **where).stdout,
            agent.text("get_memory", memory_id=first),
        ):
            assert "May be out of date: `Timer` is no longer in the code." in text
        assert "from today" in agent.text("get_briefing")
        agent.data("update_memory", memory_id=first, confirm=True)
    run("confirm", second, **where)
    assert run_json("stale", **where)["total_count"] == 0


@pytest.mark.parametrize("options", [["--object-format=sha256"], []])
def test_a_plain_move_is_a_rename_with_any_hash_and_line_ends(target, tmp_path, options):
    git(tmp_path, "init", *options, "other")
    code = Code(tmp_path / "other")
    git(code.top, "config", "core.autocrlf", "true")
    (code.top / "pool.py").write_bytes(b"def make_pool():\r\n    return 40\r\n")
    code.write({})
    with lorepath.open(target, project=code.top) as graph:
        memory = note(graph, content="See make_pool in pool.py.")
        (code.top / "pool.py").rename(code.top / "links.py")
        assert stale(graph, memory) == ["pool.py has been renamed to links.py."]


def test_a_name_has_not_moved_to_a_file_that_always_had_it(graph, code):
    code.write({"tox.ini": "[tox]", "Makefile": "tox", "src/use.py": "same_origin(1)"})
    memory = note(graph, content="Run `tox` on same_origin.", files=["tox.ini", "src/utils.py"])
    code.write({"tox.ini": "", ".gitignore": ".tox", "src/utils.py": ""})
    assert stale(graph, memory) == [
        "`same_origin` is no longer in src/utils.py.",
        "`tox` is no longer in tox.ini.",
    ]


@pytest.mark.parametrize(
    "path", ["app/(shop)/[id]/page.tsx", "pages/[...slug].tsx", "docs/User Guide.md", "My notes.md"]
)
@pytest.mark.parametrize("sentence", ["It is all in {}.", "([see]({}))", "`{}`"])
def test_a_path_may_have_brackets_and_spaces(graph, code, path, sentence):
    code.write({path: "text", "app/i/page.tsx": "", "Guide.md": ""})
    memory = note(graph, content=sentence.format(path))
    code.write({"Guide.md": None, "app/i/page.tsx": None})
    assert stale(graph, memory) is None
    code.write({path: None})
    assert stale(graph, memory) == [f"{path} is gone."]


@pytest.mark.parametrize(
    "anchors",
    [
        {"files": ["../x.py", "/x.py", "a/" * 1200 + "x.py"]},
        {"commit": "--output=x.py", "loose_names": {"x": ["../x.py"], "x\n": [], "": []}},
        {"loose_names": {"x": []}, "definitions": [{"name": "x", "path": "../x.py"}]},
    ],
)
def test_a_bad_anchor_hides_no_other_mark(graph, code, anchors):
    good = note(graph, files=["src/utils.py"])
    note(graph, content="a/" * 1200 + "b.py", files=["a/" * 1200 + "c.py"])
    load(graph, [memory("bad", content="x.py x\n", project=SHOP, extra={"code_anchors": anchors})])
    code.write({"src/utils.py": None})
    page = graph.stale()
    assert good.id in ids(page) and page.note is None and not (code.top / "x.py").exists()


def test_git_commands_that_run_side_by_side_are_charged_once(tmp_path, monkeypatch):
    clock, both_started = [0], threading.Barrier(2, timeout=10)

    def run_git(command, *, input, seconds):
        if command == "grep":
            both_started.wait()
            clock[0] = 4
        return str(seconds).encode()

    monkeypatch.setattr(tree, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    working_tree = tree.Tree(SimpleNamespace(top=tmp_path, run=run_git), 10)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(working_tree.git, ["grep", "grep"]))
    assert working_tree.git("log") == b"6"


def test_a_purge_erases_the_anchors_that_an_edit_had_replaced(graph):
    id = note(graph, content="Use `Timer`.", files=["src/utils.py"]).id
    graph.update(id, project_path="elsewhere")
    store = graph._handle.original
    with store.snapshot():
        assert "Timer" in str(ANCHORS.read(store))
    graph.purge(id)
    with store.snapshot():
        assert ANCHORS.read(store) == {}


@pytest.mark.parametrize(("name", "is_stale"), [("`Timer`", True), ("a clock", False)])
def test_a_memorygraph_export_clears_only_the_marks_of_text_that_it_drops(
    graph, code, name, is_stale
):
    stored = note(graph, content="Use `Timer`.", files=["src/utils.py"])
    code.write({"src/utils.py": UTILS})
    import_data(graph, dump(graph, "json").replace("`Timer`", name))
    assert bool(stale(graph, stored)) == is_stale
