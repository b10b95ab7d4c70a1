"""Claiming a task atomically, and releasing it."""

from typing import NamedTuple

from lorepath.algorithms.planning import waiting, work_order
from lorepath.base import times
from lorepath.base.text import counted, printable, quoted
from lorepath.domain.vocabulary import NOT_READY
from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Claimed, Hit
from lorepath.search import names
from lorepath.stores import claims
from lorepath.stores.claims import Claim
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import Filter, Store, WriteSet

_BLOCKERS_NAMED = 5


class ClaimRequest(NamedTuple):
    # A task's id or title. None means the first ready, unclaimed task that passes the filter.
    memory: str | None
    where: Filter
    claimant: str
    minutes: float


def claim(store: Store, request: ClaimRequest) -> Claimed:
    def plan() -> tuple[WriteSet, Claimed]:
        if request.memory:
            key = _free_to_take(store, request.memory, request.claimant)
        else:
            free = waiting.ready_tasks(store, request.where) - claims.claimed_keys(store)
            if not free:
                return WriteSet(), Claimed(None, None, _why_none(store, request.where))
            key = store.sort_keys(free, 1)[0].key
        task = _row(store, key)
        earlier = claims.read(store, [task.id]).get(task.id)
        new = Claim(request.claimant, times.now() + round(request.minutes * 60 * times.SECOND))
        task.claimed_by, task.claimed_until = new.claimant, times.to_datetime(new.until)
        result = Claimed(task, task.claimed_until)
        if earlier and earlier.claimant != new.claimant:
            result.note = (
                f"{printable(earlier.claimant)} had a claim on this task, which expired at "
                f"{times.to_iso(earlier.until)}. Some of the work may be done."
            )
        expired = {} if request.memory else claims.prune(store)
        return WriteSet(meta=expired | CLAIMS.put(task.id, new)), result

    return store.write(plan)


def release(store: Store, memory: str, claimant: str, *, force: bool) -> Claimed:
    def plan() -> tuple[WriteSet, Claimed]:
        ref = names.resolve(store, memory)
        old = claims.read(store, [ref.id]).get(ref.id)
        task = _row(store, ref.key)
        task.claimed_by = task.claimed_until = None
        if old is None or not (old.holds or old.claimant == claimant):
            return WriteSet(), Claimed(task, None, "Nobody had claimed it.")
        if old.claimant != claimant and not force:
            advice = "To release it anyway, run `lorepath release --force` with its id."
            raise ConflictError(f"{_taken(task, old)} {advice}")
        return WriteSet(meta=CLAIMS.remove([ref.id])), Claimed(task, None, "It is free again.")

    return store.write(plan)


def _free_to_take(store: Store, memory: str, claimant: str) -> int:
    ref = names.resolve(store, memory)
    task = _row(store, ref.key)
    held = claims.holding(store, [ref.id]).get(ref.id)
    if not store.narrow([ref.key], waiting.OPEN_WORK):
        state = "is done" if task.status == "done" else "is not an open task or problem"
        raise ValidationError(f"{quoted(task.title)} {state}, so it can't be claimed.")
    if held and held.claimant != claimant:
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
        store, [key], work_order.Plan(arcs, {key: int(bool(arcs.waiters))}, [])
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
