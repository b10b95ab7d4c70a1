"""A folder of Markdown notes: how it is read, and how it is mirrored."""

import os
import shutil
import threading
import time

import pytest
from markdown_it import helpers

import lorepath
from lorepath.exchange.mirrors.notes import notes
from tests.conftest import shared
from tests.contract.building import awkward_store, counts, dump, ids, import_data, note
from tests.contract.mirrors.vaults import Vault, names

posix = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


def test_a_note_is_a_read_only_memory_with_aliases_tags_and_fields(graph, vault):
    text = """---
Aliases: [The Creature, Modern Prometheus]
tags: novel, "#Gothic"
author: "[[People/Mary Shelley|Mary]]"
read: no
year: 1818
created: 2020-05-01
empty:
---
# Plot

A #inbox/to-read tale, #1984 and #y1984, a#b, `#code` and https://example.org/#part.
""".replace('novel, "#Gothic"', '[novel, "#Gothic"]')
    vault.mirror({"Books/Frankenstein": text, ".obsidian/x": "[[a]]", "Books/.trash/y": "y"})
    book = graph.get("the creature")
    assert (book.type, book.title, book.project) == ("note", "Frankenstein", None)
    assert book.context == {"source_path": "Books/Frankenstein.md"}
    assert book.tags == ["novel", "gothic", "inbox/to-read", "y1984"]
    assert book.content.startswith("# Plot") and "read: no\nyear: 1818" in book.content
    assert book.created_at.isoformat().startswith("2020-05-01")
    assert vault.links("Frankenstein") == {("author", "Mary Shelley")} and counts(graph)[0] == 2
    asks = [{"tags": ["inbox"]}, {"query": "prometheus"}, {"fields": ["Read=NO"]}]
    asks += [
        {"fields": {"AUTHOR": "mary shelley", "year": 1818}},
        {"fields": "author=[[Mary Shelley]]"},
    ]
    assert all(ids(graph.search(**ask)) == [book.id] for ask in asks)
    assert graph.search(fields={"author": "Mary"}).total_count == 0
    for edit in (lambda: graph.update(book.id, title="x"), lambda: graph.delete(book.id)):
        with pytest.raises(lorepath.ValidationError, match="note from a folder"):
            edit()
    with pytest.raises(lorepath.ValidationError, match="reserved for"):
        note(graph, type="note")


LINKS = [
    "[[Target]]",
    "[[tarGET.md]]",
    "![[Target#Heading#Sub|label]]",
    "[[ Target#^block-1 ]]",
    "[[dir/Target]] and [[/dir/target]] and [[./dir/Target]]",
    "[[Other name]]",
    "| a | b |\n|---|---|\n| [[Target\\|label]] | x |",
    "[label](dir/Target.md#Some%20heading)",
    "![](<Target>)",
    "[label][ref]\n\n[ref]: dir/Target.md",
    "Text[^1]\n\n[^1]: [[Target]]",
    "> [!note]\n> - [ ] **[[Target]]**",
    "".join("\t" * depth + "- item\n" for depth in range(15)) + "\t" * 15 + "- [[Target]]",
    "%% a %% [[Target]] is 100%% there",
    "`%%` [[Target]] `%%`",
    "---\nup: [[Target]]\n---\n",
    "---\nup: [[Smith, John]]\n---\n",
    "---\nup:\n  - [[Target]], [[Smith, John]]\nmatrix: [[1, 2]]\n---\n",
    "%%\n<div>[[No]]</div>\n%%\n\n[[Target]]",
    "%%\n\n<table>\n[[No]]\n%%\n[[Target]]",
    "a | b\n--|--\n` | x\n[[Target]] | y\n` | z",
    "It costs $5 at [[Target]] or $6",
    "[[Target]](an aside)",
    "[[1]](dir/Target.md) and [[2]](https://example.org) and [[3]]\n\n[3]: https://example.org",
    '[[Nick]]\n\n[nick]: dir/Target.md "Title"',
    "[[Target]]\n\n[target]: https://example.org",
    "[[Its title]]",
    "---\r\nup:\r\n  - '[label](Target.md)'\r\n---\r\n",
    "\ufeff---\nlast: {{date}}\nup: '[[Target]]'\n---",
]
NO_LINKS = [
    "`[[Target]]` and ``a ` [[Target]]``",
    "```\n[[Target]]\n```\n\n~~~md\n[x](Target.md)\n~~~\n\n    [[Target]]",
    "%% [[Target]] %% <!-- [[Target]] -->\n\n<!--\n\n[[Target]]\n-->",
    "%%\n\n[[Target]] #tag\n\n%%",
    "$B=[[1,2],[3,4]]$ and\n$$\nC = [[x]]\n$$",
    "%% never closed\n\n[[Target]]",
    "\\[\\[Target]] [[#Heading]] [[]] [x](#heading)",
    "![[photo.PNG|100]] [[paper.pdf#page=3]] ![[Books.base#All]] [x](photo.png) [[data.xyz]]",
    "[x](https://example.org/Target.md) [y](mailto:a@example.org) [z](../../Outside.md)",
]


