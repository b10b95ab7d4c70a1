"""Reading and writing claims: who has taken which task, and until when."""

from collections.abc import Collection
from typing import NamedTuple

from lorepath.base import times
from lorepath.stores import rows
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import MetaRows, Store

# An expired claim is kept this long, to tell the next claimant who had the task.
_KEPT = 7 * times.DAY


class Claim(NamedTuple):
    claimant: str
    until: int

    @property
    def holds(self) -> bool:
        return self.until > times.now()


def read(store: Store, ids: Collection[str] | None = None) -> dict[str, Claim]:
    """Return the claims on these tasks, or on all, by task id. Expired claims are included."""
    return {id: Claim(*claim) for id, claim in CLAIMS.read(store, ids).items()}


def holding(store: Store, ids: Collection[str] | None = None) -> dict[str, Claim]:
    """Like `read`, but without expired claims."""
    return {id: claim for id, claim in read(store, ids).items() if claim.holds}


def claimed_keys(store: Store) -> set[int]:
    held = holding(store)
    return set(rows.keys_of(store, held)) if held else set()


def prune(store: Store) -> MetaRows:
    """Return the `WriteSet.meta` that removes the claims that expired long ago."""
    oldest = times.now() - _KEPT
    return CLAIMS.remove([id for id, claim in read(store).items() if claim.until < oldest])
