"""Who has taken which task. Claims are in the store's `meta`, so no export or sync carries one."""

import json
from typing import NamedTuple

from lorepath.base import times
from lorepath.stores import rows
from lorepath.stores.protocol import Store

_META_NAME = "claims"
# One that has run out is kept this long, to tell the next taker who had the task.
_KEPT = 7 * times.DAY


class Claim(NamedTuple):
    claimant: str
    until: int

    @property
    def holds(self) -> bool:
        return self.until > times.now()


def every(store: Store) -> dict[str, Claim]:
    """All claims by their task's id, including those that have run out."""
    return {id: Claim(*one) for id, one in rows.meta_object(store, _META_NAME).items()}


def holding(store: Store) -> dict[str, Claim]:
    return {id: claim for id, claim in every(store).items() if claim.holds}


def claimed_keys(store: Store) -> set[int]:
    held = holding(store)
    return set(rows.keys_of(store, held)) if held else set()


def meta_for(claims: dict[str, Claim]) -> dict[str, str]:
    """What a write must set in `meta` for these to be all the claims."""
    oldest = times.now() - _KEPT
    return {_META_NAME: json.dumps({id: one for id, one in claims.items() if one.until > oldest})}
