"""Marks for a definition that has changed or gone, and for an issue that a commit names."""

import json
import subprocess
from contextlib import ExitStack

import pytest

import lorepath
from tests.contract.building import dump, ids, import_data, load, memory, note
from tests.contract.sync.team import Team
from tests.contract.test_anchors import Code, code, graph, stale  # noqa: F401
from tests.repositories import SHOP, git

# ruff: noqa: F811

CORE = """
class Option:
    def resolve(self):
        return {option}

class Argument:
    def resolve(self):
        return {argument}

def parse_flag(text):
    return {flag}
"""
CHANGED = "`{}` has changed since this was written: {}."


def core(option=1, argument=1, flag=1):
    return {"src/core.py": CORE.format(option=option, argument=argument, flag=flag)}


def cause(code, subject):
    hash = subprocess.check_output(["git", "-C", code.top, "rev-parse", "HEAD"], text=True)
    return f"'{subject}' ({hash[:7]})"


@pytest.fixture(autouse=True)
def _with_core(code):
    code.write(core())


@pytest.mark.parametrize("files", [["src/core.py"], []])
def test_a_change_is_marked_with_the_commit_that_made_it(graph, code, files):
    texts = ["Option.resolve is lax.", "`Argument.resolve`, `Option`, `other.Thing.resolve`."]
    about, other = (note(graph, content=text, files=files) for text in texts)
    code.write(core(option=2), commit=False)
    assert stale(graph, about) == [CHANGED.format("resolve", "uncommitted")]
    code.write({}, message="Parse booleans\n\nAt length.")
    expected = [CHANGED.format("resolve", cause(code, "Parse booleans"))]
    code.write(core(option="(2)  # Reformatted.", flag=2))
    assert stale(graph, about) == graph.search("lax").results[0].stale == expected
    assert [hit.stale for hit in graph.brief().recent] == [None, expected]
    assert stale(graph, other) is None
    code.write(core())
    assert stale(graph, about) is None


def test_a_fix_that_is_stored_and_then_committed_is_not_marked(graph, code):
    code.write(core(flag=2), commit=False)
    fix = note(graph, content="parse_flag is fixed.")
    code.write({})
    assert stale(graph, fix) is None


def test_a_definition_is_gone_though_its_name_is_used_but_not_if_it_moved(graph, code):
    loose, bound = (note(graph, content="parse_flag", files=one) for one in ([], ["src/core.py"]))
    code.write({"src/core.py": "from flags import parse_flag\nparse_flag(1)\n"})
    assert stale(graph, loose) == ["`parse_flag` is no longer defined in the code."]
    assert stale(graph, bound) == ["`parse_flag` is no longer defined in src/core.py."]
    code.write({"src/flags.py": "def parse_flag(text):\n    return 1\n"})
    assert stale(graph, loose) is None
    assert stale(graph, bound) == ["`parse_flag` has moved to src/flags.py."]
    code.write({"src/flags.py": "def parse_flag(text):\n    return 2\n"}, message="Two")
    assert stale(graph, loose) == [CHANGED.format("parse_flag", cause(code, "Two"))]


def test_a_file_that_is_half_edited_loses_no_definition(graph, code):
    about = note(graph, content="parse_flag")
    code.write({"src/core.py": "x = [(\n" + CORE.replace("(text):", "(text")}, commit=False)
    assert "no longer" not in str(stale(graph, about))


def test_what_is_gone_ranks_above_what_has_changed(graph, code):
    gone = note(graph, "Flags", "Flags need same_origin.", type="decision", importance=0.1)
    changed = [note(graph, "Flags", "Flags need parse_flag.", type="decision") for _ in range(6)]
    both = note(graph, content="parse_flag and same_origin")
    code.write(core(flag=2) | {"src/utils.py": ""})
    assert ["changed" in reason for reason in stale(graph, both)] == [False, True]
    first = graph.stale(limit=3)
    assert ids(first) == [both.id, gone.id, changed[-1].id]
    assert len(graph.stale(cursor=first.next_cursor).results) == 5
    assert graph.brief().needs_checking[0].id == gone.id


def test_a_mark_survives_merge_undo_and_export_until_it_is_confirmed(graph, code, tmp_path):
    old = note(graph, "Old", "parse_flag is lax.")
    code.write(core(flag=2))
    new = note(graph, "New", "parse_flag is strict.")
    graph.merge(new.id, [old.id])
    marks = stale(graph, new)
    with lorepath.open(tmp_path / "copy.db", project=code.top) as copy:
        import_data(copy, dump(graph))
        assert marks and stale(copy, new) == marks
    since = graph.confirm(new.id).updated_at
    assert stale(graph, new) is None
    graph.undo(author=graph.get(new.id).author, since=since)
    assert stale(graph, new) == marks


