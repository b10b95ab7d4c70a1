"""The memories that a hook offers a model unasked: for a prompt, for files, or for a failure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from lorepath.base.secrets import masked, masked_after
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.model import Memory
from lorepath.repository import naming, selecting
from lorepath.repository.anchors import following
from lorepath.repository.anchors.checker import Checker
from lorepath.repository.checkouts import AtHand
from lorepath.search import solutions, suggestions
from lorepath.search.suggestions import MOST, Suggestion
from lorepath.stores.protocol import Store

_SECONDS_FOR_GIT = 0.5


class Offers:
    """Each method returns up to `MOST` memories, with their secrets masked.

    The `content` of a long text is only the passage that matched.
    """

    def __init__(self, store: Store, project: str | None, take: Callable[[str], bool]) -> None:
        """`project` is a folder, remote or name. `take` says whether to include a memory, by id."""
        self._store = store
        self._take = take
        self._at_hand = AtHand(None, naming.checkout(project) if project else None)
        self._ours = selecting.unasked(store, naming.named(project) if project else None)

    def for_prompt(self, prompt: str) -> list[Memory]:
        return self._taken(suggestions.for_prompt(self._store, prompt, self._ours)[:MOST])

    def for_files(self, paths: Sequence[str]) -> list[Memory]:
        needles = following.needles(paths, self._at_hand)
        return self._taken(suggestions.for_files(self._store, needles, self._ours))

    def for_failure(self, output: str) -> list[Memory]:
        from lorepath.search import failures

        return self._taken(failures.suggested(self._store, output, self._ours)[:MOST])

    def _taken(self, offered: list[Suggestion]) -> list[Memory]:
        if not offered:
            return []
        store = self._store
        refs = store.refs([one.key for one in offered])
        taken = list(islice((one for one in offered if self._take(refs[one.key].id)), MOST))
        records = store.memories([one.key for one in taken])
        stale = Checker(store, self._at_hand, _SECONDS_FOR_GIT).stale(records)
        problems = [key for key, record in records.items() if record.type in PROBLEM_TYPES]
        solved = solutions.of(store, problems)
        return [
            replace(
                Memory.of(records[key], None),
                title=masked(records[key].title),
                content=passage or masked_after(records[key].title, records[key].content),
                section=section,
                stale=stale.get(key),
                solved_by=solved.get(key),
            )
            for key, passage, section in taken
        ]
