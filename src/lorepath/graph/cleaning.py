"""The `Graph` methods for cleaning up: finding and redacting secrets, bulk deletion and undo."""

from collections.abc import Iterable, Mapping
from typing import Unpack

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.times import Moment
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, paged
from lorepath.model import Hit, MemoryName, Node, PaginatedResult, Progress, unwatched
from lorepath.results import DeletedMany, Redacted, Restored, Undone
from lorepath.search import browsing, names
from lorepath.search.filters import Filters
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores import rows


def _times_by_id(seen: Mapping[str, Moment]) -> dict[str, int]:
    if not isinstance(seen, Mapping):
        raise ValidationError("expected must give a time for each id.")
    return {id: times.parse(at, "expected") for id, at in seen.items()}


class Cleaning(Base):
    @paged
    def secrets(
        self, *, progress: Progress = unwatched, **paging: Unpack[Paging]
    ) -> PaginatedResult[Hit]:
        """Return a page of memories that contain a secret. `why` gives its kind and location.

        Scans every field, revision and link, including those of deleted memories, with no timeout.
        """
        from lorepath.edits import secrets

        request = PageRequest.of(**paging)
        with self._handle.snapshot() as store:
            found = secrets.in_store(store, progress)
            page = browsing.of_keys(store, "secrets", rows.keys_of(store, found), request)
        for hit in page:
            hit.why = found[hit.id]
        return page

    def redact(self, id: MemoryName, text: str | None = None) -> Redacted:
        """Permanently erase text from a memory, its revisions, its links and its merged copies.

        Args:
            id: The memory's id. Deleted memories are accepted.
            text: The text to erase, case-sensitive. The default is every recognized secret.

        Raises:
            NotFoundError: No memory has that id.
            ValidationError: The text is not there, or is in a Tana node or a note.
        """
        from lorepath.edits import redacting
        from lorepath.maintenance.rollback import copies

        if text is not None:
            text = validate.stored_text(text, "text", limits.CONTENT)
        result, changed = redacting.redact(self._editor(), names.text_of(id), text)
        for memory in changed:
            self._embed_again(None if memory.deleted else memory)
        result.copies = list(map(str, copies(self._handle)))
        return result

    def survivors(self, id: MemoryName | None = None) -> list[Node]:
        """Return the memories that a memory was merged into, which keep its text after `purge`.

        Args:
            id: As for `purge`.
        """
        from lorepath.edits.redacting import survivors_of

        with self._handle.snapshot() as store:
            if id is None:
                keys = [key for keys in rows.key_batches(store, deleted=True) for key in keys]
            else:
                keys = [
                    names.by_id(store, names.text_of(id), deleted_too=True, whole_only=True).key
                ]
            return survivors_of(store, store.memories(keys, chars=0).values())

    def delete_many(
        self,
        ids: Iterable[MemoryName] | None = None,
        *,
        dry_run: bool = False,
        **filters: Unpack[Filters],
    ) -> DeletedMany:
        """Delete, in one transaction, the memories with these ids or all that match the filters.

        Args:
            dry_run: List what would be affected, and change nothing.

        Raises:
            NotFoundError: No memory has one of the ids. Nothing is then deleted.
            ValidationError: A filter is blank, or there are neither ids nor filters, or both.
        """
        from lorepath.edits import removal

        listed = names.texts_of(ids, "ids")
        with self._editing(dry_run=dry_run) as editor:
            return removal.delete_many(editor, listed, filters, dry_run=dry_run)

    def _delete_as_seen(self, ids: list[str], seen: Mapping[str, Moment]) -> DeletedMany:
        """Delete memories, if those in `seen` still have that `updated_at`."""
        from lorepath.edits import removal

        if not ids:
            raise ValidationError("ids must name at least one memory to delete.")
        return removal.delete(self._editor(), ids, _times_by_id(seen))

    def restore_many(self, ids: Iterable[MemoryName]) -> list[Restored]:
        """Restore several memories at once. See `restore`.

        Raises:
            NotFoundError: No memory has one of the ids. Nothing is then restored.
            ValidationError: One of them is not deleted.
        """
        from lorepath.edits import restoring

        results = restoring.restore_many(self._editor(), names.texts_of(ids, "ids"))
        for _, survivor in results:
            self._embed_again(survivor)
        return [restored for restored, _ in results]

    def undo(self, *, author: str, since: Moment, dry_run: bool = False) -> Undone:
        """Undo an author's stores, edits, links, deletions and merges by making new changes.

        Later edits stay, unless they changed the same line or field.

        Args:
            author: As for `changes`.
            since: Undo the changes made at or after this time.
            dry_run: List what would be affected, and change nothing.

        Returns:
            The undone changes. Those that were skipped are in `left`, each with a `reason`, such as
            a later change by someone else.
        """
        name = validate.sought(author, "author").strip()
        start = times.parse_asked(since, "since")
        if not name or start is None:
            raise ValidationError("An undo needs an author and a time.")
        return self._undo(name, start, dry_run=dry_run)

    def _undo(
        self, author: str, since: int, *, only: set[int] | None = None, dry_run: bool = False
    ) -> Undone:
        from lorepath.edits import undoing

        with self._editing(dry_run=dry_run) as editor:
            result, ids = undoing.undo(editor, author, since, only=only, dry_run=dry_run)
        if self._semantic and ids:
            with editor.store.snapshot():
                changed = rows.memories_by_id(editor.store, ids).values()
            for memory in changed:
                self._embed_again(None if memory.deleted else memory)
        return result
