"""A user's link to a note never jumps to another, whatever is done to the files."""

import random
import shutil
import sys

import pytest

import lorepath
from tests.contract.building import dump, import_data, note
from tests.contract.mirrors.vaults import Vault, names

TEMPLATE = "# Agenda\nWhat went well this week\nWhat should we change next time\nWho does it\n"


def linked(graph, memory):
    """The path of the note that the user's memory links to. None if that has no file now."""
    (hit,) = graph.related(memory.id, direction="out", max_depth=1)
    return graph.get(hit.id).context.get("source_path")


def link_to(graph, name):
    return note(graph, links=[("RELATED_TO", name)])


def test_a_path_that_is_still_there_comes_first(graph, vault):
    vault.mirror({"Monday": TEMPLATE})
    mine = link_to(graph, "Monday")
    vault.remove("Monday")
    vault.mirror({"Tuesday": TEMPLATE, "Monday": "Filled in"})
    assert linked(graph, mine) == "Monday.md"


def test_files_that_swap_their_texts_swap_their_ids(graph, vault):
    vault.mirror({"a": "first", "b": "second"})
    mine = link_to(graph, "a")
    vault.mirror({"a": "second", "b": "first"})
    assert linked(graph, mine) == "b.md"


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "others"),
    [
        ("Invoices", "Queries", {}),
        ("Invoices", "Queries", {"index": "[[README]]"}),
        ("This page describes our billing", "This page describes our search", {}),
        (f"{TEMPLATE}Invoices", f"{TEMPLATE}Queries", {}),
        (f"{TEMPLATE}Invoices go out", f"{TEMPLATE}Queries come in", {}),
        (f"{TEMPLATE}Invoices", f"{TEMPLATE}Queries", {"template": TEMPLATE}),
        (TEMPLATE, f"{TEMPLATE}Queries", {"template": TEMPLATE}),
    ],
)
def test_a_name_or_a_template_is_no_likeness(graph, vault, at_once, old, new, others):
    vault.mirror({"billing/README": old, **others})
    id = graph.get("README").id
    link_to(graph, id)
    vault.remove("billing/README")
    if not at_once:
        vault.mirror()
    report = vault.mirror({"search/README": new})
    assert [node.id for node in report.kept] == [id] and "Queries" not in graph.get(id).content


@pytest.mark.parametrize(("added", "is_same"), [(10, True), (11, False)])
def test_a_note_that_is_renamed_and_edited_needs_half_of_its_words(graph, vault, added, is_same):
    words = [f"word{n}" for n in range(10 + added)]
    vault.mirror({"old": " ".join(words[:10])})
    id = graph.get("old").id
    vault.remove("old")
    vault.mirror({"new": " ".join(words)})
    assert (graph.get("new").id == id) == is_same


@pytest.mark.parametrize("starts_anew_first", [True, False])
def test_a_new_folder_in_a_moved_ones_place_is_another(graph, vault, tmp_path, starts_anew_first):
    vault.mirror({"Inbox": "old"})
    id = graph.get("Inbox").id
    archive = vault.folder.rename(tmp_path / "Archive")
    if starts_anew_first:
        vault.write({"Inbox": "new"})
    graph.import_file(archive)
    assert vault.mirror({"Inbox": "new"}).memories_added == 1
    assert graph.get(id).content == "old" and graph.import_file(archive).memories_updated == 0


def test_a_folder_with_a_deleted_ones_names_is_another(graph, vault, tmp_path):
    vault.mirror({"README": "billing"})
    shutil.rmtree(vault.folder)
    assert Vault(tmp_path / "search", graph).mirror({"README": "search"}).memories_added == 1


def test_a_note_that_gets_a_placeholders_name_takes_over_its_links(graph, vault, tmp_path):
    vault.mirror({"index": "[[Plan]]", "Untitled": "Steps"})
    placeholder, id = graph.get("Plan").id, graph.get("Untitled").id
    mine = link_to(graph, "Plan")
    vault.move("Untitled", "Plan")
    report = vault.mirror()
    assert (report.kept, names(report.removed)) == ([], ["Plan"])
    assert graph.get("Plan").id == graph.get(placeholder).id == id
    assert linked(graph, mine) == "Plan.md" and graph.doctor().ok
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        assert linked(copy, mine) == "Plan.md"
    vault.move("Plan", "Steps")
    vault.mirror()
    assert linked(graph, mine) == "Steps.md" and vault.leads_to("index") == {"Plan"}


