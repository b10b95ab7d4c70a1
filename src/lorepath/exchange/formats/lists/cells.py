"""Splitting delimited text into rows and cells, and detecting the delimiter."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from lorepath import limits
from lorepath.base.text import quoted
from lorepath.exchange.formats.lists import headings

SPACE = " "
# How many leading rows are searched for a header and used to detect the delimiter.
FIRST_ROWS = 20
# Cells that need a leading apostrophe: a spreadsheet would run them as a formula, or, with `#`,
# the row would be read as a comment.
NEEDS_GUARD = re.compile(r"'*(?:\s*[=+@#＝＋－＠-]|[\t\r])")
# networkx ends a row with the link's properties, as a Python dict literal.
DICTIONARY = re.compile(r"""\{(?:['"].*)?\}""")

_DELIMITERS = "\t;,|"
# Excel's `sep=;` line, which declares the delimiter.
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# networkx never quotes its dict literal, even if it contains the delimiter.
_NETWORKX_ROW = re.compile(
    rf'(?P<ends>[^"{{]*(?P<delimiter>[{_DELIMITERS}]|(?<![{_DELIMITERS} ]) ) *)'
    rf"(?P<dictionary>{DICTIONARY.pattern})\s*"
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def place(self) -> str:
        """The line number and contents, for use in messages."""
        return f"line {self.line}, {quoted(', '.join(self.filled))}"

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def delimiter_of(lines: list[str]) -> str:
    """Detect the delimiter: the one that yields a header, or else splits the most rows."""
    if lines and (named := _DELIMITER_LINE.fullmatch(lines[0])):
        return named[1]
    texts = (line for line in lines if line.strip() and not _is_comment(line))
    if row := _NETWORKX_ROW.fullmatch(next(texts, "")):
        return row["delimiter"]

    def fit(delimiter: str) -> tuple[bool, int]:
        first = first_rows(lines, delimiter)
        has_header = any(headings.pairs(row.cells) for row in first)
        return has_header, sum(len(row.cells) > 1 for row in first)

    best = max(_DELIMITERS, key=fit)
    has_header, split_rows = fit(best)
    # Names often contain spaces, so use a space only if no other delimiter fits.
    if has_header or 2 * split_rows >= fit(SPACE)[1]:
        return best
    return SPACE


def first_rows(lines: list[str], delimiter: str) -> list[Row]:
    """Return the first rows, stopping at a CSV error. The full read reports that error later."""
    found: list[Row] = []
    with suppress(csv.Error):
        found.extend(islice(rows_of(lines, delimiter, comments=[]), FIRST_ROWS))
    return found


def rows_of(lines: list[str], delimiter: str, comments: list[Row]) -> Iterator[Row]:
    """Yield rows, skipping blanks and comments outside quoted cells. Appends to `comments`."""
    row_start = None

    def uncommented() -> Iterator[str]:
        nonlocal row_start
        for number, line in enumerate(lines, 1):
            if row_start is not None:
                yield line
            elif _is_comment(line):
                comments.append(Row(number, line.strip().split(delimiter)))
            elif number > 1 or not _DELIMITER_LINE.fullmatch(line):
                row_start = number
                yield _as_csv(line, delimiter)

    csv.field_size_limit(max(csv.field_size_limit(), limits.CONTENT))
    try:
        for cells in csv.reader(
            uncommented(), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            row = Row(row_start or 0, list(map(_cell, cells)))
            row_start = None
            # A spreadsheet quotes a comment line that contains the delimiter.
            is_comment = cells and cells[0].startswith("#") and not any(row.cells[1:])
            if any(row.cells) and not is_comment:
                yield row
    except csv.Error as error:
        raise csv.Error(f"line {row_start}: a cell's quotes are wrong ({error})") from None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _as_csv(line: str, delimiter: str) -> str:
    """Return a row's first line as valid CSV, by quoting any networkx dict literal."""
    if delimiter == SPACE:
        line = line.replace("\t", SPACE)
    if "{" in line and (row := _NETWORKX_ROW.fullmatch(line)) and row["delimiter"] == delimiter:
        dictionary = row["dictionary"].replace('"', '""')
        return f'{row["ends"]}"{dictionary}"'
    return line


def _cell(text: str) -> str:
    if text.startswith("'") and NEEDS_GUARD.match(text):
        text = text[1:]
    return unicodedata.normalize("NFC", text.strip())
