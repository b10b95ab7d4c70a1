"""The `folder` filter finds the notes in a folder and below it, however the folder is typed."""

import pytest

import lorepath
from tests.contract.building import note
from tests.repositories import git, repository

NOTES = ["Top.md", "Projects/Plan.md", "Projects/Café 100%/Menu.md", "Projects old/Past.md"]


@pytest.fixture
def vault(graph, tmp_path, monkeypatch):
    for name in NOTES:
        file = tmp_path / "vault" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"About {file.stem}, and [[Unwritten]].", encoding="utf-8")
    graph.import_file(tmp_path / "vault")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "vault"


def titles(graph, folder):
    return sorted(hit.title for hit in graph.search(folder=folder))


def test_a_folder_is_found_however_it_is_typed(graph, vault, monkeypatch):
    on_disk = [vault / "Projects", "vault/Projects", "./vault/Projects/"]
    for typed in ["Projects", "projects/", " ./PROJECTS", "/Projects", *on_disk]:
        assert titles(graph, typed) == ["Menu", "Plan"], typed
    assert titles(graph, "projects\\cafe\u0301 100%") == ["Menu"]
    for typed in (vault, "/", "."):
        assert titles(graph, typed) == ["Menu", "Past", "Plan", "Top"]
    monkeypatch.chdir(vault / "Projects")
    assert titles(graph, ".") == ["Menu", "Plan"]


def test_a_note_leaves_the_folder_with_its_file(graph, vault):
    (vault / "Top.md").write_text("See [[Menu]].")
    (vault / "Projects/Plan.md").rename(vault / "Projects old/Plan.md")
    (vault / "Projects/Café 100%/Menu.md").unlink()
    graph.import_file(vault)
    assert titles(graph, "Projects") == []
    assert titles(graph, "Projects old") == ["Past", "Plan"]


def test_a_vault_that_has_moved_is_found_at_its_new_place(graph, vault):
    moved = vault.rename(vault.with_name("moved"))
    graph.import_file(moved)
    assert titles(graph, moved / "Projects") == ["Menu", "Plan"]


def test_a_repositorys_documents_have_folders(target, tmp_path):
    shop = repository(tmp_path / "shop")
    (shop / "docs").mkdir()
    (shop / "docs/guide.md").write_text("# Guide\n\nHow to run the shop.")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Add a guide")
    git(shop, "remote", "add", "origin", "https://example.invalid/acme/shop.git")
    with lorepath.open(target, project=shop) as graph:
        graph.init()
        assert len(titles(graph, "docs")) == len(titles(graph, shop / "docs")) == 1


def test_each_list_says_why_nothing_is_in_a_folder(graph, vault):
    for ask in (graph.search, graph.recall, graph.duplicates, graph.relationships, graph.order):
        assert "the folder 'Projcts'. Nearest: Projects," in ask(folder="Projcts").note
    assert "Nearest: Projects/Café 100%," in graph.to_networkx(folder="café 100%").graph["note"]
    assert "No note is in" in graph.delete_many(folder="Projcts").note
    assert graph.search("absent", folder="Projects").note is None


def test_a_store_with_no_notes_says_so(graph):
    note(graph)
    assert "Only imported notes have folders" in graph.search(folder="Projects").note
