"""A Tana export as a source to import."""

from typing import NamedTuple

from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import Options, Source
from lorepath.exchange.mirrors.cache import tana_cache
from lorepath.exchange.mirrors.tana import age
from lorepath.exchange.mirrors.tana.docs import Export, read_export
from lorepath.exchange.mirrors.tana.workspace import Workspace
from lorepath.exchange.mirrors.updating import ADOPTED, update
from lorepath.model import ImportReport
from lorepath.stores.protocol import Store

_NO_ROOT = "The file has no workspace root, so nothing that is missing from it was removed."


def recognize(file: ImportFile) -> Source | None:
    export = read_export(file)
    if export is None:
        return None
    return _TanaSource(export, Workspace(export.docs))


class _TanaSource(NamedTuple):
    export: Export
    workspace: Workspace

    def check(self) -> None:
        """Do nothing: all the docs have been read already."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        """Update the mirror. `keep_stored` plays no part, since its nodes can't be edited here."""
        root = self.workspace.root
        if not options.allow_older:
            age.refuse_if_older(store, self.export, self.workspace)
        cache = tana_cache(store)
        token = cache.begin()
        if root:
            # First, so that an import that is cut short already keeps older exports out.
            age.record(store, root, age.Age.of(self.export))
        report = ImportReport(format="tana", left_out=self.workspace.left_out)
        update(store, self.workspace, report, options)
        if root is None:
            report.notes.append(_NO_ROOT)
        # What becomes of an adopted node is decided anew by each import.
        if ADOPTED not in report.left_out and not options.screen.refused:
            cache.finish(token, self.export.digest, report)
        return report
