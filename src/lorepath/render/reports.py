"""Text for the commands that work on the whole store."""

from lorepath.model import Checkup, ExportReport, ImportReport, MigrationReport, Status
from lorepath.render.style import Style, line
from lorepath.text import counted, printable

_FORMATS = {
    "tana": "a Tana export",
    "memorygraph-sqlite": "a MemoryGraph database",
    "memorygraph-json": "a MemoryGraph export",
    "reference-server": "the reference memory server's file",
    "lorepath": "a Lorepath export",
    "lorepath-store": "a Lorepath store",
}
_LISTED = 10


def imported(report: ImportReport, style: Style) -> str:
    lines = [style.strong.format(f"Imported {_FORMATS[report.format]}: {_both(report.memories, report.relationships)}")]
    if types := sorted(report.relationships_by_type.items(), key=lambda item: (-item[1], item[0])):
        others = [counted(len(types) - 6, "other type")] if len(types) > 6 else []
        lines.append(f"  Links:    {', '.join([*(f'{count:,} {type}' for type, count in types[:6]), *others])}")
    changes = {
        "memories added": report.memories_added,
        "updated": report.memories_updated,
        "removed": report.memories_removed,
        "relationships added": report.relationships_added,
        "ended": report.relationships_ended,
    }
    made = ", ".join(f"{count:,} {what}" for what, count in changes.items() if count or "added" in what)
    lines.append(f"  Changes:  {made if any(changes.values()) else 'none; the store was up to date'}")
    lines += [f"  Left out: {count:,} {why}" for why, count in report.left_out.items()]
    lines += [
        f"  Kept:     {style.named(node)} is gone from Tana, but you linked to it" for node in report.kept[:_LISTED]
    ]
    if len(report.kept) > _LISTED:
        lines.append(f"  Kept:     {len(report.kept) - _LISTED:,} more such nodes, which --json lists")
    if report.cycles_total:
        lines.append(f"  Cycles:   {counted(report.cycles_total, 'cycle')} kept, which `lorepath detect-cycles` draws")
    return "\n".join([*lines, *(f"  {printable(note)}" for note in report.notes)])


def exported(report: ExportReport) -> str:
    heading = f"Exported {_both(report.memories, report.relationships)} to {printable(report.path)}"
    return "\n".join([heading, *(f"  Changed to fit: {change}" for change in report.changes)])


def migrated(report: MigrationReport) -> str:
    counts, places = _both(report.memories, report.relationships), printable(f"{report.source} to {report.target}")
    if report.dry_run:
        return f"Would copy {counts} from {places}. Nothing was written."
    checked = "Counts and content are verified." if report.verified else "The copy was not verified."
    return f"Copied {counts} from {places}. {checked}\nTo use the copy, give it as --db or LOREPATH_DB."


def status(state: Status, style: Style) -> str:
    size = "" if state.size_bytes is None else f", {state.size_bytes / 1e6:,.1f} MB"
    lines = [
        style.strong.format(line(state.target, 1_000)),
        f"  Back end:      {state.backend} {state.version}{size}",
        f"  Memories:      {state.memories:,} ({state.deleted_memories:,} more are deleted)",
        f"  Relationships: {state.relationships:,} ({state.ended_relationships:,} more have ended)",
    ]
    return "\n".join([*lines, *map(printable, state.notes)])


def checkup(result: Checkup) -> str:
    lines = [f"Repaired: {printable(problem)}" for problem in result.repaired]
    lines += [f"Problem: {printable(problem)}" for problem in result.problems]
    if result.ok:
        lines.append(f"The store is healthy: {counted(result.memories_checked, 'memory', 'memories')} checked.")
    else:
        lines.append("`lorepath doctor --repair` rebuilds what is derived. For other damage, go back to a backup.")
    if result.cycles:
        lines.append(f"It holds {counted(result.cycles, 'cycle')}, which `lorepath detect-cycles` draws.")
    return "\n".join(lines)


def _both(memories: int, relationships: int) -> str:
    return f"{counted(memories, 'memory', 'memories')} and {counted(relationships, 'relationship')}"
