"""The Markdown of a text that an agent wrote: only what can hardly be anything but markup.

Such a text is full of code, paths, patterns and diffs outside backticks. Wherever CommonMark would
hide or rewrite characters that may be one of those, they stay text.
"""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lorepath.exchange.mirrors.notes.markup import match_at, take
from lorepath.graph.page import rules
from lorepath.graph.page.rules import line_at

# A link to the web or to a heading, unless it follows a name as in `handlers[name](event)`.
_LINK = re.compile(
    r"(?<![A-Za-z0-9_\])!])\[(?=\s*[^\s\]])(?P<inside>[^\[\]\n]{1,1000})\]"
    r"\((?P<address>(?:https?://|mailto:|#)(?:[^\s()]|\([^\s()]*\)){1,2000})\)",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"(\\?)\n")
_DIFF_HEADER = re.compile(r"@@ .*@@|diff --git |\+\+\+ \S")
_DIFF_LINE = re.compile(r"[-+ \t\\]|@@|diff --git |index \w+\.\.")
# What a line must start with to open each kind of block. `>>> x`, `+ x` and `# x #` open none.
_OPENINGS = {
    "blockquote": re.compile(r">(?:\s|$)"),
    "fence": re.compile(r"```"),
    "heading": re.compile(r"#+\s+\S(?!.*\s#+\s*$)(?<!#)"),
    "hr": re.compile(r"-{3,}\s*$"),
    "list": re.compile(r"[^+]"),
}


def blocks(text: str) -> list[Token]:
    parser = _parser()
    found = parser.parse(text)
    for block in found:
        if block.type == "inline":
            block.children = parser.inline.parse(
                block.meta.get("typed", block.content), parser, {}, []
            )
        elif block.type == "list_item_open":
            block.attrs["marker"] = block.info + block.markup
        elif block.type == "fence":
            block.meta["caption"] = block.info.strip()
    return found


@cache
def _parser() -> MarkdownIt:
    parser = rules.new_parser()
    parser.disable(["autolink", "entity", "image", "lheading", "reference", "_labelled_page"])
    for name, opening in _OPENINGS.items():
        _require(parser, name, opening)
    parser.block.ruler.before("table", "diff", _diff, {"alt": ["paragraph"]})
    parser.inline.ruler.at("link", _link)
    parser.inline.ruler.at("newline", _line_break)
    parser.inline.ruler.before("_wiki_link", "bang", _bang)
    return parser


def _require(parser: MarkdownIt, name: str, opening: re.Pattern[str]) -> None:
    def opens(state: StateBlock, line: int) -> object:
        return opening.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])

    rules.restrict(parser, name, opens)


def _diff(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """Take a run of lines as code, if it has a diff's header, or both `+` and `-` lines."""
    if state.level or line < state.env.get("no_diff_before", 0) or state.sCount[line]:
        return False
    end = line
    while end < last_line and not state.isEmpty(end):
        if not _DIFF_LINE.match(state.src, state.bMarks[end]):
            break
        end += 1
    unindented = [line_at(state, at) for at in range(line, end) if not state.sCount[at]]
    signs = {text[0] for text in unindented}
    if not (signs >= {"+", "-"} or any(map(_DIFF_HEADER.match, unindented))):
        # No later line of this run starts a diff either.
        state.env["no_diff_before"] = end
        return False
    if not silent:
        state.push("code_block", "code", 0).content = state.getLines(line, end, 0, True)
        state.line = end
    return True


def _link(state: StateInline, silent: bool) -> bool:
    found = match_at(_LINK, state)
    return bool(found and rules.wrap(state, silent, found, "a", href=found["address"]))


def _line_break(state: StateInline, silent: bool) -> bool:
    """Break the line, and keep a backslash before the break and the indentation after it."""
    found = match_at(_LINE_BREAK, state)
    if not found:
        return False
    if found[1]:
        take(state, silent, "text", found[1], found.end())
    return take(state, silent, "softbreak", "", found.end())


def _bang(state: StateInline, silent: bool) -> bool:
    """Keep the `!` of `![[name]]`, which embeds only in a note."""
    return state.src[state.pos] == "!" and take(state, silent, "text", "!", state.pos + 1)
