"""A repository's current contents: its documents as notes, and its ADRs as decisions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import DECISION, REPLACES
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.contents import Vault
from lorepath.exchange.mirrors.notes.resolving import Resolver
from lorepath.exchange.mirrors.repository.reading import CommittedFiles
from lorepath.exchange.mirrors.repository.records import number_of
from lorepath.exchange.mirrors.updating import Link

# `ADR-12`, `#12`, or a leading number that is not a date.
_NUMBERED = re.compile(r"(?:\badr[-_ #]*|#|\A\W*)(\d{1,8})\b(?![-/.]\d)", re.IGNORECASE)


class Documents:
    """The `Contents` of a repository."""

    def __init__(self, vault: Vault, files: CommittedFiles) -> None:
        self.root = vault.root
        self.ids = vault.ids
        self.dirty = vault.dirty
        self._vault = vault
        ids = {path: id for id, path in vault.paths.items()}
        self.records = {ids[path]: record for path, record in files.records.items()}
        # Maps each record's id to the ids of the records that it supersedes.
        self.replaced: dict[str, set[str]] = defaultdict(set)
        for newer, older in _successions(files):
            self.replaced[ids[newer]].add(ids[older])

    def memory(self, id: str) -> MemoryRecord:
        note = self._vault.memory(id)
        record = self.records.get(id)
        if record is None:
            return note
        decision = replace(note, type=DECISION, summary=record.summary)
        return ownership.as_record(decision, is_accepted=record.is_accepted)

    def links(self, id: str) -> dict[Link, str | None]:
        older = sorted(self.replaced.get(id, ()))
        return self._vault.links(id) | dict.fromkeys(Link(other, REPLACES) for other in older)

    def created(self, id: str) -> int:
        return self._vault.created(id)


def _successions(files: CommittedFiles) -> Iterator[tuple[str, str]]:
    """Yield (newer path, older path) for each supersession, whichever record states it."""
    resolver = Resolver(dict.fromkeys(files.records, ()), (), files.dialect)
    numbered = defaultdict(list)
    for path in files.records:
        numbered[posixpath.dirname(path), number_of(path)].append(path)

    def named(text: str, source: str) -> set[str]:
        """Return the records that a text links to, or failing that, refers to by number."""
        mentions = markup.of_value(text, files.dialect).mentions
        linked = (
            resolver.note(one.target, source, is_markdown=one.is_markdown) for one in mentions
        )
        folder = posixpath.dirname(source)
        namesakes = (numbered[folder, int(number)] for number in _NUMBERED.findall(text))
        return set(filter(None, linked)) or {paths[0] for paths in namesakes if len(paths) == 1}

    for path, record in files.records.items():
        for is_replaced, text in record.successions:
            for other in named(text, path) - {path}:
                yield (other, path) if is_replaced else (path, other)
