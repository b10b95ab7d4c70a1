"""The part of `Graph` that takes back what should not be there: a secret, or many changes."""

from collections.abc import Iterable
from typing import Unpack

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.times import Moment
from lorepath.errors import ValidationError
from lorepath.graph.base import Base
from lorepath.model import (
    DeletedMany,
    Hit,
    Node,
    PaginatedResult,
    Progress,
    Redacted,
    Restored,
    Undone,
    unwatched,
)
from lorepath.search import browsing, names
from lorepath.search.filters import Filters
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores import rows


class Cleaning(Base):
    def secrets(
        self, *, progress: Progress = unwatched, **paging: Unpack[Paging]
    ) -> PaginatedResult[Hit]:
        """A page of the memories that have a secret. Each row's `why` says what kind, and where.

        It reads every field, revision and link, of deleted memories too, and has no time limit.
        """
        from lorepath.edits import secrets

        request = PageRequest.of(**paging)
        with self._handle.snapshot() as store:
            found = secrets.in_store(store, progress)
            page = browsing.of_keys(store, "secrets", rows.keys_of(store, found), request)
        for hit in page:
            hit.why = found[hit.id]
        return page

    def redact(self, id: str, text: str | None = None) -> Redacted:
        """Erase a text for good from a memory, its revisions, its links and its merged copies.

        Args:
            id: The memory's id. It may be deleted.
            text: What to erase, in its exact letter case. The default is every recognized secret.

        Raises:
            NotFoundError: No memory has that id.
            ValidationError: The text is not there, or is in a Tana node or a note.
        """
        from lorepath.edits import redacting
        from lorepath.maintenance.rollback import copies

        if text is not None:
            text = validate.stored_text(text, "text", limits.CONTENT)
        result, changed = redacting.redact(self._editor(), id, text)
        for memory in changed:
            self._embed_again(None if memory.deleted else memory)
        result.copies = list(map(str, copies(self._handle)))
        return result

    def survivors(self, id: str | None = None) -> list[Node]:
        """The memories that keep a memory's text after `purge`, since it was merged into them.

        Args:
            id: As for `purge`.
        """
        from lorepath.edits.redacting import survivors_of

        with self._handle.snapshot() as store:
            if id is None:
                keys = [key for keys in rows.key_batches(store, deleted=True) for key in keys]
            else:
                keys = [names.by_id(store, id, deleted_too=True, whole_only=True).key]
            return survivors_of(store, store.memories(keys, chars=0).values())

    def delete_many(
        self, ids: Iterable[str] | None = None, *, dry_run: bool = False, **filters: Unpack[Filters]
    ) -> DeletedMany:
        """Delete in one transaction the memories with these ids, or all that pass the filters.

        Args:
            dry_run: Only list them.

        Raises:
            NotFoundError: No memory has one of the ids. Nothing is then deleted.
            ValidationError: A filter is blank, or there are neither ids nor filters, or both.
        """
        from lorepath.edits import removal

        listed = validate.strings(ids, "ids") if ids is not None else []
        with self._editing(dry_run=dry_run) as editor:
            return removal.delete_many(editor, listed, filters, dry_run=dry_run)

    def restore_many(self, ids: Iterable[str]) -> list[Restored]:
        """As `restore`, for several memories at once.

        Raises:
            NotFoundError: No memory has one of the ids. Nothing is then restored.
            ValidationError: One of them is not deleted.
        """
        from lorepath.edits import restoring

        results = restoring.restore_many(self._editor(), validate.strings(ids, "ids"))
        for _, survivor in results:
            self._embed_again(survivor)
        return [restored for restored, _ in results]

    def undo(self, *, author: str, since: Moment, dry_run: bool = False) -> Undone:
        """Take back an author's stores, edits, links, deletions and merges, by ordinary changes.

        Args:
            author: As for `changes`.
            since: From this time on.
            dry_run: Only list them.

        Returns:
            The changes that are taken back. Those in `left` each have a `reason`, such as that
            someone else has changed the same thing since.
        """
        from lorepath.edits import undoing

        name = validate.sought(author, "author").strip()
        start = times.parse_asked(since, "since")
        if not name or start is None:
            raise ValidationError("An undo needs an author and a time.")
        with self._editing(dry_run=dry_run) as editor:
            result, ids = undoing.undo(editor, name, start, dry_run=dry_run)
        if self._semantic and ids:
            with editor.store.snapshot():
                changed = rows.memories_by_id(editor.store, ids).values()
            for memory in changed:
                self._embed_again(None if memory.deleted else memory)
        return result
