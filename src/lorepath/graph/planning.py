"""The part of `Graph` that says where to start: the briefing, the projects and the work order."""

from collections.abc import Iterable
from typing import Unpack

from lorepath import limits
from lorepath.base import validate
from lorepath.domain import authors
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, ListOptions, Place, split_options
from lorepath.model import Briefing, Claimed, Projects, Renamed, WorkOrder
from lorepath.repository import naming, selecting
from lorepath.repository.anchors.checker import Checker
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
        """What to know on starting work: key memories, open problems, ready tasks and the latest.

        They are those of one project, and global ones. None is superseded, or listed twice.
        Key memories that are stale are in `needs_checking` instead.

        Args:
            project_path: The project. The default is the current one.
            files: Lead with what is known about these. Such a hit has a `why`, and stands first
                in its list or, if it is no open problem or ready task, among the key memories.
            max_characters: How long its text may be, from 1,000 to 36,000.
        """
        from lorepath.algorithms.planning import briefing
        from lorepath.exchange.sync import pending

        asked = naming.read(project_path, "project_path")
        project = naming.named(asked, self._project) if asked else self._project
        checkout = (asked and naming.checkout(asked)) or None
        if project == self._project:
            checkout = self._checkout or checkout
        paths = validate.strings(files, "files")
        most = validate.integer(max_characters, "max_characters", *limits.BRIEFING_RANGE)
        with self._within_budget() as store:
            to_sync = pending.note(store, project, checkout)
            return briefing.brief(
                store,
                briefing.BriefingOptions(project, checkout, paths, most, to_sync),
                self._at_hand(asked),
            )

    def projects(self) -> Projects:
        """The projects that memories are of, with how many each has."""
        with self._within_budget() as store:
            return selecting.listed(store, self._project)

    def rename_project(self, old: Place, new: Place) -> Renamed:
        """Move all of a project's memories to another name. If that has some too, they are joined.

        Args:
            old: The project, as `projects` lists it.
            new: A name, a folder, `.` for the current project, or `global` for none.

        Raises:
            NotFoundError: No memory is of the old project.
        """
        from lorepath.edits import renaming

        old_text, new_text = naming.read(old, "old"), naming.read(new, "new")
        if not old_text or not new_text:
            raise ValidationError("Give the project's old name and its new one.")
        return renaming.rename(self._editor(), old_text, new_text)

    def order(
        self,
        memory: str | None = None,
        *,
        ready: bool = False,
        all_types: bool = False,
        **options: Unpack[ListOptions],
    ) -> WorkOrder:
        """A page of the open tasks and problems, each after all that it waits for.

        A waits for B if A DEPENDS_ON or REQUIRES B, or B BLOCKS A. A whole waits for what is
        PART_OF it, and a part for whatever else its whole waits for.

        Args:
            memory: The id or title of a goal. Only it, and all that it waits for, are listed.
            ready: List only stage 0, which can start now, and is not claimed.
            all_types: Count every memory that is not done.
            **options: As for `search`. What they leave out still holds others up.

        Returns:
            Hits with their `stage` and `waits_for`, and the first `loops` among them.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        request, filters = split_options(options)
        return self._order(memory, request, filters, ready=bool(ready), all_types=bool(all_types))

    def claim(
        self,
        memory: str | None = None,
        *,
        project_path: Place | None = None,
        tags: Iterable[str] | None = None,
        minutes: float = limits.CLAIM_MINUTES,
        release: bool = False,
        force: bool = False,
        as_: str | None = None,
    ) -> Claimed:
        """Take a task in one atomic step, so that nobody else starts it; or give it up.

        Args:
            memory: Its id or title. With none, the first ready one. Your own claim is renewed.
            project_path, tags: Where to look for the first. The default is the current project.
            minutes: How long the claim lasts.
            release: Give it up instead. With `force`, whoever has it.
            as_: The claimant's name. The default is the author's.

        Raises:
            ConflictError: Someone else has claimed it.
            ValidationError: It is done, or still waiting.
        """
        from lorepath.algorithms.planning import claiming

        editor = self._editor()
        claimant = authors.name(validate.sought(as_ or "", "as")) or editor.claimant
        if release:
            if not memory:
                raise ValidationError("Name the task to release.")
            return claiming.release(editor.store, memory, claimant, force=force)
        is_number = isinstance(minutes, int | float) and not isinstance(minutes, bool)
        if not is_number or not 0 < minutes <= limits.MOST_CLAIM_MINUTES:
            raise validate.refusal("minutes", "must be a number above 0, and at most a year's.")
        asked = naming.read(project_path, "project_path")
        project = naming.named(asked, self._project) if asked else self._project
        with editor.store.snapshot():
            where = selecting.own(editor.store, project)
        where = where.replace(tags=validate.sought_tags(tags, "tags"))
        return claiming.claim(editor.store, claiming.ClaimRequest(memory, where, claimant, minutes))

    def _order(
        self,
        memory: str | None,
        request: PageRequest,
        filters: Filters,
        *,
        ready: bool = False,
        all_types: bool = False,
        words: str = "",
        with_cuts: bool = False,
    ) -> WorkOrder:
        from lorepath.algorithms.planning import work_order

        def ask(store: Store, where: Filter, _: Checker) -> WorkOrder:
            goal = names.resolve(store, memory) if memory else None
            asked = work_order.OrderOptions(goal, ready, all_types, words)
            return work_order.order(store, asked, where, request, with_cuts=with_cuts)

        return self._filtered(filters, ask)
