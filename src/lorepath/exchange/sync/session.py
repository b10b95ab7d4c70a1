"""One sync: fetch, apply the remote changes, push, and retry if someone else pushed first."""

import random
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from lorepath.base.secrets import masked
from lorepath.base.text import counted, printable, quoted
from lorepath.domain.records import LinkRecord
from lorepath.edits.editor import Editor
from lorepath.errors import BusyError, LorepathError, ValidationError
from lorepath.exchange.sync import files, sending, state
from lorepath.exchange.sync.branch import Branch
from lorepath.exchange.sync.files import Document
from lorepath.exchange.sync.receiving import Receiver
from lorepath.exchange.sync.state import LocalChanges, Place
from lorepath.model import Problem, Synced
from lorepath.repository.git import Repository
from lorepath.stores.protocol import Store

JOB = "sync"
_MAX_TRIES = 30
_LONGEST_PAUSE = 0.3


class SyncOptions(NamedTuple):
    place: Place
    pull: bool
    # For a dry run: a copy of the store, which receives the changes instead.
    copy: Store | None
    # Asks the user a yes/no question. With None, only another project's branch is refused.
    confirm: Callable[[str], bool] | None


class SyncSession:
    def __init__(
        self, editor: Editor, project: str, repository: Repository, options: SyncOptions
    ) -> None:
        self._own_store = editor.store
        self._editor = editor._replace(store=options.copy or editor.store)
        self._project = project
        self._options = options
        self._is_dry_run = options.copy is not None
        self._branch = Branch(repository, options.place)
        self._key = options.place.key(repository)
        self._name = f"{quoted(options.place.branch)} of {quoted(options.place.remote)}"
        with editor.store.snapshot():
            self._state = state.load(editor.store, project, self._key)
        self._result = Synced(sent=0, received=0, conflicts=[], held_back=[])
        # Memory ids: `_received` were changed by this sync, and `_touched` adds every file read.
        self._touched: set[str] = set()
        self._received: set[str] = set()

    def run(self) -> Synced:
        tip = self._branch.fetch()
        for _ in range(_MAX_TRIES):
            self._receive(tip)
            complaint = None if self._options.pull else self._send(tip)
            if complaint is None:
                self._result.received = len(self._received)
                if not self._is_dry_run:
                    state.choose(self._own_store, self._project, self._options.place)
                return self._result
            time.sleep(random.uniform(0, _LONGEST_PAUSE))
            refused_at, tip = tip, self._branch.fetch()
            # A push can fail on the ref lock before the competing push is visible, so retry then.
            if tip == refused_at and "lock" not in complaint:
                raise LorepathError(f"Nothing was sent, since `git push` failed: {complaint}")
        raise BusyError("Others kept pushing first, so nothing was sent. Sync again.")

    def _receive(self, tip: str | None) -> None:
        self._check_owner(tip)
        last = self._state.commit
        if last and not (tip and self._branch.descends_from(tip, last)):
            self._state = replace(self._state, commit=None, is_replaced=True)
        since = self._state.commit
        paths = self._branch.paths(tip, since) if tip else []
        documents = self._read(tip, [path for path in paths if path.startswith(files.FOLDER)])
        if documents:
            self._apply(documents, tip, since)
        self._state.commit = tip
        self._save(tip)

    def _apply(self, documents: list[Document], tip: str | None, since: str | None) -> None:
        store, result = self._editor.store, self._result
        before = self._published(since, [one.id for one in documents]).values()
        known_events = {event for one in before for event in one.events}

        def is_published(link: LinkRecord) -> bool:
            found = self._published(tip, [link.from_id]).values()
            return any(one.id == link.id for document in found for one in document.links)

        with store.job(JOB):
            receiver = Receiver(self._editor, self._project, self._local())
            received = receiver.receive(documents, known_events, is_published)
        if received.erased:
            store.scrub()
        self._received |= received.changed
        self._touched |= received.changed | {one.id for one in documents}
        result.conflicts += received.conflicts
        result.erased += received.erased
        result.held_back += received.skipped

    def _send(self, tip: str | None) -> str | None:
        """Push the files that differ from the branch. Return git's error message on failure."""
        store = self._editor.store
        local = self._local()
        with store.snapshot():
            sender = sending.Sender(
                store, self._project, local, lambda ids: self._published(tip, ids)
            )
            outgoing = sender.outgoing(self._touched)
        documents = outgoing.documents.values()
        if documents and not self._is_dry_run:
            self._ask_to_send(len(documents))
            written = {files.path_of(one.id): files.written(one) for one in documents}
            if tip is None:
                written[files.MANIFEST] = files.manifest(self._project)
            message = f"Sync {counted(len(documents), 'memory', 'memories')} [skip ci]"
            tip = self._branch.commit(tip, written, self._editor.signer.author, message)
            if complaint := self._branch.push(tip):
                return complaint
            sending.note_as_sent(store, documents)
        held = [problem.id for problem in outgoing.held_back]
        self._state = replace(
            self._state, commit=tip, mark=local.watermark, held=held, is_replaced=False
        )
        self._save(tip)
        self._result.sent = len(documents)
        self._result.held_back += outgoing.held_back
        return None

    def _local(self) -> LocalChanges:
        with self._own_store.snapshot():
            return LocalChanges(self._own_store, self._state)

    def _save(self, tip: str | None) -> None:
        if not self._is_dry_run:
            self._branch.remember(tip)
            state.save(self._own_store, self._project, self._key, self._state)

    def _check_owner(self, tip: str | None) -> None:
        """Raise if the branch belongs to another project, unless the user agrees to use it."""
        # Check an unpushed local branch of that name too: it may hold the user's own work.
        if (commit := tip or self._branch.local_tip()) is None:
            return
        manifest = self._branch.read(commit, [files.MANIFEST]).get(files.MANIFEST)
        theirs = files.project_in(manifest, self._name)
        ours = files.public_name(self._project)
        if tip is None or theirs in (ours, self._state.accepted):
            return
        question = (
            f"The branch {self._name} has the memory of the project {quoted(theirs)}, and this is "
            f"{quoted(ours)}. Sync with it anyway, as after a fork?"
        )
        if not (self._options.confirm and self._options.confirm(question)):
            raise ValidationError(f"{question} Nothing was changed. If so, add --yes.")
        self._state.accepted = theirs

    def _ask_to_send(self, count: int) -> None:
        question = (
            f"Publish {counted(count, 'memory', 'memories')} of {quoted(self._project)} on the "
            f"branch {self._name}? Whoever can read that repository can then read them."
        )
        if not self._state.agreed and self._options.confirm and not self._options.confirm(question):
            raise ValidationError(f"{question} Nothing was sent. To send, add --yes.")
        self._state.agreed = True

    def _read(self, tip: str | None, paths: list[str]) -> list[Document]:
        """Parse the files at these paths. Invalid ones are reported in the result's `held_back`."""
        found = self._branch.read(tip, list(filter(files.PATH.fullmatch, paths)))
        documents = []
        for path in paths:
            if files.PATH.fullmatch(path) and path not in found:
                # A file removed from the branch does not delete its memory. It is written again.
                self._state.is_replaced = True
                continue
            try:
                if path not in found:
                    raise ValueError("it is not a memory file")
                documents.append(files.read(path, found[path]))
            except ValueError as error:
                shown = printable(masked(path))
                name = shown.rpartition("/")[2].removesuffix(".md")
                self._result.held_back.append(Problem(name, f"{shown} was skipped, since {error}."))
                # If this store has the memory, the next push overwrites the invalid file.
                self._touched.add(name)
        return documents

    def _published(self, commit: str | None, ids: Collection[str]) -> dict[str, Document]:
        """Return the valid files that `commit` has for these memories, keyed by id."""
        found = {}
        for path, data in self._branch.read(commit, list(map(files.path_of, ids))).items():
            with suppress(ValueError):
                document = files.read(path, data)
                found[document.id] = document
        return found
