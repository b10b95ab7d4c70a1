"""The `Graph` methods for planning: the briefing, projects, the work order and task claims."""

from collections.abc import Iterable
from typing import Unpack

from lorepath import limits
from lorepath.base import validate
from lorepath.domain import authors
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, ListOptions, Place, paged, split_options
from lorepath.model import MemoryName
from lorepath.repository import naming, selecting
from lorepath.repository.anchors.checker import Checker
from lorepath.results import Briefing, Claimed, Projects, Renamed, WorkOrder
from lorepath.search import names
from lorepath.search.filters import Filters
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Filter, Store


class Planning(Base):
    def brief(
        self,
        *,
        project_path: Place | None = None,
        files: Iterable[str] | None = None,
        max_characters: int = limits.BRIEFING,
    ) -> Briefing:
        """Return a briefing: key memories, open problems, ready tasks and recent memories.

        It covers one project plus global memories, without superseded memories or repeats.
        Key memories that are stale are in `needs_checking` instead.

        Args:
            project_path: The project. The default is the current one.
            files: Put memories about these files first, each with a `why`. Open problems and ready
                tasks lead their own lists, and other matches lead the key memories.
            max_characters: How long its text may be, from 1,000 to 36,000.
        """
        from lorepath.algorithms.planning import briefing
        from lorepath.exchange.sync import pending

        requested = naming.read(project_path, "project_path")
        project = self._project_or_current(requested)
        checkout = (requested and naming.checkout(requested)) or None
        if project == self._project:
            checkout = self._checkout or checkout
        paths = validate.strings(files, "files")
        most = validate.integer(max_characters, "max_characters", *limits.BRIEFING_RANGE)
        with self._within_budget() as store:
            to_sync = pending.note(store, project, checkout)
            return briefing.brief(
                store,
                briefing.BriefingOptions(project, checkout, paths, most, self._author, to_sync),
                self._at_hand(requested),
            )

    def projects(self) -> Projects:
        """List the projects, with the number of memories in each."""
        with self._within_budget() as store:
            return selecting.listed(store, self._project)

    def rename_project(self, old: Place, new: Place) -> Renamed:
        """Move all of a project's memories to a new name, merging the projects if it is in use.

        Args:
            old: The project, as `projects` lists it.
            new: A name, a folder, `.` for the current project, or `global` for none.

        Raises:
            NotFoundError: The old project has no memories.
        """
        from lorepath.edits import renaming

        old_text, new_text = naming.read(old, "old"), naming.read(new, "new")
        if not old_text or not new_text:
            raise ValidationError("Give the project's old name and its new one.")
        return renaming.rename(self._editor(), old_text, new_text)

    @paged
    def order(
        self,
        memory: MemoryName | None = None,
        *,
        ready: bool = False,
        all_types: bool = False,
        **options: Unpack[ListOptions],
    ) -> WorkOrder:
        """Return a page of the open tasks and problems in dependency order.

        A waits for B if A DEPENDS_ON or REQUIRES B, or B BLOCKS A. If A is PART_OF B, then B waits
        for A, and A inherits B's other dependencies.

        Args:
            memory: The id or title of a goal. Only the goal and its dependencies are listed.
            ready: List only unclaimed work in stage 0, which can start now.
            all_types: Include every memory that is not done, not only tasks and problems.
            **options: As for `search`. Work that the filters exclude still blocks other work.

        Returns:
            Hits with their `stage` and `waits_for`, and the first `loops` among them.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        request, filters = split_options(options)
        return self._order(memory, request, filters, ready=bool(ready), all_types=bool(all_types))

    def claim(
        self,
        memory: MemoryName | None = None,
        *,
        project_path: Place | None = None,
        tags: Iterable[str] | None = None,
        minutes: float = limits.CLAIM_MINUTES,
        release: bool = False,
        force: bool = False,
        as_: str | None = None,
    ) -> Claimed:
        """Claim a task atomically, so that nobody else starts it, or release a claim.

        A claim that one of this user's servers made before it exited is resumed, and comes first.

        Args:
            memory: Its id or title. Default: the first ready task. Claiming again renews a claim.
            project_path, tags: Filters for picking a ready task. Default: the current project.
            minutes: How long the claim lasts.
            release: Release the claim instead. With `force`, even if someone else holds it.
            as_: The claimant's name. The default is the author's.

        Raises:
            ConflictError: Someone else has claimed it.
            ValidationError: It is done, or still waiting.
        """
        from lorepath.algorithms.planning import claiming

        memory = names.text_of(memory)
        editor = self._editor()
        name = authors.name(validate.sought(as_ or "", "as"))
        claimant = claiming.Claimant(name or editor.claimant, self._author)
        if release:
            if not memory:
                raise ValidationError("Name the task to release.")
            return claiming.release(editor.store, memory, claimant, force=force)
        is_number = isinstance(minutes, int | float) and not isinstance(minutes, bool)
        if not is_number or not 0 < minutes <= limits.MOST_CLAIM_MINUTES:
            raise validate.refusal("minutes", "must be a number above 0, and at most one year.")
        requested = naming.read(project_path, "project_path")
        project = self._project_or_current(requested)
        with editor.store.snapshot():
            where = selecting.own(editor.store, project)
        where = where.replace(tags=validate.sought_tags(tags, "tags"))
        if self._server and not name:
            self._server.show(claimant.name, 60 * minutes)
        return claiming.claim(editor.store, claiming.ClaimRequest(memory, where, claimant, minutes))

    def _order(
        self,
        memory: MemoryName | None,
        request: PageRequest,
        filters: Filters,
        *,
        ready: bool = False,
        all_types: bool = False,
        words: str = "",
    ) -> WorkOrder:
        from lorepath.algorithms.planning import work_order

        def ask(store: Store, where: Filter, _: Checker) -> WorkOrder:
            goal = names.resolve(store, memory) if memory else None
            options = work_order.OrderOptions(goal, ready, all_types, words)
            return work_order.order(store, options, where, request)

        return self._filtered(filters, ask)
