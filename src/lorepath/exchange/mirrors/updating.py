"""Bringing a mirror up to date with its source: nodes, then their links, then what is gone."""

from functools import partial

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.exchange.formats.source import Options
from lorepath.exchange.mirrors import links, nodes, removals
from lorepath.exchange.mirrors.contents import Contents
from lorepath.exchange.reconcile import add_up, tally
from lorepath.model import ImportReport, Node
from lorepath.stores import rows
from lorepath.stores.protocol import Store

# How many of the added, the changed and the removed nodes a report names.
NAMED = 8
# Why a node that the source has was left out.
ADOPTED = "nodes that you edited while they were gone (delete one to have its source's again)"


def update(store: Store, contents: Contents, report: ImportReport, options: Options) -> None:
    """Update the mirror and fill in the report. Call it inside a job."""
    now = times.now()
    report.memories = len(contents.ids)
    with store.snapshot():
        was_empty = not store.scan(0, 1)

    batches, refused = _write_nodes(store, contents, report, options)
    with store.snapshot():
        absent = refused - store.find(refused).keys()
    done = 0
    for batch in batches:
        add_up(report, store.write(partial(links.plan, store, contents, batch, absent, now)))
        done += len(batch.ids)
        options.progress("Importing links", done, len(contents.dirty))
    if contents.root and not was_empty:
        removals.remove_what_is_gone(store, contents, now, report)

    is_first = report.memories_added == report.memories and not report.memories_removed
    report.added = [] if is_first else report.added[:NAMED]
    del report.changed[NAMED:], report.removed[NAMED:]


def _write_nodes(
    store: Store, contents: Contents, report: ImportReport, options: Options
) -> tuple[list[links.Batch], set[str]]:
    """Write the dirty nodes. Returns batches for their links, and the ids of the refused nodes."""
    batches = []
    refused: set[str] = set()
    done = 0
    for ids in batched(contents.dirty, rows.BATCH):
        admitted = options.screen.admitted(list(map(contents.memory, ids)))
        admitted_ids = [node.id for node in admitted]
        refused.update(set(ids).difference(admitted_ids))
        outcome = store.write(partial(nodes.plan, store, admitted))
        batches.append(links.Batch(admitted_ids, outcome.stored_keys, outcome.shared_ids))
        report.memories_added += len(outcome.added)
        report.memories_updated += len(outcome.changed)
        report.added += map(Node.of, outcome.added[:NAMED])
        report.changed += map(Node.of, outcome.changed[:NAMED])
        tally(report.left_out, {ADOPTED: outcome.adopted})
        done += len(ids)
        options.progress("Importing nodes", done, len(contents.dirty))
    return batches, refused