def test_anchors_without_fingerprints_are_compared_with_their_commit(graph, code, tmp_path):
    texts = ["`Option.resolve`", "`Argument.resolve`", "parse_flag"]
    memories = [note(graph, content=text) for text in texts]
    rows = list(map(json.loads, dump(graph).splitlines()))
    for row in rows:
        row.get("extra", {}).get("code_anchors", {}).pop("definitions", None)
    classes = core(option=2)["src/core.py"].partition("def parse")[0]
    code.write({"src/core.py": f"{classes}parse_flag()"})
    with lorepath.open(tmp_path / "old.db", project=code.top) as old:
        import_data(old, "".join(f"{json.dumps(row)}\n" for row in rows))
        changed, same, gone = (stale(old, one) for one in memories)
    assert "has changed" in changed[0] and same is None and "no longer defined" in gone[0]


@pytest.mark.parametrize("issue", ["#2447", "PAY-17"])
def test_open_work_is_marked_when_a_later_commit_names_its_issue(graph, code, issue):
    code.write({}, message=f"Reproduce {issue}")
    types = ("problem", "task", "decision")
    problem, task, decision = (
        note(graph, content=f"See {issue}, UTF-8.", type=one) for one in types
    )
    code.write({}, message=f"Fix {issue}0, other/repo#2447 and UTF-8")
    assert stale(graph, problem) is None
    load(graph, [memory("imported", content=issue, type="task", project=SHOP)])
    code.write({}, message=f"Parse flags\n\nCloses {issue}.")
    later = note(graph, content=f"{issue} is back.", type="problem")
    short = cause(code, "")[-8:-1]
    git(code.top, "commit", "--allow-empty", "-m", "More")
    graph.update(task.id, status="done")
    assert stale(graph, problem) == [f"Commit {short} mentions {issue}: 'Parse flags'."]
    assert (
        set(ids(graph.stale())) == {problem.id, "imported"} < set(ids(graph.search(status="open")))
    )
    assert not any(stale(graph, one) for one in (task, decision, later))
    graph.confirm(problem.id)
    assert stale(graph, problem) is None


def test_a_namesake_elsewhere_hides_nothing_and_a_rename_is_not_the_cause(graph, code):
    code.write({"src/other.py": "def parse_flag():\n    return 'other'\n"})
    about = note(graph, content="parse_flag", files=["src/core.py"])
    code.write(core(flag=2), message="Real")
    expected = [CHANGED.format("parse_flag", cause(code, "Real"))]
    (code.top / "src/core.py").rename(code.top / "src/moved.py")
    assert stale(graph, about) == expected
    code.write({})
    assert stale(graph, about) == expected
    code.write({"src/moved.py": core()["src/core.py"].partition("def parse")[0]})
    assert "`parse_flag` is no longer in src/moved.py." in stale(graph, about)


def test_a_reverted_text_gets_its_mark_back(graph, code):
    about = note(graph, content="parse_flag gives 1.")
    code.write(core(flag=2))
    graph.update(about.id, content="parse_flag gives 2.")
    assert stale(graph, about) is None
    graph.revert(about.id, 1)
    assert "has changed" in stale(graph, about)[0]


def test_an_amended_commit_is_not_a_later_one(graph, code):
    code.write({"a.txt": "a"}, message="Add a failing test for #12")
    problem = note(graph, content="See #12.", type="problem")
    code.write({"a.txt": "b"}, commit=False)
    git(code.top, "commit", "--all", "--amend", "--no-edit")
    assert stale(graph, problem) is None


def test_a_sync_sends_a_fingerprint_only_of_what_is_committed(tmp_path):
    with ExitStack() as stack:
        team = Team(tmp_path, stack, tmp_path / "ada.db")
        ada, bob, code = team.member("ada"), team.member("bob"), Code(tmp_path / "ada")
        code.write({"a.py": "DB_PIN = ''\n", "b.py": "def fix_it():\n    return 1\n"})
        code.write({"a.py": "DB_PIN = '4821'\n", "b.py": "def fix_it(): return 2\n"}, commit=False)
        note(ada, content="DB_PIN and fix_it")
        git(code.top, "commit", "-m", "Fix", "b.py")
        ada.sync(), bob.sync()
        rows = [json.loads(row).get("extra", {}) for row in dump(bob).splitlines()]
        (anchors,) = (row["code_anchors"] for row in rows if "code_anchors" in row)
        assert [(one["name"], one["checksum"]) for one in anchors["definitions"]] == [
            ("fix_it", "")
        ]
        assert ada.sync().sent == bob.sync().sent == 0
