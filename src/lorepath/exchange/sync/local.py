"""What has happened in this store since its last sending, as its feed tells."""

from collections import defaultdict

from lorepath.domain.records import Event
from lorepath.exchange.sync.state import State
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter, Store


class LocalChanges:
    """The feed's rows since the last sending, by memory. Make it inside a snapshot."""

    def __init__(self, store: Store, state: State) -> None:
        self.watermark = store.watermark()
        where = EventFilter(after=None if state.is_replaced else state.mark)
        self.events: dict[str, list[Event]] = defaultdict(list)
        # The memories with edits of our own that are not sent.
        self.edited = set(state.held)
        # An import has no row for each memory, so after one any may have changed.
        self.may_be_anywhere = where.after is None
        for batch in rows.event_batches(store, where):
            for event in batch:
                self._add(event, is_unsent=event.key > (state.mark or 0))
        others = (event.other for events in self.events.values() for event in events)
        self.ids = {*self.events, *filter(None, others), *state.held}
        self.purged = self.ids - store.find(self.ids).keys()

    def _add(self, event: Event, *, is_unsent: bool) -> None:
        if event.memory is None:
            self.may_be_anywhere = True
            return
        self.events[event.memory].append(event)
        if is_unsent and not event.is_received and event.action in ("updated", "merged"):
            self.edited.add(event.memory)
