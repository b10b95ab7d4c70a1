"""Markdown parsing that preserves characters which were not meant as markup.

Memories are full of paths, patterns and commands, where Markdown would drop a `*` or backslash.
"""

import re
from itertools import groupby

from markdown_it.token import Token

from lorepath.exchange.mirrors.notes.markup import parser_for_reading

# A `*` after one of these is part of a pattern or a product, as in `src/**/*.py` and `2*3*4`.
_BEFORE_LITERAL_MARK = re.compile(r"[A-Za-z0-9/\\]\Z")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_CALLOUT = re.compile(r"\A\[!(\w+)\][+-]?")


def parse(text: str, *, is_note: bool) -> list[Token]:
    """Tokenize a text. A backslash is an escape only in notes: elsewhere it is usually literal."""
    blocks = parser_for_reading().parse(text)
    lines = re.split(r"\r\n?|\n", text)
    row: list[str] = []
    for at, block in enumerate(blocks):
        if block.type == "definition" and block.map:
            block.content = "\n".join(lines[slice(*block.map)])
        elif block.type == "tr_open" and block.map:
            row = _CELL_BORDER.split(lines[block.map[0]].strip("> \t").removeprefix("|"))
        elif block.type in ("td_open", "th_open"):
            row = row[1:]
        elif block.type == "tr_close" and (surplus := "|".join(row).rstrip("| ")):
            # The parser drops cells beyond the header's columns. Append them to the last cell.
            (blocks[at - 2].children or []).append(Token("text", "", 0, content=f" |{surplus}"))
        elif block.children:
            block.children = _joined(block.children, keeps_backslashes=not is_note)
            _keep_literal_marks(block.children)
            _show_opening_sign(block.children[0], blocks[at - 2].type)
    return blocks


def _joined(tokens: list[Token], *, keeps_backslashes: bool) -> list[Token]:
    """Merge each run of text, escape and entity tokens into one text token."""
    joined: list[Token] = []
    for is_text, run in groupby(tokens, lambda token: token.type in ("text", "text_special")):
        if not is_text:
            joined += run
            continue
        is_kept = "escape" if keeps_backslashes else None
        text = "".join(token.markup if token.info == is_kept else token.content for token in run)
        joined.append(Token("text", "", 0, content=text))
    return joined


def _keep_literal_marks(tokens: list[Token]) -> None:
    """Turn emphasis inside a word, or in a name like `__init__`, into text. Mutates `tokens`."""
    opened: list[bool] = []
    before = ""
    for at, token in enumerate(tokens):
        if token.tag in ("em", "strong"):
            if token.nesting > 0:
                opened.append(bool(_BEFORE_LITERAL_MARK.search(before)) or _is_name(tokens, at))
            if opened[-1] if token.nesting > 0 else opened.pop():
                tokens[at] = Token("text", "", 0, content=token.markup)
        before = token.content[-1:] if token.type == "text" else ""


def _is_name(tokens: list[Token], at: int) -> bool:
    markups = [token.markup for token in tokens[at : at + 3]]
    return markups == ["__", "", "__"] and tokens[at + 1].content.isidentifier()


def _show_opening_sign(first: Token, container: str) -> None:
    """Replace a leading `[ ]` or `[x]` with a checkbox symbol, and `[!note]` with `Note:`."""
    if first.type != "text":
        return
    if container == "list_item_open" and (box := _BOXES.get(first.content[:4])):
        first.content = box + first.content[4:]
    elif container == "blockquote_open":
        first.content = _CALLOUT.sub(lambda found: f"{found[1].capitalize()}:", first.content)
