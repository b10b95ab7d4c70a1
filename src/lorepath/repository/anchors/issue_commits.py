"""Marking open work whose issue a later commit names, since that commit may have finished it."""

from collections.abc import Collection, Mapping

from lorepath.base import times
from lorepath.domain import issues
from lorepath.domain.memory import MemoryRecord
from lorepath.repository.anchors.commits import Commit, Commits
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import is_hash

_MOST_NEEDLES = 200


def reasons(
    tree: Tree, memories: Collection[MemoryRecord], named: Mapping[int, list[str]]
) -> dict[int, list[str]]:
    """Return a stale reason for each later commit that names one of a memory's `named` issues.

    A commit is later if it is not in the history of the memory's own commit. If the memory has no
    commit, or git has lost it, the time of the memory's last edit is used instead.
    """
    commits = Commits(tree)
    recorded = {one.key: one.anchors.commit for one in memories if one.anchors}
    bases = {key: commit for key, commit in recorded.items() if commit and is_hash(commit)}
    unchanged = {key for key, base in bases.items() if base == tree.head}
    known = commits.known({base for key, base in bases.items() if key not in unchanged})
    oldest_first = sorted(memories, key=lambda one: one.updated)
    by_commit = [one for one in oldest_first if bases.get(one.key) in known]
    by_time = [one for one in oldest_first if bases.get(one.key) not in {*known, tree.head}]

    def needles(some: list[MemoryRecord]) -> list[str]:
        wanted = {issue.lstrip("#") for one in some for issue in named[one.key]}
        return sorted(wanted) if len(wanted) <= _MOST_NEEDLES else []

    found = {}
    if by_commit:
        oldest = bases[by_commit[0].key]
        naming = _by_issue(commits.naming(needles(by_commit), oldest))
        for memory in by_commit:
            latest = {issue: naming[issue] for issue in named[memory.key] if issue in naming}
            # An earlier commit that has since been rebased or amended is not a later one.
            seen = commits.within(bases[memory.key], latest.values()) if latest else set()
            found[memory.key] = [
                _reason(commit, issue)
                for issue, commit in latest.items()
                if (commit.time, commit.subject) not in seen
            ]
    if by_time:
        since = max(1, by_time[0].updated // times.SECOND)
        naming = _by_issue(commits.naming(needles(by_time), None, since))
        for memory in by_time:
            found[memory.key] = [
                _reason(naming[issue], issue)
                for issue in named[memory.key]
                if issue in naming and naming[issue].time >= memory.updated // times.SECOND
            ]
    return found


def _by_issue(newest_first: list[Commit]) -> dict[str, Commit]:
    return {issue: one for one in reversed(newest_first) for issue in issues.named_in(one.message)}


def _reason(commit: Commit, issue: str) -> str:
    return f"Commit {commit.short} mentions {issue}: '{commit.subject}'."
