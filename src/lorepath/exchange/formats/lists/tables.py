"""CSV, TSV and networkx's edge lists: a row for each link."""

import ast
import csv
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from lorepath.base import files, validate
from lorepath.base.batches import batched
from lorepath.base.text import quoted
from lorepath.domain.records import end_keys
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.lists import headings
from lorepath.exchange.formats.lists.cells import (
    DICTIONARY,
    NEEDS_GUARD,
    SPACE,
    Row,
    delimiter_of,
    first_rows,
    rows_of,
)
from lorepath.exchange.formats.lists.facts import Facts, is_number, take
from lorepath.exchange.formats.lists.layout import SKIPPED, Layout, UnclearError, layout_of
from lorepath.exchange.formats.lists.network import Network
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.formats.source import Source, reading
from lorepath.model import Progress
from lorepath.results import ExportReport
from lorepath.stores import rows

_ENDINGS = (".csv", ".tsv", ".tab", ".edgelist", ".edges")
_ENDS = ("source", "target")
# Cells in these columns are plain text, even if they look like a networkx dict literal.
_TEXTS = (*_ENDS, "context", "source_title", "target_title")
_COLUMNS = (*_ENDS, "type", "strength", "context", "source_title", "target_title")
_NO_LINKS = "has no row with a source and a target"


def checked_columns(given: object) -> tuple[str, ...]:
    """Validate the user's column names, given as a list or as comma-separated text."""
    listed = given.split(",") if isinstance(given, str) else validate.items(given, "columns")
    typed = [validate.sought(name, "columns").strip() for name in listed]
    names = [name.lower() if name.lower() in _COLUMNS else name for name in typed]
    read = [name for name in names if name != SKIPPED]
    if not set(_ENDS).issubset(read) or not all(read) or len(set(read)) < len(read):
        raise validate.refusal(
            "columns",
            "must name a source and a target, and each column once, as in source,type,target. "
            f"A - skips a column. It is {quoted(','.join(typed))}.",
        )
    return tuple(names)


def recognize(file: ImportFile) -> Source | None:
    """Parse the file as a table, if its suffix, the options or its first rows indicate one."""
    is_declared = file.path.suffix.lower() in _ENDINGS or file.options.columns
    if file.sqlite_owner or (not is_declared and b"\0" in file.head):
        return None
    try:
        lines = _lines(file.path)
    except ValidationError:
        if is_declared:
            raise
        return None
    delimiter = delimiter_of(lines)
    if not (is_declared or file.options.link_type or _shows_links(lines, delimiter)):
        return None
    try:
        return _network(lines, delimiter, file.options.columns)
    except csv.Error as error:
        raise ValidationError(f"{file.path.name}, {error}.") from None
    except UnclearError as error:
        raise ValidationError(
            f"{file.path.name} {error}. If its rows are links, name their columns, as in "
            "--columns source,target or --columns source,type,target (a - skips one)."
        ) from None


def _lines(path: Path) -> list[str]:
    with reading(path.name), path.open(encoding="utf-8-sig", newline="") as text:
        lines = list(text)
    if lines and "\0" in lines[0]:
        raise ValidationError(f"{path.name} is not UTF-8 text. Save the file as UTF-8.")
    return lines


def _shows_links(lines: list[str], delimiter: str) -> bool:
    """Whether the first rows have a header, or look like a networkx edge list."""
    first = first_rows(lines, delimiter)
    has_header = any(headings.pairs(row.cells) for row in first)
    if first and all(len(row.filled) > 2 and DICTIONARY.fullmatch(row.filled[-1]) for row in first):
        return True
    if delimiter != SPACE:
        return has_header
    # Prose also has spaces and the words `from` and `to`, but its lines vary in word count.
    widths = {len(row.filled) for row in first}
    is_list = has_header or all(len(row.filled) == 2 or is_number(row.cell(2)) for row in first)
    return is_list and len(first) > 1 and len(widths) == 1