def test_each_way_to_write_a_link_is_one_and_code_comments_and_attachments_are_none(vault):
    files = {f"yes {n}": text for n, text in enumerate(LINKS)}
    files |= {f"no {n}": text for n, text in enumerate(NO_LINKS)}
    target = "---\nalias: [Other name, 'Smith, John']\ntitle: Its title\n---\n[[Target]]"
    report = vault.mirror(files | {"dir/Target": target, "data.xyz": ""})
    for name, text in files.items():
        assert vault.leads_to(name) == ({"dir/Target.md"} if text in LINKS else set()), text
    assert (report.memories, report.notes) == (len(files) + 1, [])
    assert vault.graph.search(tags=["tag"]).total_count == 0


@pytest.mark.parametrize("piece", ["[", "![", "[a "])
def test_open_brackets_are_not_searched_for_their_end(vault, piece, monkeypatch):
    searches = []
    search = helpers.parseLinkLabel
    monkeypatch.setattr(
        helpers, "parseLinkLabel", lambda *given: searches.append(given) or search(*given)
    )
    links = "[a [b [c]]](One.md) and [`rows[`](Two.md)"
    vault.mirror({"Open": f"{piece * 500}\n\n{links}", "One": "1", "Two": "2"})
    assert vault.leads_to("Open") == {"One.md", "Two.md"} and len(searches) < 20


def test_unwritten_notes_at_two_paths_are_two_placeholders(graph, vault):
    vault.mirror({"a": "[[Clients/Notes]]", "b": "[[Recipes/Notes]] [x](Clients/Notes.md)"})
    assert vault.placeholders() == ["Notes", "Notes"]
    id = graph.get("Recipes/Notes").id
    vault.mirror({"Recipes/Notes": "Soup"})
    assert (graph.get(id).content, vault.placeholders()) == ("Soup", ["Notes"])


def test_what_obsidian_excludes_stays_out_and_is_counted(graph, vault):
    vault.mirror({"a": "[[Daily]]", "Templates/Daily": "x", "b.draft.md": "x", "c.org": "x"})
    settings = '{"userIgnoreFilters": ["templates/", "/\\\\.draft/", "/(/"]}'
    report = vault.mirror({".obsidian/app.json": settings, "x/node_modules/y/README": "x"})
    assert [hit.title for hit in graph.search()] == ["a"] and report.dialect == "Obsidian"
    assert report.left_out == {
        "notes that the tool's settings have excluded": 2,
        "node_modules folders": 1,
        ".org files, which are not read": 1,
    }
    assert "filter, /(/" in report.notes[0]
    assert "exclusions are ignored" in vault.mirror({".obsidian/app.json": "[1]"}).notes[0]


def test_pictures_in_the_text_and_yaml_aliases_do_not_swell_a_note(graph, vault):
    aliases = f"a: &a {'x' * 4_000}\n" + "".join(f"k{n}: *a\n" for n in range(500))
    picture = f"![](data:image/png;base64,{'QUJD' * 1_000}) [[b]]"
    report = vault.mirror({"a": picture, "b": f"---\n{aliases}---\n"})
    assert graph.get("a").content == "![](data:…) [[b]]"
    assert "aliases expand" in report.notes[0] and len(graph.get("b").content) < 10_000


