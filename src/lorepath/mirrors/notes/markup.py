"""The links and tags in Markdown, with Obsidian's additions to it. Code and comments have none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lorepath.base import sentences
from lorepath.base.text import storable
from lorepath.formats.obsidian import fits_in_tag

_WIKI_LINK = re.compile(r"!?\[\[((?:[^\[\]\n]|\[(?!\[)|\](?!\])){1,1000})\]\]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_MAY_HAVE_MARKUP = re.compile(r"[\[#]|%%")
_COMMENT_MARK = "%%"
_LONGEST_TAG = 1_000
# Each level of a list counts twice.
_DEEPEST_NESTING = 100


class Mention(NamedTuple):
    """A link, as far as the note itself tells."""

    # Without its heading, block or label.
    target: str
    # Whether it is `[label](target)`, not `[[target]]`.
    is_markdown: bool
    sentence: str


@dataclass
class Marked:
    mentions: list[Mention] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    # What the reader sees of the last paragraph that has any markup.
    shown: str = ""


def of_body(body: str) -> Marked:
    if not _MAY_HAVE_MARKUP.search(body):
        return Marked()
    references: dict[str, Any] = {}
    blocks = [
        token.content for token in _parser().parse(body, references) if token.type == "inline"
    ]
    paragraphs = [_inline(text, references) for text in blocks if _MAY_HAVE_MARKUP.search(text)]
    marked = Marked()
    for tokens in _without_comments(paragraphs):
        _read(tokens, marked)
    return marked


def of_value(value: str) -> Marked:
    """The links in a property's value, and how it is shown. One with no link is shown as it is."""
    marked = Marked()
    if "[" in value:
        _read(_inline(value, {}), marked)
    return marked if marked.mentions else Marked(shown=value)


def _inline(text: str, references: dict[str, Any]) -> list[Token]:
    return _parser().inline.parse(text, _parser(), references, [])


def _without_comments(paragraphs: list[list[Token]]) -> Iterator[list[Token]]:
    """The paragraphs less `%%` comments. An unclosed one counts only at a paragraph's start."""
    marks_left = sum(token.type == "comment_mark" for tokens in paragraphs for token in tokens)
    in_comment = False
    for tokens in paragraphs:
        kept = []
        for token in tokens:
            if token.type == "comment_mark":
                marks_left -= 1
                in_comment = not in_comment and (marks_left > 0 or token is tokens[0])
            elif not in_comment:
                kept.append(token)
        yield kept


def _read(tokens: list[Token], marked: Marked) -> None:
    """Add what one paragraph has."""
    pieces = []
    length = 0
    links: list[tuple[str, bool, int, int]] = []
    is_table = bool(tokens) and tokens[0].content.startswith("|")
    for token in tokens:
        piece = token.content
        match token.type:
            case "wiki_link":
                target, piece = _wiki_parts(token.content)
                links.append((target, False, length, length + len(piece)))
            case "link_open" | "image":
                address = str(token.attrGet("href") or token.attrGet("src") or "")
                if not _SCHEME.match(address):
                    target = storable(unquote(address.partition("#")[0]))
                    links.append((target, True, length, length + 1))
            case "tag":
                marked.tags.append(piece)
            case "softbreak" | "hardbreak":
                piece = "\n" if is_table else " "
            case "html_inline":
                piece = ""
        pieces.append(piece)
        length += len(piece)
    marked.shown = "".join(pieces)
    for target, is_markdown, start, end in links:
        if target.strip():
            sentence = sentences.around(marked.shown, start, end)
            marked.mentions.append(Mention(target.strip(), is_markdown, sentence))


def _wiki_parts(inside: str) -> tuple[str, str]:
    """The target of `Note#Heading|label`, and what is shown. In a table the bar is escaped."""
    address, _, label = inside.replace("\\|", "|").partition("|")
    target, _, _ = address.partition("#")
    return target, label.strip() or address.strip().replace("#", " > ")


# Rules for the parser. Each says whether it took what comes next; if `silent`, it only looks.


def _take(state: StateInline, silent: bool, type: str, content: str, length: int) -> bool:
    if not silent:
        state.push(type, "", 0).content = content
    state.pos += length
    return True


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    return bool(found and _take(state, silent, "wiki_link", found[1], len(found[0])))


def _comment_mark(state: StateInline, silent: bool) -> bool:
    is_there = state.src.startswith(_COMMENT_MARK, state.pos, state.posMax)
    return is_there and _take(state, silent, "comment_mark", "", len(_COMMENT_MARK))


def _tag(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if state.src[start] != "#" or (start and not state.src[start - 1].isspace()):
        return False
    following = state.src[start + 1 : min(state.posMax, start + _LONGEST_TAG)]
    name = "".join(takewhile(lambda char: char == "/" or fits_in_tag(char), following))
    if not name.strip("/") or name.isdigit():
        return False
    return _take(state, silent, "tag", f"#{name}", 1 + len(name))


def _reference(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """The parser's rule for link definitions, except that a footnote stays text."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, last_line, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_NESTING})
    # Most paragraphs have nothing to look for, so `_inline` is called only for the others.
    parser.core.ruler.disable(["inline", "text_join"])
    parser.block.ruler.at("reference", _reference)
    for rule in (_wiki_link, _comment_mark, _tag):
        parser.inline.ruler.before("link", rule.__name__, rule)
    return parser