def _network(lines: list[str], delimiter: str, columns: Sequence[str]) -> Network:
    comments: list[Row] = []
    table = list(rows_of(lines, delimiter, comments))
    if not any(len(row.filled) > 1 for row in table):
        raise UnclearError(_NO_LINKS)
    layout = layout_of(table, columns, is_spaced=delimiter == SPACE)
    header = layout.header
    network = Network()
    links = []
    for row in table:
        if header and row.line < header.line:
            network.leave_out("rows above the header", row.place)
        # Concatenated files repeat their header.
        elif not header or row.cells != header.cells:
            facts = _facts(row, layout)
            if all(end in facts for end in _ENDS):
                links.append(facts)
            else:
                network.leave_out("rows without a source or a target", row.place)
    if header:
        _keep_id_spaces_apart(network, links, layout.columns, header)
    for facts in links:
        _add(network, facts)
    for comment in comments:
        is_remark = delimiter.join(comment.cells).startswith("# ")
        if any(comment.cells[1:]) and not is_remark:
            network.leave_out("rows that begin with # (put such a name in quotes)", comment.place)
    if not links and (not header or network.left_out):
        raise UnclearError(_NO_LINKS)
    if not header:
        first = network.edges[0]
        network.notes.append(
            f"No header names a source and a target, so {quoted(first.source)} to "
            f"{quoted(first.target)} is a link too."
        )
    elif columns:
        network.notes.append(f"The header is {header.place}.")
    return network


def _facts(row: Row, layout: Layout) -> Facts:
    facts: Facts = {}
    for number, (name, cell) in enumerate(zip_longest(layout.columns, row.cells), 1):
        if not cell or name == SKIPPED:
            continue
        if name not in _TEXTS and DICTIONARY.fullmatch(cell):
            facts = _properties(cell) | facts
        else:
            facts[name or f"column {number}"] = cell
    return facts


def _properties(dictionary: str) -> Facts:
    """Parse a networkx dict literal. If that fails, keep the raw text under `properties`."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        found = ast.parse(dictionary, mode="eval").body
        if isinstance(found, ast.Dict):
            items = zip(map(_printed, found.keys), map(_printed, found.values), strict=True)
            return {_apart_from_ends(name): text for name, text in items if text}
    return {"properties": dictionary}


def _apart_from_ends(name: str) -> str:
    return f"imported_{name}" if name in _ENDS else name


def _printed(value: ast.expr | None) -> str:
    """Convert a dict key or value to text, unwrapping NumPy reprs such as `np.int64(3)`."""
    if isinstance(value, ast.Call) and len(value.args) == 1:
        value = value.args[0]
    if isinstance(value, ast.Constant):
        return "" if value.value is None else str(value.value)
    return ast.unparse(value) if value else ""


def _keep_id_spaces_apart(
    network: Network, links: list[Facts], columns: list[str], header: Row
) -> None:
    """Prefix ids with their Neo4j id space, if the same id occurs in both spaces."""
    spaces = {end: headings.id_space(header.cell(columns.index(end))) for end in _ENDS}
    if spaces["source"] == spaces["target"]:
        return
    if {facts["source"] for facts in links}.isdisjoint(facts["target"] for facts in links):
        return
    for facts in links:
        facts.update({end: f"{space}:{facts[end]}" for end, space in spaces.items() if space})
    network.notes.append(
        f"Sources and targets share ids, so each id is prefixed with its id space, as in "
        f"{quoted(links[0]['source'])} and {quoted(links[0]['target'])}."
    )


def _add(network: Network, facts: Facts) -> None:
    source, target = facts.pop("source"), facts.pop("target")
    for name, heading in ((source, "sourcetitle"), (target, "targettitle")):
        if title := take(facts, [heading]):
            network.add_node(name, {"title": title})
    network.add_link(source, target, facts)


def write(selection: Selection, path: Path, report: ExportReport, progress: Progress) -> None:
    linked: set[int] = set()
    guarded = 0
    with files.whole_text_file(path) as out:
        table = csv.writer(out)
        table.writerow(_COLUMNS)
        for links in batched(selection.links("current"), rows.BATCH):
            ends = selection.refs(end_keys(links))
            linked.update(ends)
            for link in links:
                titles = [ends[key].title for key in link.ends]
                context = link.context or link.label
                cells = [link.from_id, link.to_id, link.type, str(link.strength), context, *titles]
                safe = [f"'{cell}" if NEEDS_GUARD.match(cell) else cell for cell in cells]
                guarded += sum(one != other for one, other in zip(cells, safe, strict=True))
                table.writerow(safe)
            report.relationships += len(links)
            progress("Exporting", report.relationships, None)
    report.memories = len(linked)
    if unlinked := selection.size() - len(linked):
        report.changes.append(f"{unlinked:,} × memories without a link left out")
    if guarded:
        report.changes.append(f"{guarded:,} × an apostrophe put before a formula-like cell")