def test_a_placeholder_keeps_links_that_would_close_a_cycle(graph, vault):
    vault.mirror({"index": "[[Plan]]", "Untitled": "Steps"})
    mine = note(graph, links=[("DEPENDS_ON", "Plan")])
    graph.link("Untitled", "DEPENDS_ON", mine.id)
    vault.move("Untitled", "Plan")
    assert names(vault.mirror().kept) == ["Plan"] and not graph.detect_cycles().total_count


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system has one file for both names")
def test_names_that_differ_only_in_unicode_form_are_two_notes(graph, vault):
    vault.mirror({"Cafe\u0301": "first"})
    id = graph.get("Café").id
    report = vault.mirror({"Caf\u00e9": "second"})
    assert (report.memories, graph.get(id).content) == (2, "first")
    assert "Unicode form" in report.notes[0]


class Files:
    """Random changes to a vault. Each file has a number, which stays with it when it is moved."""

    def __init__(self, vault, seed):
        self.vault, self.random = vault, random.Random(seed)
        self.numbers, self.deleted, self.made = {}, {}, 0
        vault.write({"template": TEMPLATE, "index": "[[README]] [[a/Plan]]"})

    def text(self, path):
        return (self.vault.folder / f"{path}.md").read_text()

    def new_line(self):
        return " ".join(f"w{self.random.getrandbits(32)}" for _ in range(6)) + "\n"

    def free_path(self):
        """A path that no note has had, since a new file at an old path counts as that note."""
        self.made += 1
        name = self.random.choice(["README", "Plan", f"note {self.made}"])
        return f"folder {self.made}/{name}"

    def create(self, text=None):
        path = self.free_path()
        self.vault.write({path: text or TEMPLATE + self.new_line()})
        self.numbers[path] = self.made

    def edit(self, path):
        self.vault.write({path: self.text(path) + self.new_line()})

    def copy(self, path):
        self.create(self.text(path))

    def copy_and_edit(self, path):
        self.copy(path)
        self.edit(path)

    def rename(self, path, new=None):
        new = new or self.free_path()
        self.vault.move(path, new)
        self.numbers[new] = self.numbers.pop(path)

    def swap(self, path):
        other = self.random.choice(sorted(self.numbers))
        if other != path:
            for old, new in [(path, "swapping"), (other, path), ("swapping", other)]:
                self.rename(old, new)

    def delete(self, path):
        self.deleted[self.numbers.pop(path)] = self.vault.folder.with_name(f"bin {self.made}")
        self.made += 1
        (self.vault.folder / f"{path}.md").rename(list(self.deleted.values())[-1])

    def delete_and_create(self, path):
        self.delete(path)
        self.create()

    def bring_back(self, path):
        if self.deleted:
            number, file = self.deleted.popitem()
            path = self.free_path()
            self.vault.write({path: ""})
            file.replace(self.vault.folder / f"{path}.md")
            self.numbers[path] = number

    def change(self):
        changes = [self.edit, self.copy, self.copy_and_edit, self.rename, self.swap, self.delete]
        change = self.random.choice([*changes, self.delete_and_create, self.bring_back])
        if not self.numbers:
            self.create()
        else:
            change(self.random.choice(sorted(self.numbers)))


@pytest.mark.parametrize("seed", range(6))
def test_a_link_follows_the_file_that_it_was_made_to(graph, vault, seed):
    files = Files(vault, seed)
    links = {}
    for _ in range(25):
        files.change()
        kept = {node.id for node in vault.mirror().kept}
        memories = [graph.get(hit.id) for hit in graph.search(memory_types=["note"], limit=100)]
        ids = {one.context.get("source_path"): one.id for one in memories if one.id not in kept}
        for path, number in files.numbers.items():
            if number not in links:
                links[number] = ids[f"{path}.md"]
                link_to(graph, links[number])
        now = {number: ids[f"{path}.md"] for path, number in files.numbers.items()}
        assert now == {number: links[number] for number in now}
        assert set(now.values()).isdisjoint(links[number] for number in files.deleted)
