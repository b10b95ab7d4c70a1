"""The memories that pass a filter and their stated links, read into memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from lorepath import limits
from lorepath.base import cancellation
from lorepath.base.batches import batched
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.errors import ValidationError
from lorepath.model import Progress
from lorepath.repository import naming
from lorepath.results import Entry
from lorepath.search.implied.census import Census
from lorepath.search.implied.texts import Text
from lorepath.stores.protocol import NO_TYPES, Filter, Store, View

_BATCH = 2_000
_TEXTS_SAMPLED = 200
_TEXTS_PER_READ = 250
_CHARACTERS_KEPT = 50_000_000


class Network:
    def __init__(self, store: Store, where: Filter, watermark: int, progress: Progress) -> None:
        where = where.replace(watermark=watermark)
        if (count := store.count(where)) > limits.OVERVIEW_MEMORIES:
            raise ValidationError(
                f"An overview takes at most {limits.OVERVIEW_MEMORIES:,} memories, and these are "
                f"{count:,}. Filter them, for example by project, folder, tag or type."
            )
        self._store = store
        self.progress = progress
        # The memories whose content there was no room to keep.
        self._unread: set[int] = set()
        texts = self._read(store.keys(where))
        # Keys depend on the order of storing, and a note's id on where its folder is.
        in_order = sorted(texts, key=lambda text: (text.memory.title, text.memory.id))
        self.texts = {text.key: text for text in in_order}
        # For each memory, those among them that it is linked with, either way.
        self.neighbours: dict[int, set[int]] = {key: set() for key in self.texts}
        self.links = 0
        # Those that link to each memory, even to one that the filter leaves out.
        self.referrers: dict[int, set[int]] = defaultdict(set)
        # Those with a link to or from any memory at all.
        self.linked: set[int] = set()
        self._children: set[int] = set()
        self._read_links(View(watermark=watermark))

    def _read(self, keys: Sequence[int]) -> Iterator[Text]:
        room = _CHARACTERS_KEPT
        for number, batch in enumerate(batched(keys, _TEXTS_PER_READ)):
            self.progress("Reading memories", number * _TEXTS_PER_READ, len(keys))
            cancellation.check()
            if room <= 0:
                self._unread.update(batch)
            memories = self._store.memories(batch, chars=None if room > 0 else 0).values()
            room -= sum(len(one.content) for one in memories)
            projects = naming.of_memories(memories)
            yield from (Text(one, projects[one.key]) for one in memories if one.deleted is None)

    def _read_links(self, view: View) -> None:
        for batch in batched(self.texts, _BATCH):
            cancellation.check()
            for near, far, type, *_ in self._store.steps(batch, None, NO_TYPES, view):
                self.linked.add(near)
                self.referrers[far].add(near)
                if far in self.neighbours and far != near:
                    self.links += 1
                    self.neighbours[near].add(far)
                    self.neighbours[far].add(near)
                    if type == "child":
                        self._children.add(far)
        self.linked.update(self.referrers)
        # The rest may still be linked from a memory that the filter leaves out.
        for batch in batched([key for key in self.texts if key not in self.linked], _BATCH):
            self.linked.update(key for key, n in self._store.degrees(batch, view, 1).items() if n)

    @cached_property
    def placeholders(self) -> dict[int, MemoryRecord]:
        """The placeholders that pass the filter or, since they have no folder, are linked to."""
        memories = [text.memory for text in self.texts.values()]
        for batch in batched(self.referrers.keys() - self.texts.keys(), _BATCH):
            memories += self._store.memories(batch, chars=0).values()
        return {one.key: one for one in memories if ownership.is_placeholder(one)}

    @cached_property
    def leaves(self) -> set[int]:
        """The nodes of an outline that have no link but to their parent."""
        return {key for key in self._children if len(self.neighbours[key]) == 1}

    @cached_property
    def core_neighbours(self) -> dict[int, set[int]]:
        if not self.leaves:
            return self.neighbours
        return {key: others - self.leaves for key, others in self.neighbours.items()}

    @cached_property
    def degrees(self) -> dict[int, int]:
        """How many memories each is linked with, not counting an outline's leaves."""
        return {key: len(others) for key, others in self.core_neighbours.items()}

    @cached_property
    def places(self) -> dict[int, int]:
        """Each memory's place in the order of titles, which breaks every tie."""
        return {key: place for place, key in enumerate(self.texts)}

    @cached_property
    def census(self) -> Census:
        keys = list(self.texts)
        sampled = keys[:: 1 + len(keys) // _TEXTS_SAMPLED]
        census = Census(self.texts.values(), self.whole(sampled).values())
        for number, batch in enumerate(batched(sorted(keys), _TEXTS_PER_READ)):
            self.progress("Reading texts", number * _TEXTS_PER_READ, len(keys))
            cancellation.check()
            for key, text in self.whole(batch).items():
                census.read(text, self.neighbours[key])
        return census

    def whole(self, keys: Sequence[int]) -> dict[int, Text]:
        """Return a few memories with their content. Each `Text` is new, so its caches are freed."""
        unread = self._unread.intersection(keys)
        memories = {key: self.texts[key].memory for key in keys}
        memories |= self._store.memories(unread) if unread else {}
        return {key: Text(one, self.texts[key].project) for key, one in memories.items()}

    def entry(self, key: int, links: int | None = None) -> Entry:
        memory = self.texts[key].memory if key in self.texts else self.placeholders[key]
        count = len(self.neighbours[key]) if links is None else links
        return Entry(memory.id, one_line(masked(memory.title), limits.TITLE), count)
