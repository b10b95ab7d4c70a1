"""Detecting a table's header row, and the columns that hold a link's endpoints and type.

An ambiguous table raises `UnclearError`, unless the user named its columns.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorepath.base.text import quoted
from lorepath.domain import vocabulary
from lorepath.exchange.formats.lists import headings
from lorepath.exchange.formats.lists.cells import DICTIONARY, FIRST_ROWS, Row
from lorepath.exchange.formats.lists.facts import is_a_type, is_number
from lorepath.exchange.formats.lists.headings import STATED_TYPE, bare

SKIPPED = "-"

# A first row with one of these in its first two cells is a header, though it names no endpoints.
_OTHER_HEADINGS = frozenset(
    {"id", "nodeid", "name", "label", "title", "dependson", "dependency", "dependencies"}
)
# A first row with one of these in any cell is a header too, if none of its cells recurs below.
_COLUMN_HEADINGS = _OTHER_HEADINGS | {*headings.TYPE_NAMES, "weight", "strength"}
_NEARLY_ALL = 0.9


class UnclearError(Exception):
    """The table is ambiguous or holds no links. The message is printed after the file name."""


class Layout(NamedTuple):
    # The name of each column: `source`, `target`, `SKIPPED`, or else that of a property.
    columns: list[str]
    header: Row | None = None


def layout_of(rows: list[Row], given: Sequence[str], *, is_spaced: bool) -> Layout:
    """Detect the layout of a table, which must have at least one row with two cells."""
    wide = [row for row in rows if len(row.filled) > 1]
    if given:
        return _as_given(wide, given)
    if _is_matrix(wide):
        raise UnclearError("looks like a matrix, and a list needs a row for each link")
    layout = _by_header(wide)
    if is_spaced:
        _check_spaces(wide, layout.header if layout else None)
    return layout or _by_position(wide)


def _as_given(rows: list[Row], given: Sequence[str]) -> Layout:
    columns = [STATED_TYPE if name == "type" else name for name in given]
    ends = columns.index("source"), columns.index("target")
    header = _heading_row(rows)
    if header and _could_be_a_link(header, rows):
        header = None
    if not header and _is_other_header(rows, ends):
        header = rows[0]
    others = _property_names(header) if header else []
    return Layout(_distinct(columns + others[len(columns) :]), header)


# With a header


def _by_header(rows: list[Row]) -> Layout | None:
    header = _heading_row(rows)
    if not header:
        return None
    if _could_be_a_link(header, rows):
        raise UnclearError(
            f"has {header.place}, which could be a header or a link. If it is a header, put # "
            "before any rows above it, and call its columns source_id and target_id"
        )
    pairs = headings.pairs(header.cells)
    if len(pairs) > 1:
        options = (" to ".join(quoted(header.cells[end]) for end in pair) for pair in pairs)
        raise UnclearError(f"could have links from {', or from '.join(options)}")
    source, target = pairs[0]
    # In Gephi's node table for a dynamic graph, start and end are times, not endpoints.
    if list(map(bare, header.filled[:2])) == ["id", "label"] and header.cells[source] == "start":
        raise _no_ends(header)
    columns = _distinct(["source", "target", *_property_names(header)])[2:]
    columns[source], columns[target] = "source", "target"
    return Layout(columns, header)


def _heading_row(rows: list[Row]) -> Row | None:
    """Return the first row with source and target headings, unless it appears among data rows."""
    for index, row in enumerate(rows[:FIRST_ROWS]):
        if headings.pairs(row.cells):
            is_among_links = index and _recurring(rows[: index + 1], rows)
            return None if is_among_links else row
    return None


def _recurring(some: list[Row], rows: list[Row]) -> set[str]:
    """Return the cell values of `some` that occur in more than one distinct row."""
    names = {cell for row in some for cell in row.filled}
    sharing = {tuple(row.filled) for row in rows if not names.isdisjoint(row.cells)}
    times = Counter(name for cells in sharing for name in names.intersection(cells))
    return {name for name, count in times.items() if count > 1}


def _could_be_a_link(header: Row, rows: list[Row]) -> bool:
    """Whether the header could be data: its words all recur, or an earlier row is as wide."""
    if any(len(row.filled) >= len(header.filled) for row in rows[: rows.index(header)]):
        return True
    words = {cell for cell in header.filled if not _is_a_measure(cell) and not _is_built_in(cell)}
    return words <= _recurring([header], rows)


def _property_names(header: Row) -> list[str]:
    return [
        SKIPPED if headings.neo4j_kind(cell) == "ignore" else headings.property_name(cell)
        for cell in header.cells
    ]


def _distinct(names: list[str]) -> list[str]:
    """Make column names unique by prefixing each duplicate with `imported_`."""
    distinct: list[str] = []
    for name in names:
        while name in distinct and name not in ("", SKIPPED):
            name = f"imported_{name}"
        distinct.append(name)
    return distinct


# Without a header


def _by_position(rows: list[Row]) -> Layout:
    indent = min(row.cells.index(row.filled[0]) for row in rows)
    if _is_other_header(rows, (indent, indent + 1)):
        raise _no_ends(rows[0])
    cells = [[row.cell(indent + index) for index in range(3)] for row in rows]
    order = _order([row for row in cells if row[0]])
    if "type" in order and _is_headed_table(cells, order.index("type")):
        raise _no_ends(rows[0])
    return Layout([SKIPPED] * indent + order)


def _is_headed_table(rows: list[list[str]], column: int) -> bool:
    """Whether this is a node table: rows are unlinked, and the top of `column` is a heading."""
    heading, *types = (row[column] for row in rows)
    if len(set(types)) == len(types) or heading in types or not heading or _is_built_in(heading):
        return False
    things = {row[0] for row in rows}
    unlinked = things.difference(row[3 - column] for row in rows)
    return len(unlinked) >= _NEARLY_ALL * len(rows)


def _no_ends(header: Row) -> UnclearError:
    return UnclearError(
        f"has a header, {header.place}, that names no source and target. "
        "A table of nodes, or a matrix, can't be imported as links"
    )


def _is_other_header(rows: list[Row], ends: headings.Pair) -> bool:
    """Whether the first row is a header, though it does not name a source and a target."""
    first, *rest = rows
    recurring = _recurring([first], rows)
    names = [first.cell(end) for end in ends if first.cell(end) not in recurring]
    if any(bare(name) in _OTHER_HEADINGS or headings.neo4j_kind(name) == "id" for name in names):
        return True
    if not names or not rest:
        return False
    if not recurring and not _COLUMN_HEADINGS.isdisjoint(map(bare, first.cells)):
        return True
    # pandas and R leave the top-left cell empty.
    if not first.cell(ends[0]) and all(row.cell(ends[0]) for row in rest):
        return True
    over_numbers = {
        index
        for index, cell in enumerate(first.cells)
        if is_a_type(cell) and not _is_built_in(cell) and _has_only_numbers(rest, index)
    }
    if over_numbers.issuperset(ends):
        return True
    return len(names) == len(ends) and len(rest) > 1 and bool(over_numbers.difference(ends))


def _has_only_numbers(rows: list[Row], index: int) -> bool:
    return all(is_number(row.cell(index)) for row in rows)


def _is_matrix(rows: list[Row]) -> bool:
    """Detect an adjacency matrix: same names in the first row and column, or a numeric square."""
    first, *rest = rows
    names = [row.filled[0] for row in rest]
    if len(names) > 1 and set(names) in (set(first.filled), set(first.filled[1:])):
        marks = {cell for row in rest for cell in row.filled[1:]}
        if len(set(names)) == len(names) and marks.isdisjoint(names) and len(first.filled) > 2:
            return True
    square = [row.filled for row in rows]
    if len(square) < 3 or any(len(cells) not in (len(square), len(names)) for cells in square):
        return False
    if not all(is_number(cell) for cells in square for cell in cells):
        return False
    if len(square[0]) != len(square[1]):
        return True
    if len(square[0]) != len(square):
        return False
    diagonal = {cells[index] for index, cells in enumerate(square)}
    return len(diagonal) == 1 or len({cell for cells in square for cell in cells}) <= 2


def _order(rows: list[list[str]]) -> list[str]:
    """Guess the roles of the first three columns. The type, if any, is second or third."""
    full = [row for row in rows if row[2]]
    if not full:
        return ["source", "target"]
    firsts, seconds, thirds = map(set, zip(*full, strict=True))
    if all(map(_is_built_in, seconds)):
        return ["source", "type", "target"]
    sources = {row[0] for row in rows}
    is_numbered = all(map(is_number, firsts)) and not any(map(is_number, seconds))
    if all(map(_is_a_measure, thirds)) and not is_numbered:
        return ["source", "target", "weight"]

    # Each sign is a pair: (suggests the second column is the type, suggests the third is).
    def sign(is_typelike: Callable[[set[str], set[str]], bool]) -> tuple[bool, bool]:
        return is_typelike(seconds, thirds), is_typelike(thirds, seconds)

    strong = [
        sign(lambda one, _: any(map(_is_built_in, one))),
        sign(lambda one, other: len(one & sources) < len(other & sources)),
    ]
    weak = [
        sign(lambda one, other: _is_spelled_as_types(one, other | firsts)),
        sign(lambda one, other: 2 * len(one) <= len(other)),
        (False, len(full) < len(rows)),
    ]
    signs = strong if any(map(any, strong)) else weak
    is_second, is_third = map(any, zip(*signs, strict=True))
    row = quoted(", ".join(full[0]))
    if is_second == is_third:
        raise UnclearError(f"has no header, and either of the last two in {row} could be the type")
    types, targets = (seconds, thirds) if is_second else (thirds, {row[1] for row in rows})
    if 2 * len(types & (sources | targets)) > len(types):
        raise UnclearError(f"has rows of three names, such as {row}, and a link has two ends")
    return ["source", "type", "target"] if is_second else ["source", "target", "type"]


def _is_built_in(cell: str) -> bool:
    return vocabulary.type_name(cell) in vocabulary.RELATIONSHIP_TYPES


def _is_a_measure(cell: str) -> bool:
    return not is_a_type(cell) or bool(DICTIONARY.fullmatch(cell))


def _is_spelled_as_types(words: set[str], names: set[str]) -> bool:
    """Whether letter case marks `words` as types: `knows` vs `Ada` or `7`, `WORKS_AT` vs `ada`."""
    if all(word[0].islower() for word in words):
        return all(name[:1].isupper() or is_number(name) for name in names)
    return all(word.isupper() for word in words) and not any(map(str.isupper, names))


def _check_spaces(rows: list[Row], header: Row | None) -> None:
    """Raise `UnclearError` if a space-delimited table may have spaces inside its names."""
    width = len(rows[0].filled)
    for row in rows:
        is_long = not header and not all(map(is_number, row.filled[3:]))
        if len(row.filled) != width or is_long:
            raise UnclearError(
                f"has only spaces between its cells, and at {row.place} they may be inside a "
                "name. Put such names in quotes"
            )
    words = [cell for row in rows for cell in row.filled]
    is_names = all(word.istitle() and word[1:] for word in words)
    if is_names and not header and len(set(words)) == len(words):
        raise UnclearError(
            f"may be a list of multi-word names and not of links, as at {rows[0].place}"
        )
