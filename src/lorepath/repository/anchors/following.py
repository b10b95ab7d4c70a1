"""The values of the `files` filter: *needles*, which are substrings of a memory's `file_lines`.

They follow git renames, so that a file's new path finds the memories about its old paths.
"""

from collections.abc import Iterable, Sequence

from lorepath import limits
from lorepath.base.canonical import file_form
from lorepath.repository import naming
from lorepath.repository.checkouts import AtHand

_MOST_FOLLOWED = 10


class _Needles(tuple[str, ...]):
    """Needles whose `repr` omits the earlier paths, so that a rename doesn't break a cursor."""

    requested: tuple[str, ...]

    def __repr__(self) -> str:
        return repr(self.requested)


def needles(
    paths: Sequence[str], at_hand: AtHand | None, *, in_any_checkout: bool = False
) -> tuple[str, ...]:
    """Like `_file_needles`, but also match each file's paths before any renames."""
    requested = _file_needles(paths, in_any_checkout=in_any_checkout)
    earlier = _earlier_paths(paths[:_MOST_FOLLOWED], at_hand) if paths and at_hand else []
    found = _Needles(sorted({*requested, *_file_needles(earlier)}))
    found.requested = requested
    return found


def _earlier_paths(paths: Sequence[str], at_hand: AtHand) -> list[str]:
    from lorepath.repository.anchors.renames import Renames
    from lorepath.repository.anchors.tree import Tree

    earlier = []
    for checkout in at_hand.all():
        tree = Tree(checkout, limits.CODE_SEARCH_SECONDS)
        renames = Renames(tree)
        for path in filter(None, map(tree.relative, paths)):
            present = path if tree.exists(path) else tree.only_file_ending_in(path)
            if present and not tree.is_folder(present):
                earlier += [old for old in renames.earlier_paths(present) if old != present]
    return earlier


def _file_needles(paths: Iterable[str], *, in_any_checkout: bool = False) -> tuple[str, ...]:
    """Return the needles that match files ending in these paths.

    A path inside a repository also matches the same path stored relative to the repository root
    and, with `in_any_checkout`, under any other folder.
    """
    found = set()
    for path in paths:
        found |= _ending_in(file_form(path))
        if inner := _relative_to_root(path):
            found |= _ending_in(inner) if in_any_checkout else {_whole_path(inner)}
    return tuple(sorted(found))


def _whole_path(path: str) -> str:
    return f"\n{path}\n"


def _ending_in(path: str) -> set[str]:
    return {_whole_path(path), f"/{path.lstrip('/')}\n"}


def _relative_to_root(path: str) -> str | None:
    repository = naming.repository_of(path)
    return file_form(repository.relative(path)) if repository else None
