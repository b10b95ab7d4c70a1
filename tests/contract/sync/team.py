"""People who share a repository, each with a clone and a store."""

import json
import subprocess
import tempfile
from pathlib import Path

import lorepath
from lorepath.graph.internal import for_client
from tests.contract.building import dump
from tests.repositories import git, repository


class Member(lorepath.Graph):
    """Someone who agrees to publish whenever a sync asks."""

    def sync(self, confirm=lambda question: "Publish" in question, **options):
        return super().sync(confirm=confirm, **options)


class Team:
    def __init__(self, folder, stack, first_target):
        """The first member's store is on the back end under test."""
        self.folder, self.stack, self.targets = folder, stack, {"ada": first_target}
        git(folder, "clone", "--bare", repository(folder / "first"), "shop.git")
        self.remote = folder / "shop.git"

    def member(self, name, *clone_options):
        git(self.folder, "clone", *clone_options, self.remote.as_uri(), name)
        target = self.targets.setdefault(name, self.folder / f"{name}.db")
        graph = self.stack.enter_context(lorepath.open(target, project=self.folder / name))
        member = for_client(graph, None, name)
        member.__class__ = Member
        return member

    def git(self, *arguments):
        command = ["git", "-C", self.remote, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

    def edit_by_hand(self, path, change, author="Hana"):
        """Change a file of the branch with plain git, as on a git host."""
        clone = Path(tempfile.mkdtemp(dir=self.folder))
        git(clone, "clone", "--branch", "lorepath", self.remote, ".")
        (clone / path).write_bytes(change((clone / path).read_bytes().decode()).encode())
        git(clone, "commit", "--all", "--message", "By hand", f"--author={author} <h@example.org>")
        git(clone, "push")

    def tip(self):
        """The text of the branch's present files."""
        return self.git("grep", "-h", "--text", "", "lorepath", "--")

    def history(self):
        """All that was ever on the branch."""
        return self.git("log", "--patch", "--text", "lorepath")


def settle(*graphs):
    results = [graph.sync() for graph in graphs * 2]
    assert all(shared(graph) == shared(graphs[0]) for graph in graphs[1:])
    return results


def rows(graph):
    _, *found, _ = map(json.loads, dump(graph).splitlines())
    return found


def is_withheld(row):
    return row["extra"].get("sync_visibility") in ("private", "held back")


def shared(graph, but=()):
    """The live memories that are on the branch, and the current links among them."""
    fields = ("title", "content", "tags", "importance", "status")
    found = rows(graph)
    live = {
        row["id"]: [row[name] for name in fields]
        for row in found
        if row["kind"] == "memory" and not row["deleted_at"] and not is_withheld(row)
        if (sharing := row["extra"].get("sync_sharing")) and sharing["since"]
        if not sharing["marker"] and row["id"] not in but
    }
    facts = ("from_memory_id", "to_memory_id", "type", "strength", "context", "id")
    links = [[row[name] for name in facts] for row in found if row.get("valid_until", 1) is None]
    return live, sorted((one for one in links if one[0] in live and one[1] in live), key=str)
