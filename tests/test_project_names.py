"""Which project a folder, a remote or a word means."""

import shutil
from pathlib import Path

import pytest

from lorepath.base.canonical import folder_form
from lorepath.repository import naming
from tests.repositories import SHOP, checkouts, git, repository


@pytest.mark.parametrize(
    "address",
    [
        "git@github.com:acme/shop.git",
        "github.com:acme/shop",
        "ssh://git@github.com:22/acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "git://github.com/acme/shop.git/",
        "https://github.com/Acme/Shop",
        "https://token@github.com/acme/shop.git",
        "https://me:p@ss/w:rd@github.com/acme/shop.git",
        "https://github.com/acme/shop.git?token=s3cret",
        "hg::bob:s3cret@github.com/acme/shop",
        "hg::https://bob:s3cret@github.com/acme/shop",
        "gcrypt::rsync://bob:s3cret@github.com/acme/shop#main",
        "gcrypt::git@github.com:acme/shop.git",
    ],
)
def test_every_address_of_a_repository_gives_one_name_without_credentials(tmp_path, address):
    assert naming.named(str(repository(tmp_path, address))) == SHOP


def test_azures_two_addresses_are_one_project():
    assert (
        naming.named("git@ssh.dev.azure.com:v3/acme/web/shop")
        == naming.named("https://acme@dev.azure.com/acme/web/_git/shop")
        == "dev.azure.com/acme/web/shop"
    )


def test_worktrees_clones_and_subfolders_are_one_project(tmp_path):
    shop, worktree, clone, _ = checkouts(tmp_path)
    git(tmp_path, "clone", shop, "local")
    git(tmp_path, "clone", worktree.as_uri(), "by url")
    for top in (shop, worktree, clone, tmp_path / "local", tmp_path / "by url"):
        for folder in (top, top / "src" / "cart", top / "removed"):
            assert naming.named(str(folder)) == SHOP


def test_a_repository_without_a_remote_is_named_after_its_main_folder(tmp_path):
    notes = repository(tmp_path / "notes")
    inner = repository(notes / "vendor")
    git(notes, "worktree", "add", tmp_path / "draft")
    git(tmp_path, "clone", notes, "copy")
    for folder in (notes / "src", tmp_path / "draft", tmp_path / "copy"):
        assert naming.named(str(folder)) == folder_form(str(notes))
    assert not naming.includes(naming.named(str(notes)), naming.named(str(inner)))


def test_repositories_that_are_each_others_remotes_agree_on_a_name(tmp_path):
    first = repository(tmp_path / "first")
    git(tmp_path, "clone", "--bare", first, "hub.git")
    git(first, "remote", "add", "origin", tmp_path / "hub.git")
    git(tmp_path, "clone", tmp_path / "hub.git", "second")
    assert naming.named(str(first)) == naming.named(str(tmp_path / "second"))


def test_origin_names_a_repository_that_has_several_remotes(tmp_path):
    git(repository(tmp_path), "remote", "add", "fork", "git@github.com:me/shop.git")
    assert naming.named(str(tmp_path)) == "github.com/me/shop"
    git(tmp_path, "remote", "add", "origin", "git@github.com:acme/shop.git")
    git(tmp_path, "remote", "set-url", "--add", "origin", "git@example.com:mirror.git")
    assert naming.named(str(tmp_path)) == SHOP


@pytest.mark.parametrize(
    "path",
    [
        "C:\\Code\\Shop",
        "c:/code/shop/",
        "C:\\\\Code\\\\Shop\\",
        "\\\\?\\C:\\Code\\Shop",
        "/c:/code/shop",
    ],
)
def test_the_spellings_of_a_windows_path_are_one(path):
    assert naming.named(path) == "c:/code/shop"


def test_a_share_has_one_spelling_but_case_counts_in_other_paths_and_names():
    shares = ["\\\\Files\\Code\\Shop", "//files/code/shop/", "\\\\?\\UNC\\files\\code\\shop"]
    assert set(map(naming.named, shares)) == {"//files/code/shop"}
    assert list(map(naming.named, ["/code/Shop/", "Shop", "a:b", "Global"])) == [
        "/code/Shop",
        "Shop",
        "a:b",
        None,
    ]


def test_the_current_project_is_the_variable_or_else_the_repository(tmp_path, monkeypatch):
    monkeypatch.delenv("LOREPATH_PROJECT")
    monkeypatch.chdir(tmp_path)
    assert naming.from_environment() is None
    repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    assert naming.named("shop") == naming.named("./shop/src") == SHOP
    monkeypatch.chdir(tmp_path / "shop" / "src")
    assert naming.named(naming.from_environment()) == SHOP
    # A word is a name, even where a folder has it too.
    assert naming.named("cart") == "cart"
    monkeypatch.setenv("LOREPATH_PROJECT", "other")
    assert naming.from_environment() == "other"


def test_a_worktree_whose_repository_is_gone_is_a_plain_folder(tmp_path):
    shop, worktree, *_ = checkouts(tmp_path)
    shutil.rmtree(shop)
    assert naming.named(str(worktree)) == folder_form(str(worktree))


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://bob:s3cret@host", "host"),
        ("https://bob:s3/cret@host:8443/", "host"),
        ("codecommit://shop", "codecommit/shop"),
        ("codecommit::eu-west-1://me@shop", "codecommit/shop"),
    ],
)
def test_an_unusual_address_is_no_folder(tmp_path, address, name):
    assert naming.named(str(repository(tmp_path, address))) == name


def test_a_remote_may_be_in_an_included_file(tmp_path):
    repository(tmp_path)
    included = '[include]\npath = remotes\n[remote "origin"]\nurl = git@github.com:acme/shop.git'
    (tmp_path / ".git" / "remotes").write_text(included)
    git(tmp_path, "config", "include.path", "remotes")
    assert naming.named(str(tmp_path)) == SHOP


def test_a_folder_below_a_dotfiles_repository_has_no_project(monkeypatch):
    monkeypatch.delenv("LOREPATH_PROJECT")
    monkeypatch.chdir(repository(Path.home()))
    assert naming.from_environment() and not naming.from_environment(for_server=True)
    monkeypatch.chdir("src")
    assert naming.from_environment() is None
