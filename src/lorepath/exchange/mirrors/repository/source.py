"""A repository's default branch as a source to import."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from lorepath.base import times
from lorepath.base.text import printable
from lorepath.domain import ownership
from lorepath.domain.vocabulary import NOTE
from lorepath.errors import LorepathError
from lorepath.exchange.formats.source import Options, job_name
from lorepath.exchange.mirrors.cache import Cache
from lorepath.exchange.mirrors.updating import update
from lorepath.exchange.reconcile import tally
from lorepath.model import Progress
from lorepath.repository import documents, selecting
from lorepath.repository.git import Repository
from lorepath.results import ImportReport, InitReport
from lorepath.stores import rows
from lorepath.stores.meta import MIRRORED_COMMITS
from lorepath.stores.protocol import Store, WriteSet

if TYPE_CHECKING:
    from lorepath.exchange.mirrors.notes.known import Stored
    from lorepath.exchange.mirrors.repository.reading import CommittedFiles

FORMAT = "repository"
_UNKNOWN = "statuses that are missing or not understood (those records are not key memories)"
_MISSING = "mentions of a superseded or superseding record that was not found"


@dataclass
class RepositorySource:
    project: str
    checkout: Repository
    tip: documents.Tip
    # The result, set by `write_to`.
    found: InitReport = field(init=False)

    @property
    def name(self) -> str:
        """The name used in the change feed and for the job. It is the same in every clone."""
        return f"the documents of {self.project}"

    def has_news(self, store: Store) -> bool:
        """Whether the branch differs from the mirror and is not older than the mirrored commit."""
        if self.tip.time < MIRRORED_COMMITS.get(store, self.project, 0):
            return False
        return not self._cache(store).report(lambda: self.tip.tree)

    def read_ahead(self, store: Store, progress: Progress) -> None:
        self._files.read_changed(self._stored(store).known.values(), progress)

    def check(self) -> None:
        """Do nothing: an error in one document does not stop the import of the others."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        # Imported here, so that a refresh with nothing to do loads no parser.
        from lorepath.exchange.mirrors.notes import source
        from lorepath.exchange.mirrors.repository.contents import Documents

        files, cache, stored = self._files, self._cache(store), self._stored(store)
        vault, token = source.read_vault(
            cache, files, stored, job_name(self.name), options.progress
        )
        contents = Documents(vault, files)
        report = source.new_report(FORMAT, files)
        update(store, contents, report, options)
        source.complete(report, vault)
        time = min(self.tip.time, times.now() // times.SECOND)
        rows.apply(store, WriteSet(meta=MIRRORED_COMMITS.put(self.project, time)))
        if not files.lacks_blobs and not options.screen.refused:
            cache.finish(token, self.tip.tree, ImportReport(FORMAT))

        unknown = sum(not record.is_known for record in contents.records.values())
        tally(report.left_out, {**files.listing.left_out, _UNKNOWN: unknown})
        tally(report.left_out, {_MISSING: contents.missing})
        accepted = {id for id, record in contents.records.items() if record.is_accepted}
        self.found = InitReport(
            project=self.project,
            branch=self.tip.branch,
            decisions=len(contents.records),
            accepted=len(accepted - contents.superseded),
            superseded=len(contents.superseded),
            notes=len(contents.ids) - len(contents.records),
            imported=report,
        )
        return report

    @cached_property
    def _files(self) -> "CommittedFiles":
        from lorepath.exchange.mirrors.repository.reading import CommittedFiles

        listed = documents.list_files(self.checkout, self.tip)
        if listed is None:
            raise LorepathError(printable(f"Git could not list the files of {self.tip.branch}."))
        origin = ownership.repository_origin(self.project)
        return CommittedFiles(self.checkout, self.tip, listed, origin)

    def _stored(self, store: Store) -> "Stored":
        from lorepath.exchange.mirrors.notes import known

        with store.snapshot():
            origins = selecting.mirror_origins(store, self.project)
        return known.of_origins(store, self._files.listing.root, origins, self.project)

    def _cache(self, store: Store) -> Cache:
        return Cache(store, ownership.repository_origin(self.project), NOTE)
