"""A folder of notes as a source to import."""

from pathlib import Path
from typing import NamedTuple

from lorepath.errors import ValidationError
from lorepath.formats.import_file import ImportFile
from lorepath.formats.source import Options, Source, job_name
from lorepath.mirrors.notes import unchanged
from lorepath.mirrors.notes.listing import Listing, list_files, origin_of
from lorepath.mirrors.writing import NAMED, sync
from lorepath.model import ImportReport, Progress
from lorepath.reconcile import tally
from lorepath.stores.protocol import Store

_SUDDENLY_EMPTY = (
    "The folder has no notes now, as when its disk is not there, so nothing was removed."
)


def recognize(file: ImportFile) -> Source | None:
    folder = file.path.resolve()
    return _VaultSource(folder, list_files(folder), job_name(file.path))


class _VaultSource(NamedTuple):
    folder: Path
    listing: Listing
    job: str

    def check(self) -> None:
        """A fault in one note stops no other."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        origin = origin_of(self.folder)
        with store.snapshot():
            # Its notes may have been written, but not their links.
            was_cut_short = self.job in store.unfinished()
        report = None if was_cut_short else unchanged.earlier_report(store, origin, self.listing)
        if report is None:
            report = ImportReport(format="")
            is_final = self._sync(store, report, options.progress, read_all=was_cut_short)
            unchanged.record(store, origin, self.listing, report, is_final=is_final)
        tally(report.left_out, {"symbolic links": self.listing.symbolic_links})
        return report

    def _sync(
        self, store: Store, report: ImportReport, progress: Progress, *, read_all: bool
    ) -> bool:
        """Returns whether nothing is left for another import of the same files to do or to say."""
        from lorepath.mirrors.notes import known
        from lorepath.mirrors.notes.contents import Vault

        if not self.listing.notes:
            if not known.load(store, self.folder, paths=()):
                raise ValidationError(f"{self.folder} is a folder with no Markdown notes in it.")
            report.notes.append(_SUDDENLY_EMPTY)
            return False
        vault = Vault(store, self.folder, self.listing, progress, read_all=read_all)
        sync(store, vault, report, progress)

        settled_links = vault.settled_links()
        tally(report.relationships_by_type, settled_links)
        report.relationships += settled_links.total()
        emptied = vault.emptied()
        report.memories_updated -= len(emptied)
        report.memories_removed += len(emptied)
        report.changed = [node for node in report.changed if node not in emptied]
        report.removed = [*report.removed, *emptied][:NAMED]
        report.notes += [f"{path} {trouble}." for path, trouble in sorted(vault.troubles.items())]
        return vault.is_settled and not (report.notes or report.kept or report.left_out)
