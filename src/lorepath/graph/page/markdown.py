"""Converts a memory's Markdown to a JSON tree for the web page to render, or to plain text.

A tree node is a string, or a list `[tag, attributes, *children]`. HTML is never generated or
parsed, so any HTML in a memory is shown as text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from lorepath.graph.page.parsing import parse

Node = str | list[Any]
# Maps a link's target, and whether it was written as `[label](target)`, to a memory id.
# An empty target refers to the memory that contains the link.
Resolve = Callable[[str, bool], str | None]

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"(https?://(?:[^\s<>()\"]|\(\w*\))*(?:[\w/=#]|\(\w*\)))")
# Logseq's `name:: value`, alone on its line.
_BLOCK_PROPERTY = re.compile(r"^(?:- )?[^\s:]+::(?: .*)?$", re.MULTILINE)
# Matches a plausible wiki page name, but not the inside of `[[ -f x ]]` or `[[1, 2], [3, 4]]`.
_PAGE_NAME = re.compile(r"(?=.*[^\W\d])[^\s\[\]](?:[^\[\]]*[^\s\[\]])?")
_INLINE_TAGS = frozenset({"a", "code", "em", "mark", "s", "span", "strong", "sup"})
_IMAGE_SIZE = re.compile(r"(?:^|\|) *\d+(?:x\d+)? *$")
_PICTURE = re.compile(r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp|mp4|webm|mov)(?:#.*)?$", re.IGNORECASE)
_SPACES = re.compile(r"([ \t]{2,}|\t)")
# Elements nested deeper than this are dropped, but their text is kept.
_DEEPEST = 60
# A browser takes seconds to lay out more elements than this, in a text or in one paragraph.
_MOST_ELEMENTS = 10_000
_MOST_IN_PARAGRAPH = 2_000


def tree(text: str, resolve: Resolve, *, is_note: bool) -> list[Node]:
    """Parse a text into a list of block nodes. One with too many elements is shown as typed."""
    nodes = _nested(parse(text, is_note=is_note), resolve, is_note)
    for count, element in enumerate(_elements(nodes), 1):
        inline = (one for one in element[2:] if isinstance(one, list) and one[0] in _INLINE_TAGS)
        if count > _MOST_ELEMENTS or sum(1 for _ in inline) > _MOST_IN_PARAGRAPH:
            return [["pre", {"kind": "typed-text"}, text]]
    return nodes


def _elements(nodes: list[Node]) -> Iterator[list[Any]]:
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from _elements(node[2:])


def plain(text: str, *, is_note: bool) -> str:
    """Return the visible text, without markup or Logseq block properties."""
    # An excerpt may start inside a list, where its indentation would be parsed as a code block.
    if is_note:
        text = _BLOCK_PROPERTY.sub("", "\n".join(line.lstrip() for line in text.splitlines()))
    elif text.lstrip().startswith(("- ", "* ")):
        text = text.lstrip()
    tokens = parse(text, is_note=is_note)
    return "".join(_texts(_nested(tokens, lambda target, is_markdown: None, is_note)))


def _texts(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
            continue
        tag, attributes, *children = node
        if "marker" in attributes:
            yield attributes["marker"] + " "
        elif tag == "small":
            yield " "
        yield from _texts(children)
        if tag not in _INLINE_TAGS:
            yield " "


def _nested(tokens: list[Token], resolve: Resolve, is_note: bool) -> list[Node]:
    """Build nested nodes from markdown-it's flat token list."""
    top: list[Node] = []
    open_elements = [top]
    links_open = 0
    for token in tokens:
        if token.hidden:
            continue
        if token.tag == "a":
            links_open += token.nesting
        if token.nesting < 0:
            open_elements.pop()
        elif token.nesting == 0:
            open_elements[-1] += _leaves(token, resolve, is_note, is_in_link=links_open > 0)
        elif len(open_elements) > _DEEPEST:
            open_elements.append(open_elements[-1])
        else:
            element = _element(token, resolve)
            open_elements[-1].append(element)
            open_elements.append(element)
    return top


def _element(token: Token, resolve: Resolve) -> list[Any]:
    if token.tag == "a":
        return _link(str(token.attrs["href"]), resolve)
    if token.type == "heading_open":
        # The memory's title is the page's `h1`, so headings move down one level.
        return [f"h{min(6, int(token.tag[1]) + 1)}", {}]
    attributes = {name: str(value) for name, value in token.attrs.items()}
    if style := attributes.pop("style", None):
        attributes["align"] = style.removeprefix("text-align:")
    return [token.tag, attributes]


