"""CSV and TSV: a row for each link."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lorepath import limits
from lorepath.base import files
from lorepath.base.batches import batched
from lorepath.base.text import quoted
from lorepath.domain import vocabulary
from lorepath.domain.records import end_keys
from lorepath.errors import ValidationError
from lorepath.formats.import_file import ImportFile
from lorepath.formats.lists.network import Network, bare
from lorepath.formats.selection import Selection
from lorepath.formats.source import Source, reading
from lorepath.model import ExportReport, Progress
from lorepath.stores import rows

_ENDINGS = (".csv", ".tsv", ".tab")
_DELIMITERS = "\t;,|"
# Excel's way of naming the delimiter.
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SOURCES = "source from src start subject head node1 package dependent parent".split()  # noqa: SIM905
_TARGETS = (  # noqa: SIM905
    "target to dst dest destination end object tail node2 dependency dependson child"
).split()
_COLUMN_ENDINGS = ("", "id", "node", "nodeid", "name", "memoryid")
# The header is among so many first rows, which also show the delimiter.
_FIRST_ROWS = 20
# A spreadsheet takes a cell that begins so for a formula, unless an apostrophe stands before it.
# And a row that begins with `#` is a comment.
_NEEDS_GUARD = re.compile(r"'*(?:\s*[=+@#＝＋－＠-]|[\t\r])")
_COLUMNS = ("source", "target", "type", "strength", "context", "source_title", "target_title")


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Layout(NamedTuple):
    # The bare name of each column, where `source` and `target` stand for any of theirs.
    columns: list[str]
    # The line of the header; 0 if there is none.
    header_line: int


def recognize(file: ImportFile) -> Source | None:
    """Read a CSV or TSV file. One with another ending needs a header, or a link type given."""
    is_named_so = file.path.suffix.lower() in _ENDINGS
    if not is_named_so and (file.sqlite_owner or b"\0" in file.head):
        return None
    try:
        lines = _lines(file.path)
    except ValidationError:
        if is_named_so:
            raise
        return None
    delimiter = _delimiter(lines)
    first_rows = _first_rows(lines, delimiter)
    layout = _header(first_rows)
    if not layout and not is_named_so and not file.options.link_type:
        return None
    return _network(file.path.name, lines, delimiter, layout or _without_header(first_rows))


def _lines(path: Path) -> list[str]:
    with reading(path.name), path.open(encoding="utf-8-sig", newline="") as text:
        lines = list(text)
    if lines and "\0" in lines[0]:
        raise ValidationError(f"{path.name} is not UTF-8 text. Save the file as UTF-8.")
    return lines


def _delimiter(lines: list[str]) -> str:
    """The delimiter that gives a header, or else the most rows of two cells or more."""
    if lines and (named := _DELIMITER_LINE.fullmatch(lines[0])):
        return named[1]

    def fit(delimiter: str) -> tuple[bool, int]:
        first_rows = _first_rows(lines, delimiter)
        return bool(_header(first_rows)), sum(len(row.cells) > 1 for row in first_rows)

    return max(_DELIMITERS, key=fit)


def _first_rows(lines: list[str], delimiter: str) -> list[_Row]:
    """The first rows, up to any fault. That is reported when the whole file is read."""
    found: list[_Row] = []
    try:
        found.extend(islice(_rows(lines, delimiter, comments=[]), _FIRST_ROWS))
    except csv.Error:
        return found
    return found


def _rows(lines: list[str], delimiter: str, comments: list[_Row]) -> Iterator[_Row]:
    """The rows, less comments and empty ones. A quoted cell may span lines that look like those."""
    row_start = None

    def uncommented() -> Iterator[str]:
        nonlocal row_start
        for number, line in enumerate(lines, 1):
            if row_start is None and line.lstrip().startswith("#"):
                comments.append(_Row(number, line.strip().split(delimiter)))
            elif number > 1 or not _DELIMITER_LINE.fullmatch(line):
                row_start = row_start or number
                yield line

    csv.field_size_limit(max(csv.field_size_limit(), limits.CONTENT))
    try:
        for cells in csv.reader(
            uncommented(), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            row = _Row(row_start or 0, list(map(_cell, cells)))
            row_start = None
            # A spreadsheet puts a comment in quotes if it has the delimiter in it.
            is_comment = cells and cells[0].startswith("#") and not any(row.cells[1:])
            if any(row.cells) and not is_comment:
                yield row
    except csv.Error as error:
        raise csv.Error(f"line {row_start}: a cell's quotes are wrong ({error})") from None


def _cell(text: str) -> str:
    if text.startswith("'") and _NEEDS_GUARD.match(text):
        text = text[1:]
    return unicodedata.normalize("NFC", text.strip())


def _header(first_rows: list[_Row]) -> _Layout | None:
    """The layout that the first row with a source and a target column gives, if any has."""
    for row in first_rows:
        columns = list(map(bare, row.cells))
        source, target = _column(columns, _SOURCES), _column(columns, _TARGETS)
        if source is not None and target is not None:
            columns[source], columns[target] = "source", "target"
            return _Layout(columns, row.line)
    return None


def _column(columns: list[str], names: Iterable[str]) -> int | None:
    spellings = (name + ending for name in names for ending in _COLUMN_ENDINGS)
    return next((columns.index(name) for name in spellings if name in columns), None)


def _without_header(first_rows: list[_Row]) -> _Layout:
    """The layout of a file with no header: source, target, type; or as in `a,DEPENDS_ON,b`."""
    indent = min((row.cells.index(next(filter(None, row.cells))) for row in first_rows), default=0)
    columns = ["source", "target", "type"]
    middles = [row.cells[indent + 1] for row in first_rows if any(row.cells[indent + 2 :])]
    if middles and all(
        vocabulary.type_name(cell) in vocabulary.RELATIONSHIP_TYPES for cell in middles
    ):
        columns = ["source", "type", "target"]
    return _Layout([""] * indent + columns, header_line=0)


def _network(name: str, lines: list[str], delimiter: str, layout: _Layout) -> Network:
    network = Network()
    comments: list[_Row] = []
    header = None
    try:
        for row in _rows(lines, delimiter, comments):
            if row.line < layout.header_line:
                network.leave_out("rows above the header", _placed(row))
            elif row.line == layout.header_line:
                header = row.cells
            # Files that were joined have their header several times.
            elif row.cells != header:
                _add(network, row, layout)
    except csv.Error as error:
        raise ValidationError(f"{name}, {error}.") from None
    for comment in comments:
        if any(comment.cells[1:]) and not comment.cells[0].startswith("# "):
            network.leave_out(
                "rows that begin with # (put such a name in quotes)", _placed(comment)
            )
    if not network.links and (not layout.header_line or network.left_out):
        raise ValidationError(
            f"{name} has no row with a source and a target. Put them in the first two columns, or "
            "under those headings, with a comma, a semicolon or a tab between them."
        )
    if not layout.header_line:
        source, target, _ = network.links[0]
        network.notes.append(
            f"No header names a source and a target, so {quoted(source)} to {quoted(target)} is a "
            "link too."
        )
    return network


def _add(network: Network, row: _Row, layout: _Layout) -> None:
    facts = {name: cell for name, cell in zip(layout.columns, row.cells, strict=False) if cell}
    if "source" not in facts or "target" not in facts:
        network.leave_out("rows without a source or a target", _placed(row))
        return
    for end in ("source", "target"):
        if title := facts.get(f"{end}title"):
            network.add_node(facts[end], {"title": title})
    network.add_link(facts["source"], facts["target"], facts)


def _placed(row: _Row) -> str:
    return f"line {row.line}, {quoted(', '.join(filter(None, row.cells)))}"


def write(selection: Selection, path: Path, report: ExportReport, progress: Progress) -> None:
    linked: set[int] = set()
    guarded = 0
    with files.whole_text_file(path) as out:
        table = csv.writer(out)
        table.writerow(_COLUMNS)
        for links in batched(selection.links("current"), rows.BATCH):
            ends = selection.store.refs(end_keys(links))
            linked.update(ends)
            for link in links:
                titles = [ends[key].title for key in link.ends]
                context = link.context or link.label
                cells = [link.from_id, link.to_id, link.type, str(link.strength), context, *titles]
                safe = [f"'{cell}" if _NEEDS_GUARD.match(cell) else cell for cell in cells]
                guarded += sum(one != other for one, other in zip(cells, safe, strict=True))
                table.writerow(safe)
            report.relationships += len(links)
            progress("Exporting", report.relationships, None)
    report.memories = len(linked)
    if unlinked := selection.size() - len(linked):
        report.changes.append(f"{unlinked:,} × memories without a link left out")
    if guarded:
        report.changes.append(f"{guarded:,} × an apostrophe put before a cell, to keep it text")
