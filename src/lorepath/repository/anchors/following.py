"""Following git renames, so that a file's new path finds memories about its old paths."""

from collections.abc import Sequence

from lorepath import limits
from lorepath.repository import selecting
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
    """Like `selecting.file_needles`, but also match each file's paths before any renames."""
    requested = selecting.file_needles(paths, in_any_checkout=in_any_checkout)
    earlier = _earlier_paths(paths[:_MOST_FOLLOWED], at_hand) if paths and at_hand else []
    found = _Needles(sorted({*requested, *selecting.file_needles(earlier)}))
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
