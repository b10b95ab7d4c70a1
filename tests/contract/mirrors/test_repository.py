"""`init` mirrors a repository's committed decision records and docs into its project."""

import subprocess
import time
from datetime import date

import pytest

import lorepath
from lorepath import ValidationError
from lorepath.server.service import Service
from lorepath.stores import target as targets
from tests.contract.building import dump, import_data, lines, link
from tests.releases import Release
from tests.repositories import SHOP, git, repository

OLD, NEW = "docs/adr/0001-files.md", "docs/adr/0002-redis.md"


def record(title, status="Accepted", decision="We will do so."):
    return f"# {title}\n\nDate: 2021-03-04\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"


def commit(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink() if text is None else (folder / path).write_bytes(text.encode())
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Documents")


def titles(hits):
    return sorted(hit.title for hit in hits)


def named(graph, title):
    (hit,) = [hit for hit in graph.search(limit=1000) if hit.title == title]
    return hit


@pytest.fixture
def shop(tmp_path):
    folder = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    files = {
        OLD: record("Files", "Superseded by [Redis](0002-redis.md)"),
        NEW: record("Redis", decision="Keep sessions in **Redis**."),
        "docs/adr/0003-kafka.md": record("Kafka", "Proposed"),
        "docs/adr/template.md": record("Title"),
        "README.md": "# Shop ![CI](ci.svg)\nSee [the guide](docs/guide.md), [this](LICENSE.md).",
        "docs/guide.md": "# Guide\nSessions are in [Redis](adr/0002-redis.md).",
        "memory-bank/progress.md": "Half done.",
        "tests/sample/adr/0001-sample.md": record("Sample"),
        "docs/CLAUDE.md": "Be brief.",
        "src/notes.md": "Not documentation.",
    }
    commit(folder, files)
    return folder


@pytest.fixture
def graph(target, shop):
    with lorepath.open(target, project=shop) as opened:
        yield opened


def test_records_become_decisions_and_the_rest_notes(graph):
    report = graph.init()
    assert (report.decisions, report.accepted, report.superseded, report.notes) == (3, 1, 1, 3)
    notes = graph.search(memory_types=["note"], project_path=SHOP)
    assert titles(notes) == ["Guide", "Shop", "progress"]
    (key,) = graph.brief().key_memories
    assert (key.title, key.summary) == ("Redis", "Keep sessions in Redis.")
    assert key.created_at.date() == date(2021, 3, 4)
    assert not any(graph.brief().left_out.values())
    assert named(graph, "Files").superseded_by.id == key.id
    assert named(graph, "Kafka").summary.startswith("Proposed.")
    assert titles(graph.related("Shop", max_depth=2)) == ["Guide", "Redis"]
    again = graph.init().imported
    assert (again.memories_added, again.memories_updated, again.relationships_added) == (0, 0, 0)
    assert graph.doctor().ok


@pytest.mark.parametrize(
    ("text", "is_key", "replaces"),
    [
        ("---\nstatus: accepted\n---\n# X\n## Decision Outcome\nYes", True, False),
        ("---\nstatus: on hold\n---\n# X\n## Decision Outcome\nYes", False, False),
        ("# X\n## Decision Outcome\nYes", True, False),
        ("X\r\n=\r\n\r\n**Status:** Accepted 2020-01-02\r\n", True, False),
        ("# X\n| Status | Rejected |\n|--|--|\n## Decision\nNo", False, False),
        ("# X\n* Status: accepted\n* Supersedes: ADR-0002", True, True),
        ("---\nstatus: accepted\nsupersedes: 2\n---\n# X", True, True),
        (record("X", "Accepted\n\nSupercedes [2. Redis](0002-redis.md)"), True, True),
        (record("X", "Accepted\n\nIn part supersedes [2](0002-redis.md)"), True, False),
        (record("X", "Proposed\n\nSupersedes [2](0002-redis.md)"), False, False),
        (record("X", "Accepted\n\nSuperseded by [a page](https://example.com)"), False, False),
        (record("X", "Accepted\n\nSupersedes"), True, False),
    ],
)
def test_the_usual_styles_are_read(graph, shop, text, is_key, replaces):
    commit(shop, {"docs/adr/0004-x.md": text})
    graph.init()
    assert named(graph, "X").type == "decision"
    assert ("X" in titles(graph.brief().key_memories)) == is_key
    assert bool(named(graph, "Redis").superseded_by) == replaces


WHOLE = [
    "- Supersedes: [ADR-{n}]({n}-x.md)",
    "This decision fully supersedes **ADR-{n}** (2024-01-02). Builds on ADR-1.",
    "- Supersedes ADR-{n}: Only Topic {n}\n- Refines the rest of ADR-1",
    "Supersedes:\n\n- [{n}. Only Topic {n}](./{n}-x.md)",
    "## Supersedes\n\nADR\u00a0{n}",
    "Replaces [[{n}-x]] and ADR-999",
    "Supersedes ADR\u2011{n}. See the Context section for why.",
    "Supersedes [Only Topic {n}][old]\n\n[old]: {n}-x.md",
]
QUALIFIED = [
    "- Supersedes the broker choice in ADR-{n}",
    "- Supersedes: ADR-{n} decision #3",
    "- Supersedes [ADR-{n}]({n}-x.md)\n  (the region)",
    "- Supersedes [ADR-{n}, section 2]({n}-x.md)",
    "- Supersedes [ADR-{n}]({n}-x.md#retries)",
    "Supersedes ADR-{n}. Its layout still stands.",
    "The retry rule supersedes ADR-{n}",
    "- ADR-1 was\n  superseded by ADR-{n}",
    "Supersedes [the broker choice]({n}-x.md)",
    "Supersedes [ADR-{n} (backups)]({n}-x.md)",
    "Supersedes:\n- ADR-{n}\n  - the backup policy",
    "Supersedes ADR-{n}:\n\n- the backup policy",
    "Supersedes ADR-{n}. This applies to one region.",
    "| Supersedes | ADR-{n} | backup policy |",
    "- [ADR-1](1-a.md)\n  - Superseded by ADR-{n}",
    "- ADR-1: queues. Superseded by ADR-{n}.",
]
ELSEWHERE = [
    "- Supersedes platform ADR-{n}",
    "- Supersedes ADR-{n} in the platform repository",
    "- Supersedes [ADR-{n}](https://example.com/platform/{n}-x.md)",
    "- Supersedes: none, but see issue #{n}",
    "~~Supersedes ADR-{n}~~",
    "```\nSupersedes ADR-{n}\n```",
]


def test_only_an_unqualified_statement_replaces_a_record(graph, shop):
    lines = dict(enumerate(WHOLE + QUALIFIED + ELSEWHERE, 100))
    files = {f"adr/{n}-x.md": record(f"ADR-{n}: Only Topic {n}") for n in lines}
    for n, line in lines.items():
        files[f"adr/{n + 100}-y.md"] = f"{record(f'New {n}')}\n## Related\n\n{line.format(n=n)}\n"
    commit(shop, files)
    assert graph.init().superseded == 1 + len(WHOLE)
    for n, line in lines.items():
        types = {one.type for one in graph.get(f"ADR-{n}: Only Topic {n}").relationships}
        expected = "REPLACES" if line in WHOLE else "reference" if line in QUALIFIED else None
        assert min(types, default=None) == expected, line


def test_a_status_is_accepted_superseded_or_unknown(graph, shop):
    def badge(word):
        return f"![Badge](https://badges.example.org/adr-{word}-green)"

    # Each status, with whether the record stands, and its summary.
    statuses = {
        badge("approved"): (True, "Do."),
        badge("not_accepted"): (False, "Not accepted. Do."),
        badge("aceptado"): (False, "Do."),
        "Abgelehnt": (False, "Abgelehnt. Do."),
        "Partly superseded by ADR-2": (True, "Partly superseded by ADR-2. Do."),
        "Accepted\n\nSuperseded by ADR-2 for sessions": (True, "Do."),
        "Superseded by ADR-2; see section 3": (False, "Superseded by ADR-2; see section 3. Do."),
        "Superseded by platform ADR-2": (False, "Superseded by platform ADR-2. Do."),
    }
    files = {f"docs/adr/1{n}.md": record(f"S{n}", one, "Do.") for n, one in enumerate(statuses)}
    files["docs/adr/20.md"] = "### Usar\n\n- Estado: reemplazado\n\n## Decision\n\nTodo."
    files["docs/adr/21-short.md"] = "## Context\n\nPositions are never stored."
    commit(shop, files)
    report = graph.init()
    keys = titles(graph.brief().key_memories)
    found = [(f"S{n}" in keys, named(graph, f"S{n}").summary) for n in range(len(statuses))]
    assert found == list(statuses.values())
    assert [bool(named(graph, name).superseded_by) for name in ("S6", "S7")] == [True, False]
    assert named(graph, "Usar").summary == "reemplazado. Todo." and "Usar" not in keys
    assert graph.get("21-short").summary is None
    unknown = [count for why, count in report.imported.left_out.items() if "statuses" in why]
    assert (report.superseded, unknown) == (3, [4])


HEADS = {
    "accepted": [
        "| Status | Date |\n|-|-|\n| Accepted | 2020-01-01 |",
        "| Status | Accepted |\n|-|-|\n| Superseded by | - |",
        "## Status\n- 2020-02-01: Accepted\n- 2020-01-01: Proposed",
        "## Status\n- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded",
        "## Status\n:white_check_mark: Accepted\n\nRejected options are below.",
        "Status: 2020-02-01 Accepted\n\nSuperseded by: [ADR-XXXX](link)",
        "Status: Accepted\n\nSuperseded by: ADR-___\n\nSuperseded by: ADR-0000",
        "Status: Superseded by ADR-9 — backups only",
    ],
    "superseded": [
        "| Date | Status |\n|-|-|\n| 2020-01-01 | Accepted |\n| 2021-01-01 | Superseded |",
        "Status: Superseded by ADR-9: Use only replicas",
        "Status: Superseded by ADR-9 — only kept as history",
        "Status: Accepted 2020-01-01, superseded 2021-02-03",
        "## Status\nAccepted\n\nSuperseded",
        "> **Warning**\n> This ADR has been superseded by ADR-9.\n## Status\nAccepted",
    ],
    "other": [
        "| Date | Status |\n|-|-|\n| 2020-01-01 | Rejected |",
        "## Metadata\n- Status: Rejected",
        "## Current status\nRejected",
        "**Decision status:** Rejected",
        "Date: 2020-01-01 | Status: Rejected",
        "Status - Rejected",
        "======  ========\nStatus  Rejected\n======  ========",
        '+++\nstatus = "rejected"\n+++',
        "## Status\nAccepted\n\nDeprecated on 2022-01-01",
    ],
    "unknown": [
        "Status: proposed | accepted | superseded by ADR-9",
        "## Status\nRejected\n\nAccepted",
        "## Status\n~~Accepted~~",
        "## Context\nWhy.\n## Review\nStatus: Rejected",
    ],
}


@pytest.mark.parametrize("kind", HEADS)
def test_the_present_status_is_found_or_else_unknown(graph, shop, kind):
    heads = HEADS[kind]
    files = {f"adr/{n}.md": f"# R\n{one}\n\n## Decision\nDo." for n, one in enumerate(heads, 20)}
    commit(shop, files)
    report = graph.init()
    unknown = sum(count for why, count in report.imported.left_out.items() if "statuses" in why)
    found = {"accepted": report.accepted - 1, "superseded": report.superseded - 1}
    found |= {"unknown": unknown, "other": len(heads) - unknown - sum(found.values())}
    assert found == dict.fromkeys(HEADS, 0) | {kind: len(heads)}


def test_records_are_found_in_their_own_folders_and_in_an_archive(graph, shop):
    names = "ADR-1, [ADR-2](../2-b/), ADR-3, ADR-99 and [Oracle](2020-05-05-oracle.md)"
    files = {
        "adr/1-a/README.md": record("A"),
        "adr/2-b/index.md": record("B"),
        "adr/archive/3-c.md": record("C"),
        "adr/4-d/README.md": record("D", f"Accepted\n\nSupersedes {names}"),
        "adr/2020-01-01-e.md": record("E"),
        "adr/5-f.md": record("F", "Accepted\n\nSupersedes [E](2020-05-05-oracle.md)"),
        "adr/README.md": "# Index\n| ADR | Status |\n|-|-|\n| 1 | Accepted |\n## Decisions\nAll.",
    }
    commit(shop, files)
    left_out = graph.init().imported.left_out
    assert titles(graph.brief().key_memories) == ["D", "E", "F", "Redis"]
    assert [named(graph, old).superseded_by.name for old in "ABC"] == ["D"] * 3
    assert named(graph, "Index").type == "note"
    assert [count for why, count in left_out.items() if "not found" in why] == [3]


def test_other_markup_is_mirrored_as_text_and_other_files_are_counted(graph, shop):
    rst = ".. _log:\n\n===\nLog\n===\n\nStatus\n******\n\nSuperseded by :doc:`2-b`\n\n#a [[guide]]"
    adoc = "// A\n= Feed\n:status: accepted\n\nSupersedes xref:3-c.adoc[ADR 3]\n\n== Decision\nGo."
    files = {"adr/1-a.rst": rst, "adr/2-b.rst": "Notes\r\n=====\r\n\r\n:Status: Accepted\r\n"}
    files |= {"adr/3-c.adoc": "= Mail\n\n== Status\n\nAccepted", "adr/4-d.adoc": adoc}
    commit(shop, files | {"docs/index.rst": "Manual\n~~~~~~\n", "docs/a.txt": "", "src/a.py": ""})
    assert graph.init().imported.left_out == {
        ".txt files, which are not read": 1,
        "documents outside docs/, memory-bank/ and the folders of decision records": 2,
        "instruction files, which agents load themselves": 1,
        "templates of records": 1,
    }
    assert titles(graph.brief().key_memories) == ["Feed", "Notes", "Redis"]
    assert [named(graph, old).superseded_by.name for old in ("Log", "Mail")] == ["Notes", "Feed"]
    assert (graph.get("Log").content, graph.get("Log").tags) == (rst, [])
    assert (named(graph, "Manual").type, named(graph, "Feed").summary) == ("note", "Go.")


def test_a_file_that_git_lacked_is_read_by_the_next_refresh(graph, shop, tmp_path):
    commit(shop, {"docs/late.md": "Late"})
    id = subprocess.check_output(["git", "rev-parse", "HEAD:docs/late.md"], cwd=shop, text=True)
    blob = shop / ".git/objects" / id[:2] / id[2:].strip()
    blob.rename(tmp_path / "blob")
    assert graph.init().imported.left_out["files or folders that could not be read"] == 1
    (tmp_path / "blob").rename(blob)
    assert graph.refresh().imported.memories_added == 1
    assert graph.refresh() is None


def test_what_the_last_release_mirrored_is_read_again(shop, tmp_path):
    commit(shop, {"docs/adr/0004-x.md": record("X", "Accepted\n\nSupersedes the TTL in ADR-2")})
    program = """import lorepath, sys
with lorepath.open(sys.argv[1], project=sys.argv[2]) as graph:
    print(graph.init().superseded)"""
    assert Release(3, tmp_path / "old").run(program, tmp_path / "old.db", shop) == "2\n"
    with lorepath.open(tmp_path / "old.db", project=shop) as graph:
        assert graph.refresh().imported.memories_added == 0
        assert titles(graph.brief().key_memories) == ["Redis", "X"]


def test_a_succession_ends_when_the_older_record_takes_it_back(graph, shop):
    graph.init()
    commit(shop, {OLD: record("Files")})
    assert graph.refresh().imported.relationships_ended == 2
    assert titles(graph.brief().key_memories) == ["Files", "Redis"]


def test_a_record_is_read_only(graph):
    graph.init()
    id = named(graph, "Redis").id
    for change in (lambda: graph.update(id, title="Mine"), lambda: graph.delete(id)):
        with pytest.raises(ValidationError, match="mirrored from the repository"):
            change()
    graph.delete_many(memory_types=["decision"], dry_run=False)
    assert graph.search(memory_types=["decision"]).total_count == 3


def test_a_removed_record_that_is_linked_to_stays_and_can_be_adopted(graph, shop):
    graph.init()
    id = named(graph, "Redis").id
    graph.store(type="general", title="Mine", content="Mine", links=[("RELATED_TO", id)])
    commit(shop, {NEW: None})
    graph.refresh()
    assert not graph.brief().key_memories
    graph.update(id, title="Adopted")
    assert titles(graph.brief().key_memories) == ["Adopted"]


def test_a_moved_record_keeps_its_id(graph, shop):
    graph.init()
    id = named(graph, "Redis").id
    git(shop, "mv", "docs/adr", "decisions")
    commit(shop, {})
    graph.refresh()
    assert graph.get(id).context["source_path"] == "decisions/0002-redis.md"


def test_records_get_only_the_room_that_stored_memories_leave(graph, shop):
    for number in range(8):
        graph.store(type="command", title=f"Run {number}", content="make " * 30, importance=0.1)
    before = graph.brief(max_characters=3000)
    commit(shop, {f"adr/{n}-x.md": f"# R{n}\n## Decision\nDo {n}." for n in range(60)})
    graph.init()
    after = graph.brief(max_characters=3000)
    assert after.key_memories[: len(before.key_memories)] == before.key_memories
    assert after.recent == before.recent
    assert len(after.key_memories + after.recent) + after.left_out["key_memories"] == 8 + 61


def test_only_the_default_branch_counts_in_any_checkout(graph, target, shop, tmp_path):
    graph.init()
    git(shop, "worktree", "add", tmp_path / "other")
    commit(tmp_path / "other", {"docs/draft.md": "A draft", NEW: None})
    (shop / "docs/unsaved.md").write_text("Not committed")
    with lorepath.open(target, project=tmp_path / "other") as other:
        assert other.refresh() is None
        other.init()
    assert graph.search().total_count == 6


def test_a_clone_that_is_behind_does_not_take_the_mirror_back(graph, target, shop, tmp_path):
    git(tmp_path, "clone", shop, "second")
    time.sleep(1.1)
    commit(shop, {"docs/later.md": "Later"})
    graph.init()
    with lorepath.open(target, project=tmp_path / "second") as second:
        assert second.refresh() is None


def test_an_empty_briefing_suggests_init_only_where_it_helps(graph, tmp_path):
    assert graph.refresh() is None
    assert "lorepath init" in graph.brief().note
    assert graph.brief(project_path=repository(tmp_path / "bare")).note is None


def test_a_mirror_follows_its_project_to_a_new_name(graph, target, shop):
    graph.init()
    ids = {hit.id for hit in graph.search()}
    git(shop, "remote", "set-url", "origin", "git@github.com:acme/store.git")
    graph.rename_project(SHOP, shop)
    with lorepath.open(target, project=shop) as renamed:
        assert renamed.refresh().imported.memories_added == 0
        assert {hit.id for hit in renamed.search(project_path=".")} == ids


def test_joining_two_mirrors_of_one_repository_leaves_one(graph, target, shop):
    graph.init()
    git(shop, "remote", "set-url", "origin", "git@github.com:acme/store.git")
    with lorepath.open(target, project=shop) as renamed:
        renamed.init()
        renamed.rename_project(SHOP, ".")
        renamed.refresh()
        assert renamed.search().total_count == 6
        assert named(renamed, "Files").superseded_by
        assert titles(renamed.related("Shop", max_depth=2)) == ["Guide", "Redis"]


def test_a_first_remote_doubles_nothing(graph, shop):
    git(shop, "remote", "remove", "origin")
    graph.init(project_path=shop)
    git(shop, "remote", "add", "origin", "git@github.com:acme/shop.git")
    assert graph.init(project_path=shop).imported.memories_added == 0
    assert {hit.project for hit in graph.search()} == {SHOP}


def test_a_mirror_survives_an_export(graph, shop, tmp_path):
    graph.init()
    graph.export(tmp_path / "all.jsonl")
    with lorepath.open(tmp_path / "copy.db", project=shop) as copy:
        copy.import_file(tmp_path / "all.jsonl")
        assert titles(copy.brief().key_memories) == ["Redis"]
        commit(shop, {OLD: record("Files")})
        changes = copy.refresh().imported
        assert (changes.memories_added, changes.memories_updated) == (0, 1)
        assert not named(copy, "Files").superseded_by


def test_a_record_with_a_secret_is_screened(target, shop, monkeypatch):
    monkeypatch.setenv("LOREPATH_SECRETS", "refuse")
    commit(shop, {NEW: record("Redis", decision="Use ghp_" + "a1B2c3D4e" * 4)})
    with lorepath.open(target, project=shop) as graph:
        left_out = graph.init().imported.left_out
        assert [count for reason, count in left_out.items() if "secret" in reason] == [1]
        assert "Redis" not in titles(graph.search())
    monkeypatch.delenv("LOREPATH_SECRETS")
    with lorepath.open(target, project=shop) as graph:
        assert graph.refresh().imported.memories_added == 1


def test_a_cut_spares_the_repositorys_link_for_the_users_own(graph):
    graph.init()
    (theirs,) = [one for one in graph.history("Files") if one.type == "REPLACES"]
    own = link(theirs.to_memory_id, "REPLACES", theirs.from_memory_id, id="own", strength=1)
    end = {"kind": "end", "memories": 0, "relationships": 1}
    import_data(graph, lines([{"kind": "lorepath", "format": 1}, own, end]))
    (cycle,) = graph.detect_cycles(cuts=True)
    assert [cut.id for cut in cycle.cuts] == ["own"]


def test_a_server_refreshes_the_mirror_as_it_starts(graph, target, shop):
    graph.init()
    commit(shop, {"docs/later.md": "Later"})
    service = Service(targets.choose(target), project=str(shop))
    service.start()
    deadline = time.monotonic() + 20
    while "later" not in titles(graph.search()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    service.close()


def test_init_needs_a_repository_with_a_commit(graph, tmp_path):
    (tmp_path / "plain").mkdir()
    with pytest.raises(ValidationError, match="needs a git repository"):
        graph.init(project_path=tmp_path / "plain")
    git(tmp_path / "plain", "init")
    with pytest.raises(ValidationError, match="no commit"):
        graph.init(project_path=tmp_path / "plain")


def test_with_no_known_default_the_current_branch_counts(graph, shop):
    git(shop, "branch", "-m", "trunk")
    assert graph.init().branch == "trunk"


def test_a_folder_of_notes_is_filed_under_a_project_and_stays_there(graph, shop):
    folder = shop / "memory-bank"
    graph.import_file(folder)
    graph.import_file(folder, project_path=".")
    (folder / "next.md").write_text("See [[later]].")
    graph.import_file(folder)
    assert [hit.project for hit in graph.search()] == [SHOP] * 3
    graph.import_file(folder, project_path="global")
    assert [hit.project for hit in graph.search()] == [None] * 3
    with pytest.raises(ValidationError, match="Only a folder"):
        import_data(graph, dump(graph), project_path=".")
