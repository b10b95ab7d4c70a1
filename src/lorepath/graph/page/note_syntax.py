"""The Markdown of an imported note: CommonMark, and Obsidian's additions to it."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.markup import IN_BRACKETS, match_at, take
from lorepath.graph.page import rules
from lorepath.graph.page.rules import wrap

_LINE_END = re.compile(r"\r\n?|\n")
_COMMENT_MARK = re.compile(r"\\.|(?<!`)(`+)(?!`).{1,1000}?(?<!`)\1(?!`)|%%")
_CALL = re.compile(r"(?<=[A-Za-z0-9_\]])\[[^\[\]]*\]\([\w\s,]*\)")
_HIGHLIGHT = re.compile(
    r"(?<![A-Za-z0-9=])==(?![\s=])(?P<inside>(?:[^=`]|`[^`]*`|=(?!=)){1,2000})(?<!\s)==(?!=)"
)
_FOOTNOTE_NAME = r"\[\^([^\s\[\]]{1,100})\]"
_FOOTNOTE = re.compile(rf"^{_FOOTNOTE_NAME}:", re.MULTILINE)
_ANY_FOOTNOTE = re.compile(rf"^[ \t>]*{_FOOTNOTE_NAME}:", re.MULTILINE)
_FOOTNOTE_MARK = re.compile(_FOOTNOTE_NAME)
_INLINE_FOOTNOTE = re.compile(rf"\^\[(?!\[)(?P<inside>{IN_BRACKETS})\]")
_BLOCK_ID = re.compile(r"(?:(?<!\S)|(?<=\]\]))\^[A-Za-z0-9-]+$", re.MULTILINE)


def blocks(text: str) -> list[Token]:
    parser = _parser()
    text = _LINE_END.sub("\n", text)
    if "%%" in text:
        text = _without_comments(text)
    env = {"footnotes": {name.lower() for name in _ANY_FOOTNOTE.findall(text)}}
    found = parser.parse(text, env)
    lines = text.split("\n")
    for block in found:
        if block.type == "inline":
            block.children = parser.inline.parse(block.content, parser, env, [])
        elif block.type == "definition" and block.map:
            block.content = "\n".join(lines[slice(*block.map)])
        elif block.type == "list_item_open" and block.markup == "+":
            block.attrs["marker"] = block.markup
    return found


def _without_comments(text: str) -> str:
    """Remove each `%%comment%%`, which may span blocks. One that is never closed stays."""
    marks = list(_comment_marks(text))
    starts, ends = [0, *(at + 2 for at in marks[1::2])], marks[: len(marks) // 2 * 2 : 2]
    return "".join(text[start:end] for start, end in zip(starts, [*ends, len(text)], strict=True))


def _comment_marks(text: str) -> Iterator[int]:
    """Yield the position of each `%%` outside code."""
    code = (one.map for one in _parser().parse(text) if one.type in ("fence", "code_block"))
    code_lines = {line for span in code if span for line in range(*span)}
    start = 0
    for number, line in enumerate(text.split("\n")):
        if "%%" in line and number not in code_lines:
            yield from (
                start + one.start() for one in _COMMENT_MARK.finditer(line) if one[0] == "%%"
            )
        start += len(line) + 1


@cache
def _parser() -> MarkdownIt:
    parser = rules.new_parser()
    parser.inline.ruler.at("link", _link)
    parser.inline.ruler.at("image", markup.image)
    for rule in (_highlight, _footnote, _inline_footnote, _block_id):
        parser.inline.ruler.before("link", rule.__name__, rule)
    return parser


def _link(state: StateInline, silent: bool) -> bool:
    """The parser's rule, except that a call such as `handlers[name](event)` stays text."""
    return not match_at(_CALL, state) and markup.link(state, silent)


def _highlight(state: StateInline, silent: bool) -> bool:
    found = match_at(_HIGHLIGHT, state)
    return bool(found and wrap(state, silent, found, "mark", kind="highlight"))


def _footnote(state: StateInline, silent: bool) -> bool:
    """Parse the `[^name]:` that starts a footnote, or a `[^name]` that refers to one."""
    if found := match_at(_FOOTNOTE, state):
        return take(state, silent, "footnote", found[1], found.end())
    found = match_at(_FOOTNOTE_MARK, state)
    if not found or found[1].lower() not in state.env["footnotes"]:
        return False
    return take(state, silent, "footnote_mark", found[1], found.end())


def _inline_footnote(state: StateInline, silent: bool) -> bool:
    found = match_at(_INLINE_FOOTNOTE, state)
    # Prose, unlike the pattern `^[a-z]+`, follows a word or has spaces.
    if not found or not (" " in found[0] or state.src[: state.pos][-1:].strip(" \n\"'(/=")):
        return False
    return wrap(state, silent, found, "small", kind="aside")


def _block_id(state: StateInline, silent: bool) -> bool:
    found = match_at(_BLOCK_ID, state)
    return bool(found and take(state, silent, "block_id", found[0], found.end()))
