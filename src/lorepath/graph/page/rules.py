"""The markdown-it rules that notes and agents' texts share, and helpers for writing rules.

A rule returns whether it matched. With `silent` it emits no token.
"""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from lorepath.exchange.mirrors.notes.markup import match_at, parser_for_reading, take

# The parser drops whatever is nested past its own limit, so lists and quotes stop short of that.
_DEEPEST = 56
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_SURPLUS_BRACKETS = re.compile(r"\[+(?=\[{4})")
# The blocks that each rule may interrupt. Replacing a rule forgets them.
_INTERRUPTS = {
    "blockquote": ["paragraph", "reference", "blockquote", "list"],
    "fence": ["paragraph", "reference", "blockquote", "list"],
    "heading": ["paragraph", "reference", "blockquote"],
    "hr": ["paragraph", "reference", "blockquote", "list"],
    "list": ["paragraph", "reference", "blockquote"],
    "table": ["paragraph", "reference"],
}


def new_parser() -> MarkdownIt:
    """Return a parser whose `parse` finds blocks only, and leaves their inline text unparsed."""
    parser = parser_for_reading()
    parser.core.ruler.disable("inline")
    parser.block.ruler.at("table", table, {"alt": _INTERRUPTS["table"]})
    for name in ("blockquote", "list"):
        restrict(parser, name, lambda state, line: state.level < _DEEPEST)
    parser.inline.ruler.after("text", "brackets", _brackets)
    return parser


def restrict(parser: MarkdownIt, name: str, allows: Callable[[StateBlock, int], object]) -> None:
    """Let a block rule match only at the lines that `allows` accepts. Mutates `parser`."""
    ruler = parser.block.ruler
    rule = ruler.getRules("")[ruler.get_active_rules().index(name)]

    def restricted(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
        return bool(allows(state, line)) and rule(state, line, last_line, silent)

    ruler.at(name, restricted, {"alt": _INTERRUPTS[name]})


def line_at(state: StateBlock, line: int) -> str:
    """Return a line without its indentation, or the markers of the blocks that it is in."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def wrap(
    state: StateInline, silent: bool, found: re.Match[str], tag: str, **attributes: str
) -> bool:
    """Emit an element for a match, with its group `inside` parsed as the content."""
    if not silent:
        outer_end = state.posMax
        state.pos, state.posMax = found.span("inside")
        state.push(f"{tag}_open", tag, 1).attrs.update(attributes)
        state.md.inline.tokenize(state)
        state.push(f"{tag}_close", tag, -1)
        state.posMax = outer_end
    state.pos = found.end()
    return True


def _brackets(state: StateInline, silent: bool) -> bool:
    """Take a long run of `[` in one step."""
    found = None if silent else match_at(_SURPLUS_BRACKETS, state)
    return bool(found and take(state, silent, "text", found[0], found.end()))


def table(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """The parser's rule, except that cells beyond the header's are appended to the last one."""
    first = len(state.tokens)
    if not rules_block.table(state, line, last_line, silent):
        return False
    cells: list[str] = []
    for at, token in enumerate(state.tokens[first:], first):
        if token.type == "tr_open" and token.map:
            cells = _CELL_BORDER.split(line_at(state, token.map[0]).strip().removeprefix("|"))
        elif token.type == "inline":
            token.meta["typed"] = cells.pop(0).strip() if cells else ""
        elif token.type == "tr_close" and (surplus := "|".join(cells).removesuffix("|")):
            last_cell = state.tokens[at - 2]
            last_cell.content += f" |{surplus}"
            last_cell.meta["has_surplus"] = True
    return True
