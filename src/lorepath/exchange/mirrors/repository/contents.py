"""A repository's current contents: its documents as notes, and its ADRs as decisions."""

from collections import defaultdict
from dataclasses import replace

from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import DECISION, REPLACES
from lorepath.exchange.mirrors.notes.contents import Vault
from lorepath.exchange.mirrors.repository.reading import CommittedFiles
from lorepath.exchange.mirrors.repository.successions import Targets
from lorepath.exchange.mirrors.updating import Link


class Documents:
    """The `Contents` of a repository."""

    def __init__(self, vault: Vault, files: CommittedFiles) -> None:
        self.root = vault.root
        self.ids = vault.ids
        self.dirty = vault.dirty
        self._vault = vault
        ids = {path: id for id, path in vault.paths.items()}
        self.records = {ids[path]: record for path, record in files.records.items()}
        # The ids of the superseded records, and each record's links from such statements.
        self.superseded = {id for id, record in self.records.items() if record.is_replaced}
        self._stated: dict[str, set[Link]] = defaultdict(set)
        targets = Targets({path: files.notes[path].title for path in files.records}, files.dialect)
        for path, record in files.records.items():
            for statement in record.statements:
                others, is_whole = targets.of(statement, path)
                for other in others:
                    newer, older = (other, path) if statement.is_passive else (path, other)
                    if is_whole:
                        self._stated[ids[newer]].add(Link(ids[older], REPLACES))
                        self.superseded.add(ids[older])
                    else:
                        self._stated[ids[path]].add(Link(ids[other], "reference"))
        self.missing = len(targets.missing)

    def memory(self, id: str) -> MemoryRecord:
        note = self._vault.memory(id)
        record = self.records.get(id)
        if record is None:
            return note
        decision = replace(note, type=DECISION, summary=record.summary)
        return ownership.as_record(decision, is_accepted=record.is_accepted)

    def links(self, id: str) -> dict[Link, str | None]:
        return dict.fromkeys(sorted(self._stated.get(id, ()))) | self._vault.links(id)

    def created(self, id: str) -> int:
        return self._vault.created(id)