def test_others_can_write_while_the_notes_are_read(graph, vault, target):
    def write_meanwhile(stage, done, total):
        if stage == "Reading notes":
            with lorepath.open(target) as other:
                note(other)

    vault.write({"a": "a"})
    graph.import_file(vault.folder, progress=write_meanwhile)
    assert counts(graph)[0] == 2


def test_a_watch_rests_though_other_files_come_and_go(graph, vault):
    vault.write({"a": "a"})
    cancel = threading.Event()
    reports = graph.watch(vault.folder, cancel=cancel)
    next(reports)
    vault.write({"store.wal": ""})
    threading.Timer(1, cancel.set).start()
    assert list(reports) == []


def test_of_namesakes_a_link_means_the_one_that_obsidian_opens(vault):
    files = dict.fromkeys(["Index", "a/Index", "a/Plan", "b/Plan", "b/c/Plan", "Node.js.md"], "")
    files |= {"a/one": "[[Index]] [[Plan]] [[c/plan]] [[Node.js]] [[v1.2 notes]] [[Café]]"}
    files |= {"a/two": "[x](Index.md) [[../b/Plan]] [y](New%20note.md)", "Cafe\u0301": ""}
    vault.mirror(files)
    assert vault.leads_to("one") == {
        *("Index.md", "a/Plan.md", "b/c/Plan.md", "Node.js.md", "v1.2 notes", "Café.md")
    }
    assert vault.leads_to("two") == {"a/Index.md", "b/Plan.md", "New note"}


def test_a_path_has_sentences_and_may_pass_a_note_that_is_not_written(graph, vault):
    first = "Intro. I met Dr. Who\nin [[Kyoto|the *old* capital]] today! Then home."
    vault.mirror({"a": first, "b": "- one\n- Trains to [[kyoto]]\n- three"})
    hops = graph.path("a", "b").paths[0].hops[1:]
    assert [(hop.node.name, hop.relation.type, hop.relation.evidence) for hop in hops] == [
        ("Kyoto", "reference", "I met Dr. Who in the *old* capital today!"),
        ("b", "reference", "Trains to kyoto"),
    ]
    placeholder = graph.get("Kyoto")
    mine = note(graph, links=[("RELATED_TO", "Kyoto")])
    vault.mirror({"Places/Kyoto": "A city"})
    assert (graph.get("Kyoto").id, graph.get("Kyoto").content) == (placeholder.id, "A city")
    (vault.folder / "Places" / "Kyoto.md").unlink()
    report = vault.mirror()
    assert (names(report.removed), report.memories_updated) == (["Kyoto"], 0)
    assert graph.get(placeholder.id).context == {"placeholder": True}
    assert graph.path(mine.id, "a").shortest_distance == 2


def test_a_sync_reads_only_what_changed_and_names_it(graph, vault, monkeypatch):
    vault.write({"a": "[[b]] [[Later]]", "b": "[[c]]", "c": "c", "d": "d", "e": "[[Never]]"})
    time.sleep(0.05)
    first = vault.mirror()
    before = dump(graph)
    read = []
    monkeypatch.setattr(
        notes, "read", lambda *file, real=notes.read: read.append(file[0]) or real(*file)
    )
    again = vault.mirror()
    assert (read, dump(graph), first.added) == ([], before, [])
    assert (again.memories, again.relationships) == (first.memories, first.relationships) == (7, 4)

    (vault.folder / "d.md").unlink()
    os.utime(vault.folder / "c.md")
    report = vault.mirror({"e": "No link now", "f": "---\naliases: [Later]\n---\n"})
    assert sorted(read) == ["a.md", "c.md", "e.md", "f.md"]
    assert [names(nodes) for nodes in (report.added, report.changed, report.removed)] == [
        ["f"],
        ["e"],
        ["Later", "Never", "d"],
    ]
    assert vault.leads_to("a") == {"b.md", "f.md"} and graph.doctor().ok


