"""How every back end stores a link's state, and reads it back as of an earlier watermark."""

import json
from collections.abc import Container
from typing import NamedTuple

from lorepath.domain.records import LinkRecord, Step
from lorepath.stores.protocol import View

# A link's stored state. A link is hidden while either endpoint is deleted.
CURRENT, ENDED, HIDDEN = 0, 1, 2
# How many earlier states a store keeps of each link, so that a paging cursor sees the graph as it
# was. They are a JSON list of `[stamp, state, strength]`, where `stamp` is the key sequence number
# of the write that replaced the state. They are no part of the link's history.
EARLIER_STATES = 16


def state_of(link: LinkRecord, deleted_ids: Container[str]) -> int:
    if link.from_id in deleted_ids or link.to_id in deleted_ids:
        return HIDDEN
    if link.valid_until is not None:
        return ENDED
    return CURRENT


class LinkStates(NamedTuple):
    """The columns from which a link's state and strength at an earlier watermark are rebuilt."""

    state: int
    valid_from: int
    valid_until: int | None
    earlier: str | None

    def step_then(self, step: Step, view: View) -> Step | None:
        """Return `step` as it was at the view's watermark, or None if it was not in the view."""
        state = self.state
        assert view.watermark is not None
        for stamp, earlier_state, strength in json.loads(self.earlier or "[]"):
            if stamp > view.watermark:
                state = earlier_state
                step = step._replace(strength=float(strength))
                break
        if view.as_of is None:
            return step if state == CURRENT else None
        had_ended = (
            state == ENDED and self.valid_until is not None and self.valid_until <= view.as_of
        )
        if state == HIDDEN or self.valid_from > view.as_of or had_ended:
            return None
        return step
