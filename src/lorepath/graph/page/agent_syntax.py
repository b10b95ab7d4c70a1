"""The Markdown of a text that an agent wrote: only what can hardly be anything but markup.

Such a text is full of code, paths, patterns and diffs outside backticks. Wherever CommonMark would
hide or rewrite characters that may be one of those, they stay text.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt, rules_block, rules_inline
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
# What makes `[[name]]` an index, a value, a shell's test or a table of TOML.
_BEFORE_INDEX = re.compile(r"(?:[A-Za-z0-9_\[\])$]|= ?)\Z")
_CODE_IN_BRACKETS = re.compile(r"\[\[(?:\s|[\w.-]{1,100}\]\]\n\s*[\w.-]+ *=)")
# Compilers and stack traces open a quotation with a backtick, and close it with an apostrophe.
_QUOTATION = re.compile(r"`[^`'\s]+'[\s,.:;)]")

_DIFF_HEADER = re.compile(r"@@ .*@@|diff --git |\+\+\+ \S")
_DIFF_LINE = re.compile(
    r"[-+ \t\\]|@@|diff -|index [\w,]+\.\.|(?:old|new|new file|deleted file) mode \d"
    r"|(?:dis)?similarity index \d|(?:rename|copy) (?:from|to) |Binary files "
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_NEXT_HUNK_OR_FILE = re.compile(r"@@|diff -|--- \S")
# What `diff` prints without options.
_CHANGE = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
_CHANGE_LINE = re.compile(rf"[<>\\]|---$|{_CHANGE.pattern}")

_QUOTE = re.compile(r">(?:\s|$)")
# A redirection, a comparison or a prompt: `> out.txt`, `> 5`, `> app@1.0 build`, `> f(x)`.
_CODE_AFTER_ARROW = re.compile(r">\s+(?:[\d/$~]|\.{1,2}/|[\w-]+[./@(]\S)")
_HEADING = re.compile(r"#+\s+\S(?!.*\s#+\s*$)(?<!#)")
_RULE = re.compile(r"-{3,}\s*$")
# `+ x`, a row of signs such as `- - x`, and a cron schedule.
_NO_BULLET = re.compile(r"\+|[-*]\s+[-*](?:\s|$)|\*(?:\s+[\d*/,-]+){3}\s")


def blocks(text: str) -> list[Token]:
    parser = _parser()
    found = parser.parse(text)
    headings = (one.content for above, one in pairwise(found) if above.type == "heading_open")
    env = {"headings": set(map(_letters, headings))}
    for block in found:
        if block.type == "inline":
            block.children = parser.inline.parse(
                block.meta.get("typed", block.content), parser, env, []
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
    rules.restrict(parser, "blockquote", _opens_quote)
    rules.restrict(parser, "fence", lambda state, line: line_at(state, line).startswith("```"))
    rules.restrict(parser, "heading", _opens_heading)
    rules.restrict(parser, "hr", _is_rule)
    rules.restrict(parser, "list", lambda state, line: not _NO_BULLET.match(line_at(state, line)))
    parser.block.ruler.before("table", "diff", _diff, {"alt": ["paragraph"]})
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    parser.block.ruler.at("code", _indented_code)
    parser.block.ruler.at("paragraph", _paragraph)
    parser.inline.ruler.at("backticks", _code_span)
    parser.inline.ruler.at("link", _link)
    parser.inline.ruler.at("newline", _line_break)
    parser.inline.ruler.before("_wiki_link", "bang", _bang)
    parser.inline.ruler.before("_wiki_link", "index", _index)
    return parser


def _near(state: StateBlock, line: int) -> str:
    """Return a neighbouring line, which is empty beyond either end of the text."""
    return line_at(state, line).rstrip() if 0 <= line < state.lineMax else ""


def _opens_quote(state: StateBlock, line: int) -> bool:
    """A quote stands apart from the text around it, unlike a redirection or a prompt."""
    first = line_at(state, line)
    if not _QUOTE.match(first) or _CODE_AFTER_ARROW.match(first):
        return False
    above = _near(state, line - 1)
    is_introduced = (above.endswith(":") or above.startswith("##")) and above[0] != ">"
    if state.sCount[line] > state.blkIndent or (above and not is_introduced):
        return False
    while _QUOTE.match(_near(state, line)):
        line += 1
    return not _near(state, line)


def _opens_heading(state: StateBlock, line: int) -> bool:
    """A `#` that is indented, or touches the lines around it, more likely starts a comment."""
    text = line_at(state, line)
    if state.sCount[line] or not _HEADING.match(text):
        return False
    if text.startswith("##"):
        return True
    below = _near(state, line + 1)
    is_title = not text[1:].lstrip()[0].islower() and (not line or below.startswith(("- ", "##")))
    return not _near(state, line - 1) and (not below or is_title)


def _is_rule(state: StateBlock, line: int) -> bool:
    """Dashes that touch a line underline it, or separate the parts of YAML or of a diff."""
    is_apart = not _near(state, line - 1) and not _near(state, line + 1)
    return is_apart and bool(_RULE.match(line_at(state, line)))


def _as_typed(state: StateBlock, line: int, end: int) -> None:
    state.push("code_block", "code", 0).content = state.getLines(line, end, state.blkIndent, True)
    state.line = end


def _indented_code(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """The parser's rule, except that the indentation stays."""
    if not rules_block.code(state, line, last_line, silent):
        return False
    state.tokens.pop()
    _as_typed(state, line, state.line)
    return True