def test_a_note_keeps_its_id_however_it_is_moved(graph, vault):
    words = " ".join(f"word{n}" for n in range(20))
    files = {"moved": "m", "renamed": "r", "both": words, "left": "l", "empty": "", "gone": "g"}
    vault.mirror(files | {"edited": "Some text", "index": "[[renamed]] [[moved]]"})
    before = {name: graph.get(name).id for name in [*files, "edited"]}
    (vault.folder / "dir").mkdir()
    moves = {"moved": "dir/moved", "renamed": "dir/new name", "both": "other", "left": "right"}
    for old, new in (moves | {"empty": "blank", "edited": "dir/edited"}).items():
        (vault.folder / f"{old}.md").rename(vault.folder / f"{new}.md")
    (vault.folder / "gone.md").unlink()
    vault.mirror(
        {"other": f"{words} more", "left": "another", "dir/edited": "Some more text", "fresh": "f"}
    )
    now = ["moved", "new name", "other", "right", "blank", None, "edited"]
    for id, title in zip(before.values(), now, strict=True):
        assert [hit.title for hit in graph.glance([id])] == ([title] if title else [])
    assert graph.get("left").id not in before.values()
    assert vault.leads_to("index") == {"dir/moved.md", "renamed"}

    everything = set(ids(graph.search()))
    vault.folder = vault.folder.rename(vault.folder.with_name("elsewhere"))
    assert vault.mirror().memories_added == 0 and set(ids(graph.search())) == everything


def test_a_linked_note_that_is_gone_is_kept_and_two_vaults_keep_apart(graph, vault, tmp_path):
    vault.mirror({"a": "first", "b": "second"})
    id = graph.get("a").id
    note(graph, links=[("RELATED_TO", "a")])
    Vault(tmp_path / "other", graph).mirror({"b": "second", "c": "[[b]]"})
    (vault.folder / "a.md").rename(tmp_path / "a.md")
    assert names(vault.mirror().kept) == ["a"] and counts(graph) == (5, 2, 0)
    (tmp_path / "a.md").rename(vault.folder / "back.md")
    assert vault.mirror().kept == [] and graph.get("back").id == id
    graph.purge(graph.get("c").id)
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        assert copy.import_file(tmp_path / "other").memories_added == 1
        assert copy.import_file(vault.folder).memories_added == 0


def test_a_faulty_file_is_named_and_neither_stops_nor_removes_anything(graph, vault):
    bomb = "a: &a [x]\n" + "".join(
        f"k{n}: &a [*a, *a]\n".replace("&a", f"&b{n}") for n in range(30)
    )
    files = {"ok": "[[latin]]", "latin": "café", "bomb": f"---\n{bomb}---\n", "nul": "a\0b"}
    broken = {"colon": "---\na: b: c\n---\n[[ok]]", "deep": f"---\na: {'[' * 5_000}\n---\n"}
    report = vault.mirror(files | broken | {"rule": "---\nJust text\n---\nmore"})
    assert [line.split()[0] for line in report.notes] == ["colon.md", "deep.md", "rule.md"]
    assert vault.leads_to("colon") == {"ok.md"} and "a: b: c" in graph.get("colon").content
    before = counts(graph)
    report = vault.mirror({"latin": "café".encode("latin-1"), "wide": "x".encode("utf-16")})
    assert [line.split()[0] for line in report.notes if "UTF-8" in line] == ["latin.md", "wide.md"]
    assert graph.get("latin").content == "café"
    shutil.rmtree(vault.folder)
    with pytest.raises(lorepath.ValidationError, match="Can't read"):
        vault.mirror()
    vault.folder.mkdir()
    assert "nothing was removed" in vault.mirror().notes[0] and counts(graph) == before


