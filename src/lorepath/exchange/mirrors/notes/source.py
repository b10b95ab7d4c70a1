"""A folder of notes as a source to import."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.domain.vocabulary import NOTE
from lorepath.edits.link_copies import Family
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import Options, Source, job_name
from lorepath.exchange.mirrors.cache import Cache
from lorepath.exchange.mirrors.notes.listing import Listing, list_files
from lorepath.exchange.mirrors.updating import NAMED, update
from lorepath.exchange.reconcile import tally
from lorepath.model import Progress
from lorepath.results import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

if TYPE_CHECKING:
    from lorepath.exchange.mirrors.notes.contents import Vault
    from lorepath.exchange.mirrors.notes.known import Stored
    from lorepath.exchange.mirrors.notes.scanning import Files

_SUDDENLY_EMPTY = "The folder has no notes. Its disk may not be mounted, so nothing was removed."


def recognize(file: ImportFile) -> Source | None:
    folder = file.path.resolve()
    return _VaultSource(folder, list_files(folder), job_name(file.path.name), file.options.project)


@dataclass
class _VaultSource:
    folder: Path
    listing: Listing
    job: str
    project: str | None

    def read_ahead(self, store: Store, progress: Progress) -> None:
        if not Cache(store, self.listing.root, NOTE).report(self._digest):
            # Imported here, so that an unchanged vault loads no parser.
            from lorepath.exchange.mirrors.notes import known

            self._files.read_changed(known.load(store, self.listing).known.values(), progress)

    def check(self) -> None:
        """Do nothing: an error in one note does not stop the import of the others."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        listing = self.listing
        cache = Cache(store, listing.root, NOTE)
        report = cache.report(self._digest) or self._import(cache, options)
        tally(report.left_out, listing.left_out)
        report.dialect = listing.settings.dialect
        report.notes += _as_sentences(listing.remarks)
        return report

    def _digest(self) -> str:
        return f"{self.listing.digest()} {self.project or ''}".rstrip()

    @cached_property
    def _files(self) -> "Files":
        from lorepath.exchange.mirrors.notes.scanning import Files

        return Files(self.listing)

    def _import(self, cache: Cache, options: Options) -> ImportReport:
        from lorepath.exchange.mirrors.notes import known

        store, listing, files = cache.store, self.listing, self._files
        stored = known.load(store, listing, self.project)
        if not listing.notes:
            if not stored.known:
                raise ValidationError(f"{self.folder} is a folder with no Markdown notes in it.")
            return ImportReport(format="markdown", notes=[_SUDDENLY_EMPTY])
        vault, token = read_vault(cache, files, stored, self.job, options.progress)
        report = new_report("markdown", files)
        update(store, vault, report, options)
        _hand_over_links(store, vault, report)
        # A change of project reaches every note, including those that were edited too.
        reassigned = stored.reassigned - report.memories_removed
        report.memories_updated = max(report.memories_updated, reassigned)
        complete(report, vault)
        is_whole = not report.left_out and not options.screen.refused
        if is_whole and all(note.is_settled for note in vault.read.values()):
            cache.finish(token, self._digest(), report)
        return report


def read_vault(
    cache: Cache, files: "Files", stored: "Stored", job: str, progress: Progress
) -> tuple["Vault", str]:
    """Start an import inside `job`: update the notes' origin and project, and read changed files.

    Returns the vault and the token for `Cache.finish`.
    """
    from lorepath.exchange.mirrors.notes import known, scanning

    store = cache.store
    with store.snapshot():
        # An interrupted import may have written notes but not their links. Check before any
        # write, since the first write lists this import as unfinished too.
        was_cut_short = job in store.unfinished()
    token = cache.begin()
    if stored.must_move:
        known.move(store, stored)
    files.read_changed([] if was_cut_short else stored.known.values(), progress)
    return scanning.scan(store, files, stored), token


def new_report(format: str, files: "Files") -> ImportReport:
    """Start a report with the files that had problems."""
    report = ImportReport(format=format, notes=_as_sentences(files.troubles))
    unread = files.troubles.keys() - files.notes.keys()
    tally(report.left_out, {"files or folders that could not be read": len(unread)})
    return report


def _as_sentences(remarks: dict[str, str]) -> list[str]:
    """Format per-file remarks, keyed by path, as sentences for a report."""
    return [f"{path} {remark}." for path, remark in sorted(remarks.items())]


def _hand_over_links(store: Store, vault: "Vault", report: ImportReport) -> None:
    """Merge each placeholder kept for the user's links into the note that has its name."""

    for node in [node for node in report.kept if node.id in vault.heirs]:
        if store.write(partial(_plan_hand_over, store, node.id, vault.heirs[node.id])):
            report.kept.remove(node)
            report.removed.append(node)
            report.memories_removed += 1


def complete(report: ImportReport, vault: "Vault") -> None:
    """Add to the report what `update` missed: unread notes' links, and notes now placeholders."""
    unread_links = vault.unread_links()
    tally(report.relationships_by_type, unread_links)
    report.relationships += unread_links.total()
    emptied = vault.emptied()
    report.memories_updated -= len(emptied)
    report.memories_removed += len(emptied)
    report.changed = [node for node in report.changed if node not in emptied]
    report.removed = [*report.removed, *emptied][:NAMED]


def _plan_hand_over(store: Store, placeholder_id: str, note_id: str) -> tuple[WriteSet, bool]:
    """Plan merging a placeholder into a note, so that its id and links lead to the note.

    Writes nothing and returns False if the moved links would create a cycle.
    """
    found = rows.memories_by_id(store, [placeholder_id, note_id])
    placeholder, note = found[placeholder_id], found[note_id]
    merged = placeholder.as_deleted(merged_into=note.id)
    family = Family(store, [merged, note]).derive()
    graph = Subgraph(store, avoid=frozenset([placeholder.key]))
    if guard.refused(graph, "warn", note.key, family.new):
        return WriteSet(), False
    return WriteSet(memories=[entry(merged)], links=family.changed()), True
