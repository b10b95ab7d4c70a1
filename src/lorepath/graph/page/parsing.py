"""Tokenizes a memory's Markdown, and preserves characters which were not meant as markup."""

import re
from itertools import groupby

from markdown_it.token import Token

from lorepath.graph.page import agent_syntax, note_syntax

# A `*` after one of these is part of a pattern or a product, as in `src/**/*.py` and `2*3*4`.
_BEFORE_LITERAL_MARK = re.compile(r"[A-Za-z0-9/\\]\Z")
# In an agent's text, emphasis has none of these around it, and starts as a phrase does.
_CODE_BEFORE = re.compile(r"""(?:[-_.,:)\[\]{}<>=&|^$%+*~'"`@#?!]|\w\()\Z""")
_CODE_AFTER = re.compile(r"[A-Za-z0-9_/\\(\[{=*~$|+^]|\.[\w*]|'(?!\w)")
# What makes a following `*word*` a pattern: a command, or an option.
_COMMAND = re.compile(
    r"(?<!\S)(?:--?[A-Za-z][\w-]*|ls|rm|cp|mv|cat|du|[ef]?grep|rg|glob|chmod|chown|git \w+) +\Z"
)
_CODE_INSIDE = re.compile(r"[./\\,;:)\]}=|?+]")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]]*)?\](?P<fold>[+-])?[ \t]*")
_AGENTS_CALLOUT = re.compile(r"\[!([A-Za-z]+)\](?:[ \t]+|$)")
_BREAKS = ("softbreak", "hardbreak")


def parse(text: str, *, is_note: bool) -> list[Token]:
    """Tokenize a text. A backslash is an escape only in notes: elsewhere it is usually literal."""
    blocks = note_syntax.blocks(text) if is_note else agent_syntax.blocks(text)
    for at, block in enumerate(blocks):
        if not block.children:
            continue
        tokens = block.children = _joined(block.children, keeps_backslashes=not is_note)
        _keep_literal_marks(tokens, is_note=is_note)
        container = blocks[max(0, at - 2)]
        if tokens[0].type == "footnote":
            blocks[at - 1].attrs["kind"] = "footnotes"
        elif tokens[0].type == "text" and container.type == "list_item_open":
            _show_box(tokens[0])
        elif tokens[0].type == "text" and container.type == "blockquote_open":
            _show_callout(container, tokens, _CALLOUT if is_note else _AGENTS_CALLOUT)
    return blocks


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _joined(tokens: list[Token], *, keeps_backslashes: bool) -> list[Token]:
    """Merge each run of text, escape and entity tokens into one text token."""
    joined: list[Token] = []
    for is_text, run in groupby(tokens, lambda token: token.type in ("text", "text_special")):
        if not is_text:
            joined += run
            continue
        is_kept = "escape" if keeps_backslashes else None
        text = "".join(token.markup if token.info == is_kept else token.content for token in run)
        if text:
            joined.append(_text(text))
    return joined or [_text("")]


def _keep_literal_marks(tokens: list[Token], *, is_note: bool) -> None:
    """Turn emphasis that is more likely code back into text. Mutates `tokens`."""
    opened: list[int] = []
    literal: list[int] = []
    for at, token in enumerate(tokens):
        if token.tag not in ("em", "strong", "s"):
            continue
        if token.nesting > 0:
            opened.append(at)
            continue
        start = opened.pop()
        if _is_in_name(tokens, start) or (not is_note and _is_code(tokens, start, at)):
            literal += (start, at)
    for at in literal:
        tokens[at] = _text(tokens[at].markup)


def _text_at(tokens: list[Token], at: int) -> str:
    return tokens[at].content if 0 <= at < len(tokens) and tokens[at].type == "text" else ""


def _is_in_name(tokens: list[Token], start: int) -> bool:
    """Whether emphasis starts inside a word, or is that of a name like `__init__`."""
    if [token.markup for token in tokens[start : start + 3]] == ["__", "", "__"]:
        return tokens[start + 1].content.isidentifier()
    before = _text_at(tokens, start - 1)[-1:]
    return tokens[start].tag != "s" and bool(_BEFORE_LITERAL_MARK.search(before))


def _is_code(tokens: list[Token], start: int, end: int) -> bool:
    before = _text_at(tokens, start - 1)[-200:]
    return bool(
        "_" in tokens[start].markup
        or _BEFORE_LITERAL_MARK.search(before)
        or _CODE_BEFORE.search(before)
        or _CODE_INSIDE.match(_text_at(tokens, start + 1))
        or _text_at(tokens, end - 1).endswith(("/", "\\"))
        or _CODE_AFTER.match(_text_at(tokens, end + 1))
        or (tokens[start].tag == "em" and end == start + 2 and _is_pattern(before, tokens[end - 1]))
    )


def _is_pattern(before: str, inside: Token) -> bool:
    """Whether single stars belong to an argument, a quoted string, a regex or a pointer's type."""
    text = inside.content
    return bool(
        _COMMAND.search(before)
        or before.count('"') % 2
        or any(text.count(left) != text.count(right) for left, right in ("()", "[]"))
        or (" " not in text and text.endswith((".", "_", "-", "]", ")")))
    )


def _show_box(first: Token) -> None:
    """Replace a leading `[ ]` or `[x]` with a checkbox symbol."""
    if box := _BOXES.get(first.content[:4]):
        first.content = box + first.content[4:]


def _show_callout(quote: Token, tokens: list[Token], sign: re.Pattern[str]) -> None:
    """If a quote starts with `[!type]`, make its first line a title. Mutates both."""
    found = sign.match(tokens[0].content)
    if not found:
        return
    quote.attrs.update(kind="callout", callout=found[1].lower())
    if fold := found.groupdict().get("fold"):
        quote.attrs["fold"] = fold
    depth, end = 0, len(tokens)
    for at, token in enumerate(tokens):
        depth += token.nesting
        if token.type in _BREAKS and not depth:
            end = at
            break
    rest = tokens[0].content[found.end() :]
    tokens[0].content = found[1].capitalize() + (f": {rest}" if rest or end > 1 else "")
    tokens.insert(end, Token("strong_close", "strong", -1))
    tokens.insert(0, Token("strong_open", "strong", 1, attrs={"kind": "callout-title"}))
