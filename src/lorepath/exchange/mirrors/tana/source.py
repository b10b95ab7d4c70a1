"""A Tana export as a source to import."""

from typing import NamedTuple

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.messages import Argument, Message
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import Options, Source
from lorepath.exchange.mirrors.cache import tana_cache
from lorepath.exchange.mirrors.tana.docs import Export, read_export
from lorepath.exchange.mirrors.tana.workspace import Workspace
from lorepath.exchange.mirrors.updating import ADOPTED, update
from lorepath.results import ImportReport
from lorepath.stores import rows
from lorepath.stores.meta import TANA_AGES
from lorepath.stores.protocol import Store, WriteSet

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
        """Do nothing: all docs are already parsed."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        """Update the mirror. `keep_stored` is ignored, since mirror nodes are read-only."""
        root = self.workspace.root
        if not options.allow_older:
            _refuse_if_older(store, self.export, self.workspace)
        cache = tana_cache(store)
        token = cache.begin()
        if root:
            # Record the age first, so that older exports are refused even after an interruption.
            _record_age(store, root, Age.of(self.export))
        report = ImportReport(format="tana", left_out=self.workspace.left_out)
        update(store, self.workspace, report, options)
        if root is None:
            report.notes.append(_NO_ROOT)
        # Don't cache if there are adopted (user-edited) nodes: each import must recheck them.
        if ADOPTED not in report.left_out and not options.screen.refused:
            cache.finish(token, self.export.digest, report)
        return report


class Age(NamedTuple):
    """How recent an export is."""

    # Tana's increasing change number. 0 if the file has none.
    last_change: int
    # The doc that was changed last, and when.
    newest_id: str
    newest_time: int

    @classmethod
    def of(cls, export: Export) -> "Age":
        if not export.docs:
            return cls(export.last_change, "", 0)
        newest = max(export.docs.values(), key=lambda doc: doc.updated)
        return cls(export.last_change, newest.id, newest.updated)


def _record_age(store: Store, root: str, age: Age) -> None:
    if _recorded(store, root) != age:
        rows.apply(store, WriteSet(meta=TANA_AGES.put(root, age)))


def _refuse_if_older(store: Store, export: Export, workspace: Workspace) -> None:
    if evidence := _evidence(store, export, workspace):
        raise ValidationError(
            Message(
                f"This Tana export is older than what the store has: {evidence}. Importing it "
                "would undo the later changes, so nothing was changed. Export again in Tana or, to "
                "go back to this one, import it with ",
                Argument("allow_older"),
                ".",
            )
        )


def _evidence(store: Store, export: Export, workspace: Workspace) -> str | None:
    """Return why the export looks older, or None. A missing doc is no proof: it may be deleted."""
    given = Age.of(export)
    known = _recorded(store, workspace.root) if workspace.root else None
    if known and known.last_change and given.last_change:
        if given.last_change < known.last_change:
            return "its Tana change number is lower than that of the last import"
        if given.last_change > known.last_change:
            return None
    if known and given.newest_time >= known.newest_time:
        return None
    if known and known.newest_id in export.docs:
        return f"it lacks a change of {times.to_iso(known.newest_time)}"
    return _outdated_node(store, workspace, given)


def _outdated_node(store: Store, workspace: Workspace, given: Age) -> str | None:
    """Describe a stored node that is newer than everything in the file, if there is one."""
    with store.snapshot():
        if store.watermark() == 0:
            return None
        for ids in batched(workspace.nodes, rows.BATCH):
            for node in rows.memories_by_id(store, ids).values():
                is_ours = node.origin == workspace.root or workspace.root is None
                if is_ours and ownership.is_read_only(node) and node.updated > given.newest_time:
                    return (
                        f"it lacks a change to {quoted(node.title)} of {times.to_iso(node.updated)}"
                    )
    return None


def _recorded(store: Store, root: str) -> Age | None:
    with store.snapshot():
        age = TANA_AGES.get(store, root)
    return Age(*age) if age else None
