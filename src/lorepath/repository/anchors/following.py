"""Finding a memory under the new path of a file that has been renamed."""

from collections.abc import Sequence

from lorepath import limits
from lorepath.repository import selecting
from lorepath.repository.checkouts import AtHand

_MOST_FOLLOWED = 10


class _Needles(tuple[str, ...]):
    """Needles whose `repr` is that of the ones asked for, so that a cursor outlasts a renaming."""

    asked: tuple[str, ...]

    def __repr__(self) -> str:
        return repr(self.asked)


def needles(
    paths: Sequence[str], at_hand: AtHand | None, *, in_any_checkout: bool = False
) -> tuple[str, ...]:
    """As `files.needles`, with those for the paths that each file has had."""
    asked = selecting.file_needles(paths, in_any_checkout=in_any_checkout)
    earlier = _earlier_paths(paths[:_MOST_FOLLOWED], at_hand) if paths and at_hand else []
    found = _Needles(sorted({*asked, *selecting.file_needles(earlier)}))
    found.asked = asked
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