def test_the_notes_in_a_folder_that_cannot_be_listed_stay(graph, vault, monkeypatch):
    vault.mirror({"a": "[[b]]", "locked/b": "b"})

    def scandir(folder, real=os.scandir):
        # The suite may run as root, whom no permission stops.
        if str(folder).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    assert vault.mirror().notes == ["locked can't be read (Permission denied)."]
    assert vault.leads_to("a") == {"locked/b.md"}


@posix
def test_no_symbolic_link_is_followed_and_nothing_is_written(graph, vault, tmp_path):
    (tmp_path / "secret.md").write_text("secret")
    vault.write({"a": "a"})
    (vault.folder / "file.md").symlink_to(tmp_path / "secret.md")
    (vault.folder / "up").symlink_to(tmp_path)
    os.mkfifo(vault.folder / "pipe.md")
    before = sorted(os.listdir(vault.folder)), vault.folder.stat().st_mtime_ns
    (tmp_path / "shortcut").symlink_to(vault.folder)
    assert vault.mirror().left_out == {"symbolic links": 2}
    assert graph.import_file(tmp_path / "shortcut").memories_added == 0 and counts(graph)[0] == 1
    assert (sorted(os.listdir(vault.folder)), vault.folder.stat().st_mtime_ns) == before


def test_a_sync_that_is_cut_short_before_its_links_is_completed_by_the_next(graph, vault):
    def stop(stage, done, total):
        if stage == "Importing nodes":
            raise KeyboardInterrupt

    vault.write({"a": "[[b]]", "b": "b"})
    time.sleep(0.05)
    with pytest.raises(KeyboardInterrupt):
        graph.import_file(vault.folder, progress=stop)
    vault.mirror()
    assert counts(graph) == (2, 1, 0) and graph.status().unfinished == []


def test_a_watch_follows_each_save_and_outlasts_a_missing_folder(graph, vault):
    vault.write({"a": "a"})
    cancel = threading.Event()
    reports = graph.watch(vault.folder, cancel=cancel)
    assert next(reports).memories_added == 1
    vault.write({"dir/b": "[[a]]"})
    assert names(next(reports).added) == ["b"]
    away = vault.folder.rename(vault.folder.with_name("away"))
    assert "Not imported yet" in next(reports).notes[0]
    (away / "a.md").write_text("edited")
    away.rename(vault.folder)
    assert names(next(reports).changed) == ["a"]
    cancel.set()
    assert list(reports) == []


def test_a_real_vault(graph):
    report = graph.import_file(shared("vault"))
    written = [
        hit for hit in graph.search(limit=1_000) if graph.get(hit.id).context.get("source_path")
    ]
    assert (len(written), report.notes) == (103, [])
    assert not [hit for hit in graph.search(limit=1_000) if hit.title.endswith((".base", ".jpg"))]
    assert [hit.title for hit in graph.search(fields={"director": "ridley scott"})] == [
        "Blade Runner"
    ]
    hops = graph.path("Blade Runner", "The Machine Stops").paths[0].hops[1:]
    assert [(hop.node.name, hop.relation.label) for hop in hops] == [
        ("Sci-fi", "genre"),
        ("The Machine Stops", "genre"),
    ]


def test_our_own_markdown_export_imports_like_any_vault(graph, tmp_path):
    awkward_store(graph)
    note(graph, "Pool: [size] #1", tags=["node.js"], links=[("SOLVES", "-dash")])
    exported = graph.export(tmp_path / "notes", format="markdown")
    with lorepath.open(tmp_path / "copy.db") as copy:
        report = copy.import_file(tmp_path / "notes")
        assert (report.memories, report.notes) == (exported.memories, [])
        assert report.relationships == 2 * exported.relationships
        assert copy.get("Pool: [size] #1").tags == ["node-js"]
        assert copy.path("Pool: [size] #1", "-dash").shortest_distance == 1


def test_an_import_that_only_changes_the_project_counts_the_notes_as_updated(graph, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in "ab":
        (folder / f"{name}.md").write_text("Text", encoding="utf-8")
    graph.import_file(folder)
    assert graph.import_file(folder, project_path="shop").memories_updated == 2
    assert graph.import_file(folder, project_path="shop").memories_updated == 0
