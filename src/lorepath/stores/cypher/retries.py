"""Optimistic concurrency: a write is planned again until it applies without a conflict."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from lorepath.base import cancellation
from lorepath.errors import BusyError, StoreError, ValidationError
from lorepath.stores import errors
from lorepath.stores.cypher.database import Database
from lorepath.stores.cypher.engine import Conflict, Statement, not_durable
from lorepath.stores.protocol import Outcome

# A function that reads, and returns the statements to run. The last must advance the sequence.
Plan = Callable[[], tuple[list[Statement], Outcome]]

# The pause after a conflict is random, with an upper bound that grows by one step per attempt.
_PAUSE_STEP_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.05


class Retries(Database):
    def _run_plan(self, plan: Plan[Outcome]) -> Outcome:
        self._refuse_unless_writable()
        deadline = time.monotonic() + self._write_timeout
        if not cancellation.acquire(self._writer, self._write_timeout):
            raise self._busy()
        try:
            for attempt in count():
                cancellation.check()
                with suppress(Conflict):
                    return self._attempt(plan, attempt)
                if attempt and time.monotonic() > deadline:
                    break
                longest_pause = min(_LONGEST_PAUSE_SECONDS, _PAUSE_STEP_SECONDS * (attempt + 1))
                time.sleep(random.uniform(0, longest_pause))
        finally:
            self._writer.release()
        raise self._busy()

    def _refuse_unless_writable(self) -> None:
        if self._read_only:
            raise errors.read_only()
        if self._closed:
            raise errors.closed()
        if refusal := self._durability_refusal():
            raise refusal

    def _durability_refusal(self) -> StoreError | None:
        """Ask the server each time, since a command or a restart can change its settings."""
        target = self._engine.target
        fix = self._engine.durability_fix() if target.durable else None
        return not_durable(target, fix) if fix else None

    def _busy(self) -> BusyError:
        return BusyError(
            f"Other writers kept the store at {self.target} busy. Nothing was changed. Retry later."
        )

    def _attempt(self, plan: Plan[Outcome], attempt: int) -> Outcome:
        with self._engine.write_lock(attempt), self.snapshot():
            if self._local.depth > 1:
                # The caller's own snapshot read the state before the write lock was taken.
                self._fresh_state()
            seen = self._state.sequence
            try:
                statements, outcome = plan()
            except (ValidationError, KeyError):
                # A concurrent write may have made the plan's reads inconsistent. If so, retry.
                if self.changed_since(seen):
                    raise Conflict from None
                raise
            if statements:
                # The wait for the write lock may have been long.
                cancellation.check()
                self._local.state = None
                self._engine.apply(statements, seen)
            elif self.changed_since(seen):
                raise Conflict
            return outcome
