"""The `Graph` methods for review: revisions, the change feed, stale memories and merging."""

from collections.abc import Iterable
from typing import Unpack

from lorepath.base import times, validate
from lorepath.base.text import caseless
from lorepath.base.times import Moment
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, ListOptions, Place, explained, paged, split_options
from lorepath.history import feed
from lorepath.model import Hit, Memory, MemoryName, PaginatedResult
from lorepath.repository import naming, selecting
from lorepath.repository.anchors.checker import Checker
from lorepath.results import Change, Duplicates, Merged, Revision
from lorepath.search import browsing, names
from lorepath.search.filters import read_filters
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores.protocol import EventFilter


class Reviewing(Base):
    @paged
    def revisions(self, memory: MemoryName, **paging: Unpack[Paging]) -> PaginatedResult[Revision]:
        """Return a page of a memory's revisions, newest first, each with its diff.

        Args:
            memory: Its id or title.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        return self._revisions(memory, masks=False, **paging)

    def _revisions(
        self, memory: MemoryName, *, masks: bool, **paging: Unpack[Paging]
    ) -> PaginatedResult[Revision]:
        from lorepath.history import diffs

        request = PageRequest.of(**paging)
        with self._within_budget() as store:
            key = names.resolve(store, memory).key
            return diffs.page(store, store.memories([key])[key], request, masks=masks)

    def revert(self, id: MemoryName, revision: int) -> Memory:
        """Make a new revision that has the fields of an earlier one.

        Raises:
            NotFoundError: No memory has that id, or it has no such revision.
        """
        return self._revert(id, revision)

    def _revert(
        self, id: MemoryName, revision: int, expected_updated_at: Moment | None = None
    ) -> Memory:
        from lorepath.edits import memories

        number = validate.integer(revision, "revision", 1)
        expected = times.parse_optional(expected_updated_at, "expected_updated_at")
        editor = self._editor()
        updated = memories.revert(editor, names.text_of(id), number, expected)
        self._embed_again(updated.memory)
        return memories.shown(editor.store, updated)

    def _choose(self, id: str, version: str, expected_updated_at: Moment | None) -> Memory:
        """Settle a sync conflict in favour of the version that lost it."""
        from lorepath.edits import conflicts, memories

        expected = times.parse_optional(expected_updated_at, "expected_updated_at")
        editor = self._editor()
        updated = conflicts.choose(editor, id, version, expected)
        self._embed_again(updated.memory)
        return memories.shown(editor.store, updated)

    @paged
    def changes(
        self,
        *,
        since: Moment | None = None,
        author: str | None = None,
        project_path: Place | None = None,
        **paging: Unpack[Paging],
    ) -> PaginatedResult[Change]:
        """Return a page of the change feed: who changed what and when, newest first.

        Args:
            since: From this time on.
            author: By this author, in any letter case. `ada (cursor)` is found by either name.
            project_path: Only changes to memories that were in this project at the time, including
                links into the project and moves out of it.
        """
        return self._changes(since, author, project_path, PageRequest.of(**paging))

    def _changes(
        self,
        since: Moment | None,
        author: str | None,
        project_path: Place | None,
        request: PageRequest,
        show: feed.Show = feed.shown,
    ) -> PaginatedResult[Change]:
        asked = naming.read(project_path, "project_path")
        where = EventFilter(
            since=times.parse_asked(since, "since"),
            author=caseless(validate.sought(author or "", "author")) or None,
        )
        with self._within_budget() as store:
            if asked:
                where = where._replace(projects=selecting.keys_of(store, asked, self._project))
            page = feed.page(store, where, request, show)
            if asked and not page.total_count:
                page.note = selecting.why_unmatched(store, asked, self._project)
            return page

    @paged
    def duplicates(
        self,
        **options: Unpack[ListOptions],
    ) -> PaginatedResult[Duplicates]:
        """Return a page of groups of likely duplicates, compared by words within each project.

        It reads every memory that passes the filters, and has no time limit.
        """
        from lorepath.search import duplicates

        request, filters = split_options(options)
        with self._handle.snapshot() as store:
            reader = self._reader(store, filters)
            page = duplicates.groups_page(store, read_filters(reader, filters), request)
            return explained(page, reader, filters)

    @paged
    def stale(
        self, *, project_path: Place | None = None, **paging: Unpack[Paging]
    ) -> PaginatedResult[Hit]:
        """Return a page of memories about code that is gone or changed in the working tree.

        Args:
            project_path: The project. The default is the current one.

        Raises:
            ValidationError: The project's checkout is not available locally, or git is missing.
        """
        request = PageRequest.of(**paging)
        asked = naming.read(project_path, "project_path")
        project = self._project_or_current(asked)
        at_hand = self._at_hand(asked)
        if not project or not (checkout := at_hand.checkout_of(project)):
            raise ValidationError(
                "There is no code to check against. Run this inside the project's git repository, "
                "or pass --project FOLDER. Git must be installed."
            )
        checkout.refuse_if_unusable()
        with self._handle.snapshot() as store:
            checker = Checker(store, at_hand, self._settings.read_timeout)
            return browsing.stale_page(store, checker, project, request)

    def confirm(self, id: MemoryName) -> Memory:
        """Mark a memory as still true. Equivalent to `update(id, confirm=True)`.

        Raises:
            NotFoundError: No memory has that id.
        """
        from lorepath.edits import memories

        editor = self._editor()
        return memories.shown(
            editor.store,
            memories.update(editor, names.text_of(id), memories.Edit({}, confirm=True)),
        )

    def merge(self, into: MemoryName, ids: Iterable[MemoryName]) -> Merged:
        """Merge memories into one, which gains their links, tags, files and any differing text.

        The survivor is open if any of them was, and gets the highest importance. The merged ids
        then resolve to it. Restoring a merged memory undoes its part of the merge.

        Args:
            into: The id of the memory that stays.
            ids: The ids of the memories to merge into it.

        Returns:
            What was done. A link whose copy would close a cycle is in `refused`, and the `note`
            names any type or project that the merge discarded.

        Raises:
            NotFoundError: No memory has one of the ids. Nothing is then changed.
        """
        from lorepath.edits.merging import merge

        result, survivor = merge(self._editor(), names.text_of(into), names.texts_of(ids, "ids"))
        self._embed_again(survivor)
        return result
