"""One sync: fetch, apply the remote changes, push, and retry if someone else pushed first."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lorepath.base.text import counted, quoted, sentences
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.edits.editor import Editor
from lorepath.errors import BusyError, LorepathError, ValidationError
from lorepath.exchange.sync import automatic, branch, files, sending, state
from lorepath.exchange.sync.automatic import Activity, ConsentNeededError
from lorepath.exchange.sync.branch import Branch, Refusal
from lorepath.exchange.sync.files import Document, Manifest
from lorepath.exchange.sync.published import Published, problem
from lorepath.exchange.sync.receiving import Receiver
from lorepath.exchange.sync.state import LocalChanges, Place
from lorepath.repository import git, selecting
from lorepath.repository.git import Repository
from lorepath.results import Synced
from lorepath.stores import rows
from lorepath.stores.protocol import Store

JOB = "sync"
_MAX_TRIES = 30
# How often a push is tried while the branch is locked and does not move.
_TRIES_WHILE_LOCKED = 5
_LONGEST_PAUSE = 0.3
# If receiving alone leaves more memories than this to look at, the next send looks at all.
_MOST_UNSENT = 1_000
_TOO_LARGE = "Its file, with its revisions and links, would be over 50 MB."
_MOVED = "The address that git pushes to has changed."
_RESET = "The consent to publish is gone from the store."
_REMOVED = (
    "The branch has been deleted or rewritten, maybe to be rid of some text. If you have not "
    "received that redaction or purge, this brings the text back."
)


class SyncOptions(NamedTuple):
    place: Place
    pull: bool = False
    # For a dry run: a copy of the store, which receives the changes instead.
    copy: Store | None = None
    # Asks the user a yes/no question. With None, the answer is no.
    confirm: Callable[[str], bool] | None = None
    # Given for an automatic sync, which asks nothing.
    background: Activity | None = None


class SyncSession:
    def __init__(
        self, editor: Editor, project: str, repository: Repository, options: SyncOptions
    ) -> None:
        self._own_store = editor.store
        self._editor = editor._replace(store=options.copy or editor.store)
        self._project = project
        self._options = options
        self._is_dry_run = options.copy is not None
        self._branch = Branch(repository, options.place, options.background)
        self._consent = options.place.key_of(self._branch.push_addresses)
        self._key = options.place.key(repository)
        self._name = f"{quoted(options.place.branch)} of {quoted(options.place.remote)}"
        with editor.store.snapshot():
            self._state = state.load(editor.store, project, self._key)
        # The consent as the store had it when this sync last looked.
        self._stored_consent = (self._state.agreed, self._state.why_ask)
        self._result = Synced(sent=0, received=0, conflicts=[], held_back=[])
        # Memory ids: `_received` were changed by this sync, and `_touched` adds every file read.
        self._touched: set[str] = set()
        self._received: set[str] = set()
        self._manifest = Manifest(files.FORMAT, files.public_name(project))

    def run(self) -> Synced:
        tip = self._branch.fetch()
        locked = 0
        for _ in range(_MAX_TRIES):
            published = Published(self._branch, tip)
            self._receive(published)
            refusal = None if self._options.pull else self._send(published)
            if refusal is None:
                held = {(one.id, one.reason): one for one in self._result.held_back}
                self._result.held_back = list(held.values())
                self._result.received = len(self._received)
                if not self._is_dry_run:
                    state.choose(self._own_store, self._project, self._options.place)
                return self._result
            time.sleep(random.uniform(0, _LONGEST_PAUSE))
            refused_at, tip = tip, self._branch.fetch()
            # A push can fail on the ref lock before the competing push is visible, so retry then.
            locked = locked + 1 if tip == refused_at else 0
            if locked and (locked == _TRIES_WHILE_LOCKED or not refusal.may_be_a_race):
                raise LorepathError(f"Nothing was sent, since `git push` failed:\n{refusal.reason}")
        raise BusyError("Others kept pushing first, so nothing was sent. Sync again.")

    def ask_in_advance(self) -> bool:
        """Ask, offline, for consent to publish to these addresses. Return whether it is given.

        It doesn't settle the `warnings`, which only a sync that shows what it sends can do.
        """
        if self._state.agreed != self._consent:
            store = self._own_store
            with store.snapshot():
                own = selecting.own(store, self._project)
                count = store.count(own.replace(exclude_types=tuple(MIRRORED_TYPES)))
            question = self._question(f"up to {count:,} present and all later memories")
            if not (self._options.confirm and self._options.confirm(question)):
                return False
            self._state.agreed = self._consent
            self._save_state()
        return True

    def warnings(self) -> str | None:
        """Return every reason why the user must be asked before anything is sent."""
        known = self._state
        return sentences(
            _REMOVED if self._branch.source_key in known.removed else None,
            known.why_ask,
            _MOVED if known.agreed not in (None, self._consent) else None,
        )

    def _notice_removal(self, tip: str | None) -> None:
        """Compare the branch with its last known tip in the same repository."""
        known, source = self._state, self._branch.source_key
        last = known.tips.get(source) if known.tips else known.commit
        if not last or source in known.removed or (tip and self._branch.descends_from(tip, last)):
            return
        if not tip or self._branch.lacks_files_of(tip, last):
            known.removed.append(source)

    def _receive(self, published: Published) -> None:
        tip, last = published.commit, self._state.commit
        self._check_owner(tip)
        self._notice_removal(tip)
        if last and not (tip and self._branch.descends_from(tip, last)):
            self._state = replace(self._state, commit=None, is_replaced=True)
        since = self._state.commit
        changed = self._branch.paths(tip, since) if tip else []
        paths = {path for path in changed if path.startswith(files.FOLDER)}
        documents = self._read(published, paths.union(map(files.path_of, self._state.unread)))
        self._state.unread = []
        if documents:
            previous = Published(self._branch, since).of(one.id for one in documents)
            if reverted := list(filter(None, map(published.reverted, previous.values()))):
                self._apply(reverted, previous, published)
            self._apply(documents, previous, published)
        # If this sync sends nothing, the next must still look at what this one has changed.
        if self._state.mark is not None and not self._state.is_replaced:
            unsent = self._touched.union(self._state.held)
            self._state.is_replaced = len(unsent) > _MOST_UNSENT and self._options.pull
            self._state.held = [] if self._state.is_replaced else sorted(unsent)
        self._state.commit = tip
        self._save(tip)

    def _read(self, published: Published, paths: set[str]) -> list[Document]:
        """Parse the files at these paths. Invalid ones are reported in the result's `held_back`."""
        documents = published.at(sorted(paths))
        for path in sorted(paths):
            if not files.PATH.fullmatch(path):
                self._result.held_back.append(problem(path, "it is not a memory file"))
            elif path in published.problems:
                self._result.held_back.append(published.problems[path])
        # A file that is missing or unreadable deletes nothing. Whoever has its memory writes it.
        if len(documents) < len(list(filter(files.PATH.fullmatch, paths))):
            self._state.is_replaced = True
        return [one for one in documents if one.project in (None, self._manifest.project)]

    def _apply(
        self, documents: list[Document], previous: dict[str, Document], published: Published
    ) -> None:
        store, result = self._editor.store, self._result

        def is_published(link: LinkRecord) -> bool:
            found = published.of([link.from_id]).values()
            return any(one.id == link.id for document in found for one in document.links)

        local = self._local()
        with store.job(JOB):
            received = Receiver(self._editor, self._project, local, previous).receive(
                documents, is_published
            )
        rows.scrub_if_due(store)
        self._received |= received.changed
        self._touched |= received.changed | {one.id for one in documents}
        self._state.unread = sorted(received.incomplete.union(self._state.unread))
        result.conflicts += received.conflicts
        result.erased += received.erased
        result.held_back += received.skipped

    def _send(self, published: Published) -> Refusal | None:
        """Push the files that have news for the branch."""
        if self._options.background:
            self._options.background.is_sending = True
        tip = published.commit
        is_old_format = tip is not None and self._manifest.format < files.FORMAT
        if tip and is_old_format:
            self._touched |= published.mark_outdated(self._branch.paths(tip, None))
        outgoing, local = self._outgoing(published)
        if unreceived := outgoing.unreceived:
            # The events of these files have been received, or are lost with a rollback.
            self._apply(unreceived, {one.id: one for one in unreceived}, published)
            outgoing, local = self._outgoing(published)
        written = self._written(outgoing, published)
        count = len(written)
        if (written or is_old_format) and not self._is_dry_run:
            self._refuse_if_blocked()
            self._ask_to_send(count)
            if tip is None or is_old_format:
                written[files.MANIFEST] = files.manifest(self._manifest.project)
            if not self._branch.read(tip, files.NO_DEPLOYMENTS):
                written |= files.NO_DEPLOYMENTS
            # Some hosts honour `[skip ci]` only at the start of the message.
            message = f"[skip ci] Sync {counted(count, 'memory', 'memories')}"
            tip = self._branch.commit(tip, written, self._editor.signer.author, message)
            if refusal := self._branch.push(tip):
                return refusal
            self._result.note = sentences(*self._branch.push_to_mirrors(tip))
        if not self._is_dry_run:
            sending.note_as_sent(self._editor.store, outgoing)
        held = {*outgoing.waiting, *(one.id for one in outgoing.held_back)}
        held.update(one.id for one in outgoing.unreceived if one.memory)
        self._state = replace(
            self._state,
            commit=tip,
            mark=local.watermark,
            held=sorted(held),
            unfit=outgoing.unfit,
            is_replaced=False,
        )
        self._save(tip)
        self._result.sent = count
        self._result.held_back += outgoing.held_back
        return None

    def _outgoing(self, published: Published) -> tuple[sending.Outgoing, LocalChanges]:
        store, local = self._editor.store, self._local()
        with store.snapshot():
            sender = sending.Sender(store, self._project, self._manifest.project, local, published)
            return sender.outgoing(self._touched), local

    def _written(self, outgoing: sending.Outgoing, published: Published) -> dict[str, bytes]:
        """Serialize the files to push. Mutates `outgoing` to hold back those that are too large."""
        written = {}
        for id, document in list(outgoing.documents.items()):
            path, data = files.path_of(id), files.written(document)
            if len(data) > branch.LARGEST_FILE:
                del outgoing.documents[id]
                outgoing.hold_unfit(id, _TOO_LARGE)
            elif data != published.data.get(path):
                written[path] = data
        return written

    def _local(self) -> LocalChanges:
        with self._own_store.snapshot():
            return LocalChanges(self._own_store, self._state)

    def _save(self, tip: str | None) -> None:
        tips = self._state.tips | {self._branch.source_key: tip}
        self._state.tips = {source: one for source, one in tips.items() if one}
        if not self._is_dry_run:
            self._branch.remember(tip)
            self._save_state()

    def _save_state(self) -> None:
        state.save(self._own_store, self._project, self._key, self._with_present_consent)
        self._stored_consent = (self._state.agreed, self._state.why_ask)

    def _with_present_consent(self) -> state.State:
        """Take in consent that was given during this sync, and raise if it was taken back."""
        stored = state.load(self._own_store, self._project, self._key)
        consent = (stored.agreed, stored.why_ask)
        own = (self._state.agreed, self._state.why_ask)
        if consent not in (self._stored_consent, own):
            if stored.why_ask or not stored.agreed:
                raise BusyError(f"{stored.why_ask or _RESET} That stopped this sync. Sync again.")
            if own == self._stored_consent:
                self._state.agreed, self._state.why_ask = consent
            self._stored_consent = consent
        return self._state

    def _check_owner(self, tip: str | None) -> None:
        """Raise if the branch belongs to another project, unless the user agrees to use it."""
        # Check an unpushed local branch of that name too: it may hold the user's own work.
        if (commit := tip or self._branch.local_tip()) is None:
            return
        manifest = self._branch.read(commit, [files.MANIFEST]).get(files.MANIFEST)
        found = files.read_manifest(manifest, self._name)
        ours, theirs = files.public_name(self._project), found.project
        self._manifest = found if tip else self._manifest
        if (
            tip is None
            or ours in (theirs, git.ALIASES.get(theirs))
            or theirs == self._state.accepted
        ):
            return
        question = (
            f"The branch {self._name} has the memory of the project {quoted(theirs)}, and this is "
            f"{quoted(ours)}. Sync with it anyway, as after a fork?"
        )
        if self._options.background:
            raise ConsentNeededError("Nothing was exchanged: the branch is another project's.")
        if not (self._options.confirm and self._options.confirm(question)):
            raise ValidationError(f"{question} Nothing was changed. If so, add --yes.")
        self._state.accepted = theirs

    def _refuse_if_blocked(self) -> None:
        if others := self._branch.in_the_way:
            raise ValidationError(
                f"Git can't create the branch {self._name}, since the branch {quoted(others[0])} "
                "is in the way. Nothing was sent. Rename that one, or choose another with --branch."
            )

    def _ask_to_send(self, count: int) -> None:
        """Ask for consent, unless the user has given it for these addresses and it still holds."""
        store = self._own_store
        with store.snapshot():
            known = self._with_present_consent()
            if self._options.background and not automatic.is_on(store, self._project):
                raise ConsentNeededError("Nothing was sent: the automatic sync was turned off.")
        if known.agreed == self._consent and not self.warnings():
            return
        if self._options.background:
            why = self.warnings() or "Nobody has agreed to publish to this address yet."
            raise ConsentNeededError(
                f"Nothing was sent, since that needs a person's consent. {why}"
            )
        question = self._question(counted(count, "memory", "memories"))
        if not (self._options.confirm and self._options.confirm(question)):
            how = "add --yes" if self._options.confirm else "pass confirm=lambda question: True"
            raise ValidationError(f"{question} Nothing was sent. To send, {how}.")
        known.agreed, known.why_ask = self._consent, None
        known.removed = [one for one in known.removed if one != self._branch.source_key]
        state.set_only_receives(store, self._project, False)

    def _question(self, what: str) -> str:
        addresses = " and ".join(map(branch.shown, self._branch.push_addresses))
        question = (
            f"Publish {what} of {quoted(self._project)} on the branch {self._name}, at "
            f"{addresses}? Whoever can read that repository can then read them."
        )
        return f"{warnings} {question}" if (warnings := self.warnings()) else question