def _paragraph(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """The parser's rule, except that the indentation stays, and code goes on past a blank line."""
    rules_block.paragraph(state, line, last_line, silent)
    following = state.skipEmptyLines(state.line)
    ends_indented = state.sCount[state.line - 1] > state.blkIndent
    if ends_indented and following < last_line and state.is_code_block(following):
        rules_block.code(state, following, last_line, silent)
        # The paragraph's three tokens, and the code's one.
        del state.tokens[-4:]
        _as_typed(state, line, state.line)
    elif not state.level:
        state.tokens[-2].content = " " * state.sCount[line] + state.tokens[-2].content
    return True


def _table(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """A table, unless a row has bars that may not be borders. Then its lines stay as typed."""
    first = len(state.tokens)
    if not rules.table(state, line, last_line, silent):
        return False
    if not silent and (
        any("has_surplus" in token.meta for token in state.tokens[first:])
        or any(" || " in line_at(state, at) for at in range(line, state.line))
    ):
        del state.tokens[first:]
        _as_typed(state, line, state.line)
    return True


def _diff(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """Take a run of lines as code, if it has a diff's header, or both `+` and `-` lines."""
    first = line_at(state, line)
    has_header = bool(_DIFF_HEADER.match(first) or _CHANGE.match(first))
    is_tried = line < state.env.get("no_diff_before", 0)
    if not has_header and (state.level or is_tried or state.sCount[line] > 1):
        return False
    indent = state.sCount[line] if has_header else 0

    def text_at(at: int) -> str | None:
        if at >= last_line or not (state.isEmpty(at) or state.sCount[at] >= indent):
            return None
        return state.getLines(at, at + 1, indent, False)

    end = line
    if _CHANGE.match(first):
        while _CHANGE_LINE.match(text_at(end) or ""):
            end += 1
        if end < line + 2:
            return False
    else:
        end, is_diff = _end_of_diff(text_at, line)
        if not is_diff:
            # No later line of this run starts a diff either.
            state.env["no_diff_before"] = end
            return False
    if not silent:
        _as_typed(state, line, end)
    return True


def _end_of_diff(text_at: Callable[[int], str | None], line: int) -> tuple[int, bool]:
    """Return where a run of lines that fit a unified diff ends, and whether it is one.

    A blank line of context may have lost its space. After a header, an empty line therefore ends
    the run only where the hunk has just as many lines as it announced.
    """
    end, signs, has_header, is_after_gap = line, set(), False, False
    old = new = -1
    is_complete = False
    while (text := text_at(line)) is not None:
        line += 1
        if text.strip():
            has_ended = is_after_gap and is_complete and not _NEXT_HUNK_OR_FILE.match(text)
            if has_ended or not _DIFF_LINE.match(text):
                break
            end = line
        elif not text and not has_header:
            break
        signs.add(text[:1])
        has_header = has_header or bool(_DIFF_HEADER.match(text))
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        else:
            old -= not text.startswith(("+", "\\"))
            new -= not text.startswith(("-", "\\"))
        is_after_gap = not text.strip()
        is_complete = old == new == 0 or (is_complete and is_after_gap)
    return end, has_header or signs >= {"+", "-"}


def _letters(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.casefold()))


def _is_dead(state: StateInline, address: str) -> bool:
    """Whether an address is that of a heading which this text doesn't have."""
    return address.startswith("#") and _letters(unquote(address)) not in state.env["headings"]


def _index(state: StateInline, silent: bool) -> bool:
    """Keep the brackets of a `[[name]]` that is more likely code than a link."""
    if not state.src.startswith("[[", state.pos, state.posMax):
        return False
    address = state.src[state.pos + 2 : state.pos + 1000].partition("]]")[0].partition("|")[0]
    is_code = (
        _BEFORE_INDEX.search(state.src[max(0, state.pos - 2) : state.pos])
        or match_at(_CODE_IN_BRACKETS, state)
        or _is_dead(state, address)
    )
    return bool(is_code) and take(state, silent, "text", "[", state.pos + 1)


def _code_span(state: StateInline, silent: bool) -> bool:
    """The parser's rule, except for backticks that span lines, quote, or assign a command."""
    start, count = state.pos, len(state.tokens)
    if not rules_inline.backtick(state, silent):
        return False
    typed = state.src[start : state.pos]
    is_literal = "\n" in typed or _QUOTATION.match(typed) or state.src[start - 1 : start] == "="
    if is_literal and len(state.tokens) > count:
        state.tokens.pop()
        for number, text in enumerate(typed.split("\n")):
            if number:
                state.push("softbreak", "", 0)
            state.push("text", "", 0).content = text
    return True


def _link(state: StateInline, silent: bool) -> bool:
    found = match_at(_LINK, state)
    if not found or _is_dead(state, found["address"]):
        return False
    return rules.wrap(state, silent, found, "a", href=found["address"])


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
