"""Real git repositories."""

import shutil
import subprocess
from typing import NamedTuple

import pytest

SHOP = "github.com/acme/shop"
BLOG = "github.com/acme/blog"


def git(folder, *arguments):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-C", folder, *arguments]
    # Sample hooks, and the maintenance after each push, take much of a small test's time.
    if arguments[0] == "clone":
        command += ["--template=", "--config", "receive.autogc=false"]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def repository(folder, remote=None):
    (folder / "src" / "cart").mkdir(parents=True)
    (folder / "src" / "cart" / "cookie.py").write_text("")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


class Checkouts(NamedTuple):
    shop: object
    worktree: object
    clone: object
    blog: object


def checkouts(folder):
    """Three checkouts of one repository, and another repository."""
    shop = repository(folder / "shop", "git@github.com:acme/shop.git")
    git(shop, "worktree", "add", folder / "hotfix")
    git(folder, "clone", shop, "second")
    git(folder / "second", "remote", "set-url", "origin", "https://me:s3cret@GitHub.com/acme/shop/")
    blog = repository(folder / "blog", "https://github.com/acme/blog.git")
    return Checkouts(shop, folder / "hotfix", folder / "second", blog)
