"""The rule that keeps cycles out: a link from A to B closes one exactly if B already reaches A."""

from collections.abc import Collection, Sequence

from lorepath.errors import CycleError
from lorepath.paths.budget import Budget
from lorepath.paths.frontier import TwoBalls
from lorepath.paths.hops import NONE, Hops
from lorepath.records import Ref
from lorepath.stores.protocol import NOW, Store
from lorepath.text import counted, one_line, printable
from lorepath.vocabulary import TWO_WAY

_SHOWN_AT_EACH_END = 5


def closed_by(store: Store, source: int, target: int, type: str) -> list[int]:
    """The shortest cycle that this link would close, starting at `source`; [] if it would close none."""
    if source == target:
        return [source]
    if type in TWO_WAY:
        return []
    balls = _balls(store, target, [source], type)
    settled = balls.meet(store.route_depth, Budget(), any_one=True) is not None or balls.exhausted
    route = None if settled else store.route(target, source, type)
    route = balls.route() if route is None else route
    return [source, *route[:-1]] if route else []


def shortest_route(store: Store, source: int, targets: Collection[int], type: str) -> list[int]:
    return _balls(store, source, targets, type).route()


def _balls(store: Store, source: int, targets: Collection[int], type: str) -> TwoBalls:
    return TwoBalls(store, [source], targets, Hops(frozenset({type}), NONE), NOW)


def refusal(store: Store, cycle: list[int], type: str) -> CycleError:
    refs = store.refs(cycle)
    ring = [refs[key] for key in [*cycle, cycle[0]]]
    what = "A memory can't be linked to itself" if len(cycle) == 1 else f"It would have {counted(len(cycle), 'link')}"
    mend = "Link two different memories" if len(cycle) == 1 else "End one of the others with delete_relationship"
    return CycleError(
        f"Would create a cycle in the {type} relationship graph. {what}, and the first below is the new one:\n"
        + "\n".join(_drawn(ring))
        + f"\nNothing was changed. {mend}, or set MEMORY_ALLOW_CYCLES=true to allow cycles.",
        [ref.id for ref in ring[:-1]],
    )


def _drawn(ring: Sequence[Ref]) -> list[str]:
    def line(at: int) -> str:
        return printable(f"  {'->' if at else '  '} {one_line(ring[at].title, 80)} (ID: {one_line(ring[at].id, 200)})")

    hidden = len(ring) - 2 * _SHOWN_AT_EACH_END
    if hidden <= 2:
        return [line(at) for at in range(len(ring))]
    head, tail = range(_SHOWN_AT_EACH_END), range(len(ring) - _SHOWN_AT_EACH_END, len(ring))
    return [*map(line, head), f"  -> ... {hidden:,} more ...", *map(line, tail)]
