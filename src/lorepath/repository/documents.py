"""Reading the documents committed on a repository's default branch, for `init` to mirror."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from lorepath.base.files import unread_kind
from lorepath.base.patterns import regex
from lorepath.repository import git
from lorepath.repository.git import Repository

SECONDS = 30
_QUICK_CHECK_SECONDS = 0.3
_HISTORY_SECONDS = 10
_USUAL_DEFAULTS = ("main", "master")
_REMOTE = "refs/remotes/origin/"
_LOCAL = "refs/heads/"
_REGULAR_FILE = "100"

_READ = (".md", ".rst", ".adoc", ".asciidoc")
_NOTE = regex(r"readme(?:\.\w+)?|(?:docs|memory-bank)/.*", re.IGNORECASE)
_RECORD = regex(
    r"(?:^|/)(?:(?:adrs?|(?:[a-z]+[-_ ])?decisions|(?:[a-z]+[-_ ])?decision[-_ ](?:records|log))/"
    r"|adr[-_ ]?\d[^/]*\Z)",
    re.IGNORECASE,
)
# Hidden files and third-party code.
_LEFT_OUT = regex(r"(?:^|/)(?:\.|(?:node_modules|vendor|third[-_]party)/)")
_SAMPLES = regex(r"(?:^|/)(?:(?:\w+[-_])?tests?|__tests__|testdata|fixtures|examples?|assets)/")
_LOADED_BY_CLIENTS = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
)
_TEMPLATE = regex(
    r"/templates?/|/[-_\dx]*(?:(?:m?adr|decision)[-_\dx]*)?template(?:-bare|-minimal)*\.\w+\Z",
    re.IGNORECASE,
)
# The paths that the quick check in `has_any` looks at.
_USUAL_PLACES = (
    *(f"README{extension}" for extension in _READ),
    *("docs", "doc", "memory-bank", "adr", "adrs", "decisions"),
)


class Tip(NamedTuple):
    """The last commit of a branch."""

    branch: str
    commit: str
    tree: str
    # In seconds since 1970.
    time: int


class Listed(NamedTuple):
    # Each document's blob hash, by path.
    blobs: dict[str, str]
    # Counts of the skipped documents, and of the other files in their folders, by reason.
    left_out: Counter[str]


def default_tip(checkout: Repository, seconds: float = SECONDS) -> Tip | None:
    """Return the tip of `origin`'s default branch, else `main`, `master` or the current branch.

    Between a local branch and its remote-tracking branch, the newer wins. Return None if there is
    no commit.
    """

    def run_git(*arguments: str) -> str:
        return (checkout.run(*arguments, seconds=seconds) or b"").decode(errors="replace").strip()

    stated = run_git("symbolic-ref", "--quiet", f"{_REMOTE}HEAD").removeprefix(_REMOTE)
    branches = [*filter(None, [stated]), *_USUAL_DEFAULTS]
    refs = {place + branch: branch for branch in branches for place in (_LOCAL, _REMOTE)}
    format = "--format=%(refname) %(objectname) %(tree) %(committerdate:unix)"
    lines = [line.split(" ") for line in run_git("for-each-ref", format, *refs).split("\n")]
    tips = [Tip(refs[ref], rest[0], rest[1], int(rest[2])) for ref, *rest in lines if ref in refs]
    if tips:
        return min(tips, key=lambda tip: (branches.index(tip.branch), -tip.time))
    if head := run_git("rev-list", "-1", "--format=%T %ct", "HEAD", "--"):
        _, commit, tree, time = head.split()
        return Tip(
            run_git("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD", commit, tree, int(time)
        )
    return None


def list_files(
    checkout: Repository, tip: Tip, places: Collection[str] = (), seconds: float = SECONDS
) -> Listed | None:
    """List a commit's documents. Return None if git fails."""
    listed = checkout.run("ls-tree", "-r", "-z", tip.tree, "--", *places, seconds=seconds)
    if listed is None:
        return None
    found = Listed({}, Counter())
    for line in filter(None, listed.split(b"\0")):
        facts, _, path = _text(line).partition("\t")
        is_in_place = bool(_NOTE.fullmatch(path)) or may_be_record(path)
        if not is_in_place and not path.lower().endswith(_READ):
            continue
        if reason := _why_left_out(path, facts, is_in_place):
            found.left_out[reason] += 1
        else:
            found.blobs[path] = facts.split()[2]
    return found


def has_any(checkout: Repository) -> bool:
    """Whether a quick check of the usual paths finds a document."""
    tip = default_tip(checkout, _QUICK_CHECK_SECONDS)
    listed = list_files(checkout, tip, _USUAL_PLACES, _QUICK_CHECK_SECONDS) if tip else None
    return bool(listed and listed.blobs)


def may_be_record(path: str) -> bool:
    """Whether a file's folder or name suggests a decision record (ADR)."""
    return bool(_RECORD.search(path)) and not _SAMPLES.search(path)


def contents(checkout: Repository, hashes: Collection[str]) -> dict[str, bytes]:
    """Return each blob's bytes, by hash. A partial clone may lack some."""
    request = "".join(f"{hash}\n" for hash in hashes)
    return git.blobs_in(checkout.run("cat-file", "--batch", input=request, seconds=SECONDS) or b"")


def commit_times(checkout: Repository, tip: Tip, paths: Collection[str]) -> dict[str, list[int]]:
    """Return the Unix times of the commits that changed each file. Empty if git times out."""
    places = {git.literal(path.rpartition("/")[0] or path) for path in paths if "\n" not in path}
    log = checkout.run(
        *("log", "--stdin", "-z", "--format=/%at", "--name-only", "--root"),
        *("--no-renames", "--no-show-signature", "--no-follow"),
        input="\n".join([tip.commit, "--", *places, ""]),
        seconds=_HISTORY_SECONDS,
    )
    found: dict[str, list[int]] = {}
    time = tip.time
    for part in _text(log or b"").split("\0"):
        # A leading slash marks a timestamp, since no path starts with one.
        if part.startswith("/"):
            time = int(part[1:] or tip.time)
        else:
            found.setdefault(part.removeprefix("\n"), []).append(time)
    return found


def _why_left_out(path: str, facts: str, is_in_place: bool) -> str | None:
    if _LEFT_OUT.search(path):
        return "hidden or vendored files"
    if path.rpartition("/")[2] in _LOADED_BY_CLIENTS:
        return "instruction files, which agents load themselves"
    if not is_in_place:
        return "documents outside docs/, memory-bank/ and the folders of decision records"
    if not facts.startswith(_REGULAR_FILE):
        return "symbolic links and submodules"
    if not path.lower().endswith(_READ):
        return unread_kind(path)
    return "templates of records" if may_be_record(path) and _TEMPLATE.search(path) else None


def _text(output: bytes) -> str:
    return unicodedata.normalize("NFC", output.decode(errors="replace"))
