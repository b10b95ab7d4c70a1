"""The `Graph` methods that store, read, update and delete single memories."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.canonical import is_unexpanded
from lorepath.base.text import sentences
from lorepath.base.times import Moment
from lorepath.domain.memory import TEXT_FIELDS, MemoryRecord, checked_fields
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.graph.base import Base, Place, paged
from lorepath.model import Hit, Memory, MemoryName, PaginatedResult, Relationship
from lorepath.repository import naming
from lorepath.repository.anchors.checker import Checker
from lorepath.results import Deleted, Glance, Restored
from lorepath.search import browsing, names, outlines, relationships
from lorepath.search.hits import newest_successors
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores.protocol import Embedding, Store

_RELATIONSHIPS_SHOWN = 20
_OUTLINE_CUT = (
    f"The outline stops after {limits.OUTLINE} rows. Use a smaller depth, or start at a child node."
)
_NO_PROJECT_SET = (
    "No project is set, so this memory is global, and is in every project's briefing. If it is "
    "about one project, give it that project's folder or name."
)


class Memories(Base):
    def store(
        self,
        *,
        type: str,
        title: str,
        content: str,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        context: Mapping[str, Any] | None = None,
        project_path: Place | None = None,
        status: str | None = None,
        files: Iterable[str] | None = None,
        links: Iterable[tuple[str, MemoryName] | Mapping[str, MemoryName]] | None = None,
        id: MemoryName | None = None,
    ) -> Memory:
        """Store a new memory or, with `id`, write one idempotently.

        Args:
            type: Such as `problem`, `solution`, `decision`, `command` or `general`.
            title: Up to 500 characters.
            content: Up to 1,000,000 characters.
            summary: A line or two for lists, up to 2,000 characters.
            tags: Up to 100. They are stored in lower case.
            importance: From 0 to 1. The default is 0.5.
            context: Any JSON object of up to 64 KB. A `project_path` in it names the project.
            project_path: Its project, or `global` for none. The default is the current one.
            status: `open` or `done`.
            files: The paths that it is about. They are added to `files_involved` in the context.
            links: Outgoing links, each a pair of a type and a memory's id or title, or a mapping
                with `type` and `memory`. If any link fails, nothing is stored.
            id: An id of your own, of up to 200 characters. If the project has that memory, the call
                replaces all its fields, as a new revision, and adds the links that it lacks.
                Repeating a call changes nothing.

        Returns:
            The memory. Its `duplicates` names any others with the same title and content;
            `similar` has up to three of its project that may say the same; and its `note` warns of
            a secret in it, or of a loop that its links have closed.

        Raises:
            ValidationError: The `id` is that of a deleted, merged or mirrored memory, or of
                another project's.
            NotFoundError: A memory to link to does not exist.
            CycleError: Its links would close a loop, and `LOREPATH_STRICT_CYCLES` is set.
        """
        from lorepath.edits import memories, upserting
        from lorepath.edits.fields import read_files, with_more_files
        from lorepath.edits.links import read_onward

        fields = checked_fields(
            type=type,
            title=title,
            content=content,
            summary=summary,
            tags=tags,
            importance=importance,
            context=context,
            status=status,
        )
        onward = read_onward(links)
        chosen = None if id is None else upserting.read_id(names.text_of(id))
        draft = memories.draft(with_more_files(fields, read_files(files)), self._author, chosen)
        asked = naming.read(project_path, "project_path")
        memory = naming.stored(draft, asked, self._project)
        vectors = self._semantic.vectors_for(memory) if self._semantic else {}
        editor = self._editor(asked or memory.context_path)
        # Look for similar memories before the write, so that other writers don't wait for it.
        with editor.store.snapshot():
            linked = names.resolve_all(editor.store, [link.memory for link in onward])
            linked += editor.store.find([chosen]).values() if chosen else ()
            embedding = vectors.get(memory.id)
            alike = self._similar(editor.store, memory, embedding, {one.key for one in linked})
        write = upserting.put if chosen else memories.add
        added = replace(write(editor, memory, vectors, onward), similar=alike)
        names_no_project = not memory.context_path and (not asked or is_unexpanded(asked))
        if self._warns_of_global and names_no_project:
            added.note = sentences(added.note, _NO_PROJECT_SET)
        return added

    def _similar(
        self, store: Store, memory: MemoryRecord, embedding: Embedding | None, skipped: set[int]
    ) -> list[Hit]:
        """Return the stored memories that may say the same as a new one, except the `skipped`."""
        from lorepath.search import duplicates

        cosines = {}
        if self._semantic and embedding:
            cosines = self._semantic.close_to(store, memory, embedding, duplicates.CLOSE_IN_MEANING)
        return duplicates.similar(store, memory, cosines, skipped)

    def get(
        self,
        memory: MemoryName,
        *,
        include_relationships: bool = True,
        outline_depth: int = 0,
        revision: int | None = None,
        section: str | None = None,
    ) -> Memory:
        """Read a whole memory.

        Args:
            memory: Its id or title.
            include_relationships: Whether to include its first 20 current relationships, their
                total count, and its best five `implied_links`.
            outline_depth: Give the `outline` of a Tana node, down to this depth of at most 10. It
                has up to 500 rows, and the memory's `note` says if there are more.
            revision: Give its fields as they were in this revision, from 1.
            section: Give as `content` only the section under this heading, such as a row's
                `section`, with its subsections.

        Raises:
            NotFoundError: No memory has that id or title, or it has no such section.
        """
        from lorepath.history import revisions
        from lorepath.search import sections, solutions
        from lorepath.search.implied.links import ImpliedLinks

        depth = validate.integer(outline_depth, "outline_depth", 0, limits.OUTLINE_DEPTH)
        with self._handle.snapshot() as store:
            key = names.resolve(store, memory).key
            record = store.memories([key])[key]
            version = record
            if revision is not None:
                number = validate.integer(revision, "revision", 1)
                version = revisions.as_it_was(store, record, number)
            whole = Memory.of(version, naming.of_memory(version))
            if version is not record:
                whole.note = f"This is an earlier revision. The latest is {record.revision}."
            else:
                checker = Checker(store, self._at_hand())
                whole.stale = checker.stale([key]).get(key) if whole.project else None
                whole.note = checker.note
            if section is not None and validate.sought(section, "section").strip():
                whole.section, whole.content = sections.named(whole.content, section)
            whole.superseded_by = newest_successors(store, [key]).get(key)
            if record.type in PROBLEM_TYPES:
                whole.solved_by = solutions.of(store, [key]).get(key)
            if include_relationships:
                whole.relationships, whole.relationships_total = _first_links(store, record)
                if version is record:
                    whole.implied_links = ImpliedLinks(store).best(key)
            if depth:
                whole.outline, is_cut = outlines.outline(store, key, depth)
                whole.note = sentences(whole.note, _OUTLINE_CUT if is_cut else None)
            return whole

    def glance(self, ids: Iterable[MemoryName]) -> list[Glance]:
        """Return the title, location and link count of many memories at once.

        Args:
            ids: Ids, not titles. Unknown ids are skipped.
        """
        from lorepath.algorithms.traversal import neighbourhood

        with self._handle.snapshot() as store:
            return neighbourhood.glances(store, names.texts_of(ids, "ids"))

    def update(
        self,
        id: MemoryName,
        *,
        type: str | None = None,
        title: str | None = None,
        content: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        context: Mapping[str, Any] | None = None,
        project_path: Place | None = None,
        status: str | None = None,
        files: Iterable[str] | None = None,
        append: str | None = None,
        expected_updated_at: Moment | None = None,
        confirm: bool = False,
    ) -> Memory:
        """Replace each given field entirely. The fields are the same as for `store`.

        An empty `summary` or `status` clears that field. The old version is kept as a revision.

        Args:
            id: The memory's id.
            files: The paths that it is about, in place of those that it had. `[]` clears them.
            append: Text to add to the content, on a new line.
            expected_updated_at: The `updated_at` that the caller last read, for optimistic locking.
            confirm: Mark the memory as still true, and record its code anchors again.

        Returns:
            The memory, with a `note` if nothing changed, or if the content changed but not the
            summary. Marking it done releases its claim, and `unblocked` lists the work now ready.

        Raises:
            NotFoundError: No memory has that id.
            ConflictError: The memory was edited after `expected_updated_at`.
            ValidationError: It is a Tana node or a note, which only an import changes.
        """
        from lorepath.edits import memories
        from lorepath.edits.fields import read_appendix, read_files

        fields = checked_fields(
            type=type,
            title=title,
            content=content,
            summary=summary,
            tags=tags,
            importance=importance,
            context=context,
            status=status,
        )
        edit = memories.Edit(
            fields,
            files=read_files(files),
            append=read_appendix(append),
            project=naming.read(project_path, "project_path"),
            expected_updated=times.parse_optional(expected_updated_at, "expected_updated_at"),
            confirm=bool(confirm),
        )
        editor = self._editor(edit.project)
        updated = memories.update(editor, names.text_of(id), edit)
        if edit.append or fields.keys() & TEXT_FIELDS:
            self._embed_again(updated.memory)
        return memories.shown(editor.store, updated)

    def delete(self, id: MemoryName) -> Deleted:
        """Soft-delete a memory and hide its links. `restore` brings them back, until `purge`.

        Args:
            id: The memory's id.

        Raises:
            NotFoundError: No memory has that id.
            ValidationError: It is a Tana node or a note, which only an import removes.
        """
        from lorepath.edits import removal

        result = removal.delete(self._editor(), [names.text_of(id)])
        (node,) = result.memories
        return Deleted(node.id, node.name, result.note)

    def restore(self, id: MemoryName) -> Restored:
        """Bring back a deleted memory with its links, or undo its part of a merge.

        Args:
            id: The memory's id, as `deleted` lists it.

        Returns:
            What was restored. A link that would close a cycle is ended, and listed in `refused`.

        Raises:
            NotFoundError: No memory has that id, or it was purged.
            ValidationError: The memory is not deleted.
        """
        from lorepath.edits import restoring

        restored, survivor = restoring.restore(self._editor(), names.text_of(id))
        self._embed_again(survivor)
        return restored

    def purge(self, id: MemoryName | None = None) -> int:
        """Permanently erase memories and their revisions, and return how many.

        `survivors` and `copies` say where their text may remain.

        Args:
            id: The full id of one memory, deleted or not. The default is all deleted memories.

        Raises:
            NotFoundError: No memory has that id.
        """
        from lorepath.edits import removal

        return removal.purge(self._editor(), names.text_of(id))

    @paged
    def deleted(self, **paging: Unpack[Paging]) -> PaginatedResult[Hit]:
        """Return a page of the deleted memories that can be restored, last stored first."""
        request = PageRequest.of(**paging)
        with self._handle.snapshot() as store:
            return browsing.deleted(store, request)


def _first_links(store: Store, memory: MemoryRecord) -> tuple[list[Relationship], int]:
    """Return the current relationships that `get` shows, and the number of all of them."""
    first = store.link_page(memory.key, "current", _RELATIONSHIPS_SHOWN)
    links = first.links
    if memory.mirror.children:
        links = outlines.first_links(store, memory.key, _RELATIONSHIPS_SHOWN)
    return relationships.with_titles(store, links), first.total
