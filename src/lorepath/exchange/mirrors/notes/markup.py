"""Parsing links, tags and sections in Obsidian-style Markdown. Code and comments are skipped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lorepath.base import sentences
from lorepath.base.text import storable
from lorepath.exchange.formats.obsidian import fits_in_tag
from lorepath.exchange.mirrors.notes.dialects import Dialect

_WIKI_LINK = re.compile(r"!?\[\[((?:[^\[\]\n]|\[(?!\[)|\](?!\])){1,1000})\]\]")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_MAY_HAVE_MARKUP = re.compile(r"[\[#]|%%|mem:")
# The URL part that makes `[[1]](guide.md)` a Markdown link, unlike `[[Note]](an aside)`.
_ADDRESS_FOLLOWS = re.compile(r"""\((?:<[^>\n]*>|[^\s()]*(?:[#/]|\.[a-z])[^\s)]*)(?: ["'].*?)?\)""")
# Inline math by Pandoc's rules, so that "$5 and $6" is not math.
_MATH = re.compile(r"\$\$(?:[^$]|\$(?!\$))+\$\$|\$(?!\s)(?:[^$`\n\\]|\\.)+(?<!\s)\$(?!\d)")
_TABLE = re.compile(r"\A\||^(?=.*\|)[ \t|:]*-[ \t|:-]*$", re.MULTILINE)
# Logseq syntax: code and query blocks, and `[label]([[page]])` links.
_CODE_BLOCK = re.compile(
    r"#\+BEGIN_(SRC|QUERY|EXAMPLE|EXPORT|COMMENT)\b(?:(?!#\+BEGIN_).)*?#\+END_\1", re.I | re.DOTALL
)
_LABELLED_PAGE = re.compile(r"\[([^\[\]\n]*)\]\((\[\[[^\[\]\n]+\]\])\)")
# The text between a pair of brackets, with up to two more levels of them.
IN_BRACKETS = r"(?:[^\[\]\\]|\\.|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*"
# What may be a link's label. Inside code, math or HTML, its brackets need not be balanced.
_LABEL = re.compile(rf"!?\[(?:{IN_BRACKETS}\]|[^\[\]]*[`$<])", re.DOTALL)
_COMMENT_MARK = "%%"
_LONGEST_TAG = 1_000
# Each level of a list counts twice.
_DEEPEST_NESTING = 100


class Mention(NamedTuple):
    """A link as written in a note, before its target is resolved."""

    # Without its heading, block or label.
    target: str
    # Whether it is `[label](target)`, not `[[target]]`.
    is_markdown: bool
    sentence: str


@dataclass
class Marked:
    mentions: list[Mention] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    # The display text of the last paragraph that has any markup.
    shown: str = ""


class Section(NamedTuple):
    """A heading, and the text up to the next one of any level."""

    level: int
    heading: str
    text: str


def sections(body: str) -> list[Section]:
    """Split a text into sections. The first is the text before any heading, with level 0."""
    blocks = _parser(False).parse(body, {})
    lines = re.split(r"\r\n?|\n", body)
    found = []
    level, heading, start = 0, "", 0
    for block, inline in pairwise(blocks):
        if block.type == "heading_open" and block.map and not block.level:
            found.append(Section(level, heading, "\n".join(lines[start : block.map[0]])))
            level, heading, start = int(block.tag[1]), inline.content, block.map[1]
    return [*found, Section(level, heading, "\n".join(lines[start:]))]


def without_links(text: str) -> str:
    """Replace each Markdown link or image with its label."""
    return _MARKDOWN_LINK.sub(r"\1", _MARKDOWN_LINK.sub(r"\1", text))


def of_body(body: str, dialect: Dialect) -> Marked:
    if not _MAY_HAVE_MARKUP.search(body):
        return Marked()
    if dialect.is_outline:
        body = _CODE_BLOCK.sub("", body)
    references: dict[str, Any] = {}
    blocks = _parser(dialect.is_outline).parse(body, references)
    texts = [text for text in _paragraphs(blocks) if _MAY_HAVE_MARKUP.search(text)]
    marked = Marked()
    for tokens in _without_comments([_inline(text, references, dialect) for text in texts]):
        _read(tokens, marked, dialect)
    return marked


def of_value(value: str, dialect: Dialect) -> Marked:
    """Parse a property value's links and display text. A value with no link is left unchanged."""
    marked = Marked()
    is_quoted = dialect.is_outline and value[0] == value[-1] == '"'
    if _MAY_HAVE_MARKUP.search(value) and not is_quoted:
        _read(_inline(value, {}, dialect), marked, dialect)
    return marked if marked.mentions else Marked(shown=value)


def _paragraphs(blocks: list[Token]) -> Iterator[str]:
    """Yield the texts to search for links. Each table row is a separate text."""
    for block in blocks:
        # An HTML block runs to the next blank line, so it may contain a comment's closing `%%`.
        if block.type == "inline" or (
            block.type == "html_block" and _COMMENT_MARK in block.content
        ):
            is_table = "|" in block.content and _TABLE.search(block.content)
            yield from block.content.split("\n") if is_table else [block.content]


def _inline(text: str, references: dict[str, Any], dialect: Dialect) -> list[Token]:
    parser = _parser(dialect.is_outline)
    if dialect.is_outline:
        text = _LABELLED_PAGE.sub(r"\1 (\2)", text)
    return parser.inline.parse(text, parser, references, [])


def _without_comments(paragraphs: list[list[Token]]) -> Iterator[list[Token]]:
    """Strip `%%` comments. An unclosed `%%` opens a comment only at the start of a paragraph."""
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


def _read(tokens: list[Token], marked: Marked, dialect: Dialect) -> None:
    """Add one paragraph's links, tags and display text to `marked`."""
    pieces = []
    # The same text, with `_` for each space in inline code that is one of the tool's own links.
    joined = []
    length = 0
    links: list[tuple[str, bool, int, int]] = []
    for token in tokens:
        piece = token.content
        address = str(token.attrGet("href") or token.attrGet("src") or "")
        if token.type == "wiki_link":
            # Inside a table, `|` is escaped.
            target, piece = dialect.wiki_link(piece.replace("\\|", "|"))
            if not address:
                links.append((target, False, length, length + len(piece)))
        if address and not _SCHEME.match(address):
            links.append((storable(unquote(dialect.path_in(address))), True, length, length + 1))
        match token.type:
            case "tag":
                marked.tags.append(piece)
                if dialect.is_outline:
                    links.append((piece[1:], False, length, length + len(piece)))
            case "softbreak" | "hardbreak":
                piece = " "
            case "html_inline":
                piece = ""
        pieces.append(piece)
        is_link = token.type == "code_inline" and dialect.own_link and dialect.own_link.match(piece)
        joined.append(piece.replace(" ", "_") if is_link and piece.count(":") == 1 else piece)
        length += len(piece)
    marked.shown = "".join(pieces)
    if dialect.own_link:
        for one in dialect.own_link.finditer("".join(joined)):
            links.append((marked.shown[slice(*one.span(1))], False, *one.span()))
    for target, is_markdown, start, end in links:
        if target.strip():
            sentence = sentences.around(marked.shown, start, end)
            marked.mentions.append(Mention(target.strip(), is_markdown, sentence))


# markdown-it rules. Each returns whether it matched; with `silent` it emits no token.


def match_at(pattern: re.Pattern[str], state: StateInline) -> re.Match[str] | None:
    return pattern.match(state.src, state.pos, state.posMax)


def take(state: StateInline, silent: bool, type: str, content: str, end: int) -> bool:
    """Emit one token for the text up to `end`."""
    if not silent:
        state.push(type, "", 0).content = content
    state.pos = end
    return True


def link(state: StateInline, silent: bool) -> bool:
    """The parser's rule, without its slow search for the end of a label that has none."""
    return bool(match_at(_LABEL, state)) and rules_inline.link(state, silent)


def image(state: StateInline, silent: bool) -> bool:
    """Like `link`, for an image."""
    return bool(match_at(_LABEL, state)) and rules_inline.image(state, silent)


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = match_at(_WIKI_LINK, state)
    if not found or _ADDRESS_FOLLOWS.match(state.src, found.end(), state.posMax):
        return False
    # A definition `[name]: file.md` sets the target. `[[1]]` defined as a web URL is a citation.
    definition = state.env.get("references", {}).get(normalizeReference(found[1]))
    take(state, silent, "wiki_link", found[1], found.end())
    if definition and not silent and (found[1].isdigit() or not _SCHEME.match(definition["href"])):
        state.tokens[-1].attrSet("href", definition["href"])
    return True


def _labelled_page(state: StateInline, silent: bool) -> bool:
    """Parse Logseq's `[label]([[page]])` as the equivalent wiki link."""
    found = match_at(_LABELLED_PAGE, state)
    if not found:
        return False
    return take(state, silent, "wiki_link", f"{found[2][2:-2]}|{found[1]}", found.end())


def _math(state: StateInline, silent: bool) -> bool:
    found = match_at(_MATH, state)
    return bool(found and take(state, silent, "math", found[0], found.end()))


def _comment_mark(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith(_COMMENT_MARK, state.pos, state.posMax):
        return False
    return take(state, silent, "comment_mark", "", state.pos + len(_COMMENT_MARK))


def _tag(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if state.src[start] != "#" or (start and not state.src[start - 1].isspace()):
        return False
    following = state.src[start + 1 : min(state.posMax, start + _LONGEST_TAG)]
    name = "".join(takewhile(lambda char: char == "/" or fits_in_tag(char), following))
    if not name.strip("/") or name.isdigit():
        return False
    return take(state, silent, "tag", f"#{name}", start + 1 + len(name))


def _reference(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """The parser's rule for link definitions, except that a footnote stays text."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, last_line, silent)


@cache
def _parser(is_outline: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_NESTING})
    # Most paragraphs have no links or tags, so `_inline` parses only those that might.
    parser.core.ruler.disable(["inline", "text_join"])
    parser.block.ruler.at("reference", _reference)
    parser.inline.ruler.at("link", link)
    parser.inline.ruler.at("image", image)
    rules = [_wiki_link, _math, _tag]
    if is_outline:
        parser.block.ruler.disable("code")
    else:
        rules.append(_comment_mark)
    for rule in rules:
        parser.inline.ruler.before("link", rule.__name__, rule)
    return parser


def parser_for_reading() -> MarkdownIt:
    """Return a new parser for displaying text. It has tables, and treats HTML as plain text."""
    options = {"maxNesting": _DEEPEST_NESTING, "html": False, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options)
    # Disable `text_join`, so that escaped characters stay separate tokens.
    parser.enable(["table", "strikethrough"]).disable("text_join")
    parser.block.ruler.at("reference", _reference)
    for rule in (_labelled_page, _wiki_link, _math, _tag):
        parser.inline.ruler.before("link", rule.__name__, rule)
    return parser
