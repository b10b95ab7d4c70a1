"""A folder of notes as a source to import."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lorepath.domain.vocabulary import NOTE
from lorepath.errors import ValidationError
from lorepath.formats.import_file import ImportFile
from lorepath.formats.source import Options, Source, job_name
from lorepath.mirrors.cache import Cache
from lorepath.mirrors.notes.listing import Listing, list_files
from lorepath.mirrors.updating import NAMED, update
from lorepath.model import ImportReport, Progress
from lorepath.reconcile import tally
from lorepath.stores.protocol import Store

if TYPE_CHECKING:
    from lorepath.mirrors.notes.contents import Vault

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
        """Do nothing: a fault in one note does not stop the import of the others."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        cache = Cache(store, self.listing.root, NOTE)
        report = cache.report(self.listing.digest) or self._import(cache, options.progress)
        tally(report.left_out, {"symbolic links": self.listing.symbolic_links})
        return report

    def _import(self, cache: Cache, progress: Progress) -> ImportReport:
        # Imported here, so that an unchanged vault loads no parser.
        from lorepath.mirrors.notes import known, scanning

        store, listing = cache.store, self.listing
        stored, has_moved = known.load(store, listing.root, listing.notes)
        if not listing.notes:
            if not stored:
                raise ValidationError(f"{self.folder} is a folder with no Markdown notes in it.")
            return ImportReport(format="markdown", notes=[_SUDDENLY_EMPTY])
        with store.snapshot():
            # An import that was cut short may have written notes, but not their links.
            was_cut_short = self.job in store.unfinished()
        token = cache.begin()
        if has_moved:
            known.move(store, stored, listing.root)
        vault = scanning.scan(store, listing, stored, progress, read_all=was_cut_short)
        report = ImportReport(format="markdown")
        update(store, vault, report, progress)
        _complete(report, vault)
        if all(note.stamp for note in vault.read.values()) and not report.left_out:
            cache.finish(token, listing.digest(), report)
        return report


def _complete(report: ImportReport, vault: "Vault") -> None:
    """Add what the update did not see: the unread notes' links, emptied notes, and troubles."""
    unread_links = vault.unread_links()
    tally(report.relationships_by_type, unread_links)
    report.relationships += unread_links.total()
    emptied = vault.emptied()
    report.memories_updated -= len(emptied)
    report.memories_removed += len(emptied)
    report.changed = [node for node in report.changed if node not in emptied]
    report.removed = [*report.removed, *emptied][:NAMED]
    report.notes += [f"{path} {trouble}." for path, trouble in sorted(vault.troubles.items())]