def _leaves(token: Token, resolve: Resolve, is_note: bool, *, is_in_link: bool) -> list[Node]:
    match token.type:
        case "inline":
            return _nested(token.children or [], resolve, is_note)
        case "fence" | "code_block":
            code: Node = ["pre", {}, ["code", {}, token.content]]
            caption = token.meta.get("caption")
            return [["p", {"kind": "caption"}, caption], code] if caption else [code]
        case "code_inline":
            return [["code", {}, token.content]]
        case "softbreak" | "hardbreak":
            return [["br", {}], "\n"]
        case "hr":
            return [["hr", {}]]
        case "block_id":
            return [["span", {"place": token.content}]]
        case "footnote" | "footnote_mark":
            return [_footnote(token, resolve)]
        case "image":
            # Images are never fetched. Each is shown as a link to its address.
            label = f"[{_IMAGE_SIZE.sub('', token.content) or 'picture'}]"
            return [label if is_in_link else [*_link(str(token.attrs["src"]), resolve), label]]
        case "wiki_link":
            return [_wiki_link(token, resolve) if is_note else _title_link(token.content, resolve)]
        case "tag" if not is_in_link and (id := resolve(token.content[1:], False)):
            # In Logseq, a tag is a link to a page.
            return [["a", {"memory": id}, token.content]]
        case "definition":
            return [["p", {}, *with_bare_links(token.content)]]
        case "math" if not is_note and ("\n" in token.content or _SPACES.search(token.content)):
            return [["span", {"kind": "spaces"}, token.content]]
        case "text" if not is_in_link and not is_note:
            return _with_spacing(token.content)
        case "text" if not is_in_link:
            return with_bare_links(token.content)
    return [token.content]


def _with_spacing(text: str) -> list[Node]:
    """Keep the indentation and alignment that a browser would collapse."""
    nodes: list[Node] = []
    for at, part in enumerate(_SPACES.split(text)):
        nodes += [["span", {"kind": "spaces"}, part]] if at % 2 else with_bare_links(part)
    return nodes


def _footnote(token: Token, resolve: Resolve) -> Node:
    """Return a footnote's number, as a link from the text to the footnote or back."""
    here, there = f"[^{token.content}]", f"[^{token.content}]:"
    if token.type == "footnote":
        here, there = there, here
    link = ["a", {"memory": resolve("", False), "heading": there}, token.content]
    return ["sup", {"place": here}, link]


def with_bare_links(text: str) -> list[Node]:
    parts = enumerate(_BARE_ADDRESS.split(text))
    return [["a", {"href": part}, part] if at % 2 else part for at, part in parts if part]


def _link(address: str, resolve: Resolve) -> list[Any]:
    """Return a childless element for a link: an `a` to a URL or note, or else a plain `span`."""
    if _OUTSIDE.match(address):
        return ["a", {"href": address}]
    path, _, heading = address.partition("#")
    for target in (path, address):
        if id := resolve(unquote(target).strip(), True):
            return ["a", {"memory": id, "heading": unquote(heading)}]
    return ["span", {"title": unquote(address)}]


def _title_link(inside: str, resolve: Resolve) -> Node:
    """Return an agent's `[[Title]]` as a link, or as typed if it names no memory."""
    if id := resolve(inside.strip(), False) if inside.strip() else None:
        return ["a", {"memory": id}, inside]
    address, _, label = inside.partition("|")
    target, _, heading = address.partition("#")
    if (target + heading).strip() and (id := resolve(target.strip(), False)):
        return ["a", {"memory": id, "heading": heading}, label.strip() or address]
    return f"[[{inside}]]"


def _without_block_id(address: str) -> str:
    name, is_block, _ = address.partition("#^")
    return (name or "this note") if is_block else address


def _wiki_link(token: Token, resolve: Resolve) -> Node:
    inside = token.content.replace("\\|", "|")
    first, _, second = inside.partition("|")
    if "href" in token.attrs:
        return [*_link(str(token.attrs["href"]), resolve), second or first]
    if _PICTURE.search(first.strip()):
        second = f"[{_IMAGE_SIZE.sub('', second) or first.partition('#')[0]}]"
    # Obsidian has the label last, and Dendron has it first. In Logseq all of it is the name.
    for address, label in ((first, second or _without_block_id(first)), (second, first)):
        target, _, heading = address.partition("#")
        if address and (id := resolve(target.strip(), False)):
            return ["a", {"memory": id, "heading": heading}, label]
    if id := resolve(inside, False):
        return ["a", {"memory": id}, inside]
    if _PAGE_NAME.fullmatch(inside):
        return ["span", {"title": first}, second or first]
    return f"[[{token.content}]]"
