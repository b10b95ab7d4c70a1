"""Claiming a task atomically, and releasing it."""

from functools import cache
from typing import NamedTuple

from lorepath.algorithms.planning import waiting, work_order
from lorepath.base import times
from lorepath.base.text import counted, printable, quoted, sentences
from lorepath.domain.vocabulary import NOT_READY, PROBLEM_TYPES, SOLVING
from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Hit
from lorepath.results import Claimed
from lorepath.search import names
from lorepath.search.hits import hits
from lorepath.stores import claims, presence, rows
from lorepath.stores.claims import Claim
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import NO_TYPES, Filter, Store, WriteSet

_BLOCKERS_NAMED = 5
_PROBLEMS_SHOWN = 5
_RENEWED = (
    "This name already held the claim, so it was renewed. A second worker needs a name of its own: "
    "give `as`, or `--as NAME` on the command line."
)


class Claimant(NamedTuple):
    name: str
    # The author on whose behalf it acts.
    author: str

    def owns(self, holder: str) -> bool:
        """Whether this holder's claims are its own, or left by an exited server of its user."""
        return holder == self.name or presence.can_resume(holder, self.author)


class ClaimRequest(NamedTuple):
    # A task's id or title. None means the first ready task that passes the filter and is free.
    memory: str | None
    where: Filter
    claimant: Claimant
    minutes: float


def claim(store: Store, request: ClaimRequest) -> Claimed:
    def plan() -> tuple[WriteSet, Claimed]:
        if request.memory:
            key = _free_to_take(store, request.memory, request.claimant)
        elif free := _to_choose_from(store, request):
            key = store.sort_keys(free, 1)[0].key
        else:
            return WriteSet(), Claimed(None, None, _why_none(store, request.where))
        task = _row(store, key)
        earlier = claims.read(store, [task.id]).get(task.id)
        until = times.now() + round(request.minutes * 60 * times.SECOND)
        new = Claim(request.claimant.name, until)
        task.claimed_by, task.claimed_until = new.claimant, times.to_datetime(new.until)
        result = Claimed(task, task.claimed_until, _about_earlier(earlier, new))
        _add_problems(store, key, result)
        expired = {} if request.memory else claims.prune(store)
        return WriteSet(meta=expired | CLAIMS.put(task.id, new)), result

    return store.write(plan)


def release(store: Store, memory: str, claimant: Claimant, *, force: bool) -> Claimed:
    def plan() -> tuple[WriteSet, Claimed]:
        ref = names.resolve(store, memory)
        old = claims.read(store, [ref.id]).get(ref.id)
        task = _row(store, ref.key)
        task.claimed_by = task.claimed_until = None
        if old is None or not (old.holds or old.claimant == claimant.name):
            return WriteSet(), Claimed(task, None, "Nobody had claimed it.")
        if not force and not claimant.owns(old.claimant):
            advice = "To release it anyway, run `lorepath release --force` with its id."
            raise ConflictError(f"{_taken(task, old)} {advice}")
        return WriteSet(meta=CLAIMS.remove([ref.id])), Claimed(task, None, "It is free again.")

    return store.write(plan)


def _to_choose_from(store: Store, request: ClaimRequest) -> set[int]:
    """Return the ready tasks claimed by the user's exited servers, or else the unclaimed ones."""
    ready = waiting.ready_tasks(store, request.where)
    held = claims.holding(store)
    can_resume = cache(presence.can_resume)
    left = [id for id, one in held.items() if can_resume(one.claimant, request.claimant.author)]
    resumable = ready.intersection(rows.keys_of(store, left))
    return resumable or ready.difference(rows.keys_of(store, held))


def _about_earlier(earlier: Claim | None, new: Claim) -> str | None:
    if earlier is None:
        return None
    if earlier.claimant == new.claimant:
        return _RENEWED if earlier.holds else None
    holder = printable(earlier.claimant)
    if earlier.holds:
        what = f"Resumed the claim of {holder}, whose server has exited."
    else:
        what = f"{holder} had a claim on this task, which expired at {times.to_iso(earlier.until)}."
    return f"{what} Some of the work may be done."


def _add_problems(store: Store, key: int, result: Claimed) -> None:
    """Set `result.solves` to the most important problems that the task solves or addresses."""
    solved = waiting.current_arcs(store, [key], frozenset(SOLVING), NO_TYPES).awaited
    if solved and (problems := store.narrow(set(solved), Filter(memory_types=PROBLEM_TYPES))):
        first = [one.key for one in store.sort_keys(problems, _PROBLEMS_SHOWN)]
        result.solves = list(hits(store, first).values())
        if more := len(problems) - len(first):
            result.note = sentences(result.note, f"It solves {counted(more, 'more problem')}.")


def _free_to_take(store: Store, memory: str, claimant: Claimant) -> int:
    ref = names.resolve(store, memory)
    task = _row(store, ref.key)
    held = claims.holding(store, [ref.id]).get(ref.id)
    if not store.narrow([ref.key], waiting.OPEN_WORK):
        state = "is done" if task.status == "done" else "is not an open task or problem"
        raise ValidationError(f"{quoted(task.title)} {state}, so it can't be claimed.")
    if held and not claimant.owns(held.claimant):
        raise ConflictError(_taken(task, held))
    if task.plan_status and not held:
        raise ValidationError(
            f"{quoted(task.title)} is {quoted(task.plan_status)} in its plan, so it can't be "
            f"claimed. To take it anyway, remove its tag `{NOT_READY}`."
        )
    if task.stage and not held:
        awaited = task.waits_for or []
        named = [
            f"{quoted(one.name)} (ID: {printable(one.id)})" for one in awaited[:_BLOCKERS_NAMED]
        ]
        why = f"still waits for {', '.join(named)}" if named else "is deferred"
        raise ValidationError(f"{quoted(task.title)} {why}, so it can't be claimed yet.")
    return ref.key


def _row(store: Store, key: int) -> Hit:
    """Return a task's row. Its `stage` is only 1 (blocked) or 0 (ready), not the true stage."""
    arcs = waiting.blockers_of(store, {key})
    (row,) = work_order.rows(
        store, [key], work_order.Plan(arcs, {key: int(key in arcs.waiters)}, [])
    )
    return row


def _taken(task: Hit, claim: Claim) -> str:
    return (
        f"{quoted(task.title)} is claimed by {printable(claim.claimant)}, until "
        f"{times.to_iso(claim.until)}."
    )


def _why_none(store: Store, where: Filter) -> str:
    tasks = set(store.keys(where.replace(memory_types=("task",), status="open")))
    if not tasks:
        return "No task is open here."
    claimed = len(tasks & claims.claimed_keys(store))
    return (
        f"None is free. Of {counted(len(tasks), 'open task')}, {claimed:,} claimed and "
        f"{len(tasks) - claimed:,} waiting."
    )
