"""Text for the commands that work on the whole store."""

from lorepath.base.text import counted, printable
from lorepath.edits.secrets import how_many
from lorepath.exchange.registry import FORMATS
from lorepath.render import rows
from lorepath.render.style import Style, line
from lorepath.results import (
    Checkup,
    ExportReport,
    ImportReport,
    InitReport,
    MigrationReport,
    Status,
    Synced,
)

_TYPES_LISTED = 6
_NODES_LISTED = 10
_MIRRORS = ("tana", "markdown", "repository")
_SEE_CYCLES = "which `lorepath detect-cycles` draws"


def imported(report: ImportReport, style: Style) -> str:
    what = FORMATS[report.format].title + (f" from {report.dialect}" if report.dialect else "")
    heading = style.strong(f"Imported {what}: {_totals(report)}")
    source = "Tana" if report.format == "tana" else "the folder"
    return "\n".join([heading, *_details(report, source, style)])


def initialized(report: InitReport, style: Style) -> str:
    branch, project = line(report.branch, 200), line(report.project, 200)
    lines = [style.strong(f"Mirrored the branch {branch} into {project}")]
    if report.decisions:
        states = f"{report.accepted:,} accepted, {report.superseded:,} superseded"
        lines.append(f"  Found:    {counted(report.decisions, 'decision record')} ({states})")
    if report.notes:
        lines.append(f"  Found:    {counted(report.notes, 'note')}")
    if not report.decisions and not report.notes:
        what = "readable" if report.imported.left_out else "committed"
        lines.append(f"  Found:    no {what} decision records, README, docs/ or memory-bank/")
    return "\n".join([*lines, *_details(report.imported, "the repository", style)])


def _details(report: ImportReport, source: str, style: Style) -> list[str]:
    lines = []
    if report.relationships_by_type:
        lines.append(f"  Links:    {_commonest(report.relationships_by_type)}")
    lines.append(f"  Changes:  {_changes(report)}")
    named = {
        "Added:": (report.added, report.memories_added),
        "Changed:": (report.changed, report.memories_updated),
        "Removed:": (report.removed, report.memories_removed),
    }
    for label, (nodes, total) in named.items():
        lines += [f"  {label:9} {style.named(node, 60)}" for node in nodes]
        if nodes and total > len(nodes):
            lines.append(f"  {label:9} and {total - len(nodes):,} more")
    for reason, count in report.left_out.items():
        lines.append(f"  Left out: {count:,} {reason}")
    for node in report.kept[:_NODES_LISTED]:
        lines.append(f"  Kept:     {style.named(node)} is gone from {source}, but you linked to it")
    if len(report.kept) > _NODES_LISTED:
        more = len(report.kept) - _NODES_LISTED
        lines.append(f"  Kept:     {more:,} more such nodes, which --json lists")
    if report.cycles_total:
        lines.append(f"  Cycles:   {counted(report.cycles_total, 'cycle')} kept, {_SEE_CYCLES}")
    lines += [f"  {printable(note)}" for note in report.notes]
    return lines


def exported(report: ExportReport) -> str:
    lines = [f"Exported {_totals(report)} to {printable(report.path)}"]
    if report.secrets:
        lines.append(f"  {how_many(report.secrets)} The export has them as they are stored.")
    lines += [f"  Changed to fit: {change}" for change in report.changes]
    lines += [f"  {printable(note)}" for note in report.notes]
    return "\n".join(lines)


def migrated(report: MigrationReport) -> str:
    copy = printable(f"{_totals(report)} from {report.source} to {report.target}")
    if report.dry_run:
        return f"Would copy {copy}. Nothing was written."
    check = "Counts and content are verified." if report.verified else "The copy was not verified."
    return f"Copied {copy}. {check}\nTo use the copy, give it as --db or LOREPATH_DB."


def auto_sync(result: Synced) -> str:
    if not result.auto:
        return "Automatic sync is off for this project."
    text = (
        "Automatic sync is on for this project. The hooks that `lorepath setup` adds sync when a "
        "conversation starts and stops."
    )
    return "\n".join(filter(None, [text, result.note]))


def status(state: Status, style: Style) -> str:
    engine = f"{state.backend} {state.version}"
    if state.size_bytes is not None:
        engine += f", {state.size_bytes / 1e6:,.1f} MB"
    lines = [
        style.strong(line(state.target, 1_000)),
        f"  Back end:      {engine}",
        f"  Memories:      {state.memories:,} ({state.deleted_memories:,} more are deleted)",
        f"  Relationships: {state.relationships:,} ({state.ended_relationships:,} more have ended)",
        *(["  Auto sync:     on"] if state.auto_sync else []),
        *map(printable, state.notes),
        *(rows.problem("Held back", one, style) for one in state.held_back),
    ]
    return "\n".join(lines)


def checkup(result: Checkup) -> str:
    lines = [f"Repaired: {printable(problem)}" for problem in result.repaired]
    lines += [f"Problem: {printable(problem)}" for problem in result.problems]
    if result.ok:
        checked = counted(result.memories_checked, "memory", "memories")
        lines.append(f"The store is healthy: {checked} checked.")
    else:
        lines.append(
            "`lorepath doctor --repair` rebuilds derived data, such as the search index. "
            "For other damage, go back to a backup."
        )
    if result.secrets:
        lines.append(how_many(result.secrets))
    if result.cycles:
        lines.append(f"It holds {counted(result.cycles, 'cycle')}, {_SEE_CYCLES}.")
    lines += [f"Note: {printable(note)}" for note in result.notes]
    return "\n".join(lines)


def _totals(report: ImportReport | ExportReport | MigrationReport) -> str:
    memories = counted(report.memories, "memory", "memories")
    return f"{memories} and {counted(report.relationships, 'relationship')}"


def _commonest(by_type: dict[str, int]) -> str:
    types = sorted(by_type, key=lambda type: (-by_type[type], type))
    parts = [f"{by_type[type]:,} {type}" for type in types[:_TYPES_LISTED]]
    if others := types[_TYPES_LISTED:]:
        parts.append(counted(len(others), "other type"))
    return ", ".join(parts)


def _changes(report: ImportReport) -> str:
    of_memories = {"updated": report.memories_updated, "removed": report.memories_removed}
    of_links = {"updated": report.relationships_updated, "ended": report.relationships_ended}
    added = report.memories_added + report.relationships_added
    if not added and not any(of_memories.values()) and not any(of_links.values()):
        # Mirrors skip what they never store. In other formats, a skipped row differs from the
        # stored one.
        has_differences = bool(report.left_out) and report.format not in _MIRRORS
        return "none" if has_differences else "none; the store was up to date"
    parts = [
        f"{counted(report.memories_added, 'memory', 'memories')} added",
        *(f"{count:,} {what}" for what, count in of_memories.items() if count),
        f"{counted(report.relationships_added, 'relationship')} added",
        *(f"{count:,} {what}" for what, count in of_links.items() if count),
    ]
    return ", ".join(parts)
