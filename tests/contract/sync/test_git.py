"""Consent, and git as teams run it: other addresses, hosts' rules, signing and partial clones."""

import os
import shutil
import socket
import subprocess

import pytest

import lorepath
from lorepath.exchange.sync import running
from lorepath.repository import git as our_git
from tests.contract.building import ids, note
from tests.contract.sync.team import settle
from tests.repositories import git


def questions(graph, **options):
    asked = []
    graph.sync(confirm=lambda question: not asked.append(question), **options)
    return asked


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)
    return path


def test_the_library_sends_nothing_until_its_caller_agrees(team, ada):
    note(ada)
    with pytest.raises(lorepath.ValidationError, match="pass confirm"):
        lorepath.Graph.sync(ada)
    assert team.history() == "" and len(questions(ada)) == 1
    note(ada)
    assert lorepath.Graph.sync(ada).sent == 1


@pytest.mark.parametrize("cause", ["has changed", "rolled back", "joined", "deleted"])
def test_consent_is_asked_again(team, ada, cause, tmp_path):
    note(ada)
    ada.sync()
    if cause == "has changed":
        git(team.folder, "init", "--bare", "public.git")
        setting = f"url.{team.folder / 'public.git'}.pushInsteadOf"
        git(team.folder / "ada", "config", setting, team.remote.as_uri())
    elif cause == "rolled back":
        ada.roll_back(ada.backup(tmp_path / "night.db"))
    elif cause == "joined":
        note(ada, project_path="other")
        ada.rename_project("other", ".")
    else:
        team.git("branch", "-D", "lorepath")
    note(ada)
    assert questions(ada, pull=True) == []
    with pytest.raises(lorepath.ValidationError, match=cause):
        lorepath.Graph.sync(ada)
    assert [cause in one for one in questions(ada)] == [True]
    note(ada)
    assert questions(ada) == []


def test_it_fetches_from_where_it_pushes_and_names_a_mirror_that_is_down(team, ada):
    git(team.folder, "init", "--bare", "fork.git")
    for name in ("fork.git", "down.git"):
        git(
            team.folder / "ada",
            "remote",
            "set-url",
            "--add",
            "--push",
            "origin",
            team.folder / name,
        )
    for _ in range(2):
        note(ada)
        result = ada.sync()
        assert result.sent == 1 and "down.git" in result.note
    assert team.history() == "" and ada.brief().note is None


def test_a_remote_that_forbids_pushing_can_be_pulled(team, ada, bob):
    note(ada)
    ada.sync()
    git(team.folder / "bob", "remote", "set-url", "--push", "origin", "DISABLE")
    assert bob.sync(pull=True).received == 1


def test_a_refusal_is_shown_at_once(team, ada):
    tries = team.folder / "tries"
    script(team.remote / "hooks" / "pre-receive", f"echo >> '{tries}'; echo A blocked push; exit 1")
    note(ada)
    with pytest.raises(lorepath.LorepathError, match="A blocked push"):
        ada.sync()
    assert tries.read_text() == "\n"


@pytest.mark.parametrize(("there", "ours"), [("lorepath/try", None), ("team", "team/memory")])
def test_a_branch_that_is_in_the_way_is_named(team, ada, there, ours):
    team.git("branch", there)
    note(ada)
    with pytest.raises(lorepath.ValidationError, match=f"'{there}' is in the way"):
        ada.sync(branch=ours)


def test_a_commit_is_the_users_own_and_starts_no_build(team, ada):
    key = team.folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for setting in (
        ("user.name", "Ada L"),
        ("user.email", "ada@example.org"),
        ("gpg.format", "ssh"),
        ("user.signingKey", key),
        ("commit.gpgSign", "yes"),
    ):
        git(team.folder / "ada", "config", *setting)
    note(ada)
    ada.sync()
    commit = team.git("cat-file", "commit", "lorepath")
    assert commit.count("Ada L <ada@example.org>") == 2 and "SSH SIGNATURE" in commit
    assert "\n\n[skip ci] " in commit and "false" in team.git("show", "lorepath:vercel.json")
    key.unlink()
    note(ada)
    with pytest.raises(lorepath.LorepathError, match="commit-tree"):
        ada.sync()


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone_makes_few_connections(team, ada, filter):
    for setting in ("uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"):
        team.git("config", setting, "true")
    made = [note(ada, f"Note {number}") for number in range(8)]
    ada.sync()
    eve = team.member("eve", f"--filter={filter}")
    log = team.folder / "connections"
    counter = script(team.folder / "count", f"echo >> '{log}'; exec git upload-pack \"$@\"")
    git(team.folder / "eve", "config", "remote.origin.uploadpack", f"'{counter}'")
    assert eve.sync().received == len(made) and len(log.read_text()) <= 2
    note(eve)
    settle(eve, ada)


def test_an_alias_names_the_real_project_and_keeps_its_memories(team, tmp_path):
    folder = tmp_path / "aliased"
    git(tmp_path, "init", folder)
    git(folder, "remote", "add", "origin", "gh:acme/aliased")
    with lorepath.open(tmp_path / "a.db", project=folder) as graph:
        old = note(graph, type="decision")
        assert old.project == "gh/acme/aliased"
    git(folder, "config", "--global", "url.https://github.com/.insteadOf", "gh:")
    with lorepath.open(tmp_path / "a.db", project=folder) as graph:
        assert graph.projects().current == "github.com/acme/aliased"
        assert ids(graph.brief().key_memories) == ids(graph.search(project_path=".")) == [old.id]
        assert graph.sync(remote=str(team.remote), confirm=bool).sent == 1
    git(folder, "remote", "set-url", "origin", "https://github.com/acme/aliased")
    git(folder, "config", "url.git@work:.insteadOf", "https://github.com/")
    assert our_git.around(folder).name == "github.com/acme/aliased"


def test_gits_refusal_of_the_repository_is_reported(ada, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for call in (ada.sync, ada.init, ada.stale):
        with pytest.raises(lorepath.ValidationError, match=r"safe\.directory"):
            call()


def test_a_silent_remote_is_given_up_with_all_that_git_started(ada, monkeypatch, caplog):
    monkeypatch.setattr(running, "SECONDS_UNTIL_NOTICE", 0.25)
    monkeypatch.setattr(running, "SECONDS_OF_SILENCE", 1)
    monkeypatch.setattr(running, "_has_terminal", lambda: False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        with pytest.raises(lorepath.LorepathError, match="said nothing"):
            ada.sync(remote=f"http://127.0.0.1:{server.getsockname()[1]}/shop.git")
        peer, _ = server.accept()
    with peer:
        peer.settimeout(30)
        # This ends only if git's helper, which holds the connection, is gone.
        while peer.recv(4096):
            pass
    assert "Still waiting" in caplog.text


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_in_the_working_folder_is_never_run(tmp_path, monkeypatch):
    script(tmp_path / "git", "exit 1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", os.environ["PATH"]]))
    assert os.path.isabs(our_git.program()) and str(tmp_path) not in our_git.program()
