"""A note's properties for the page, with the links in their values."""

import posixpath
import re

from lorepath.base.secrets import masked
from lorepath.domain.memory import MemoryRecord, NoteLink
from lorepath.exchange.mirrors.notes.listing import endings, name_of, path_form
from lorepath.graph.page.markdown import Node, with_bare_links


def linked(note: MemoryRecord) -> dict[str, list[Node]]:
    """Return a node for each value of each property."""
    links = resolved_links(note)
    return {
        label: _values(list(values), [one for one in links if one.label == label and one.id])
        for label, values in note.mirror.fields.items()
    }


def resolved_links(note: MemoryRecord) -> list[NoteLink]:
    """Return a note's links. Import stores no id for a link to the note itself, so add it."""
    if not (file := note.mirror.file):
        return []
    return [
        link._replace(id=note.id)
        if not link.id and _names_itself(note, file.path, link.target)
        else link
        for link in file.links
    ]


def _names_itself(note: MemoryRecord, path: str, target: str) -> bool:
    own = {*endings(path_form(path)), *map(path_form, (note.title, *note.mirror.aliases))}
    from_here = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return path_form(target) in own or path_form(from_here.lstrip("/")) == path_form(path)


def _values(values: list[str], links: list[NoteLink]) -> list[Node]:
    """Import keeps a value's text apart from its links, so find each link again by its name."""
    ids = {name: link.id for link in links for name in (name_of(link.target), link.target) if name}
    names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<!\w)({names})(?!\w)")
    found = set()
    nodes: list[Node] = []
    for value in values:
        parts: list[Node] = []
        for piece in with_bare_links(masked(value)):
            if not isinstance(piece, str):
                parts.append(piece)
                continue
            for at, part in enumerate(pattern.split(piece)):
                if at % 2:
                    found.add(ids[part])
                    parts.append(["a", {"memory": ids[part]}, part])
                elif part:
                    parts.append(part)
        nodes.append(value if all(isinstance(one, str) for one in parts) else ["span", {}, *parts])
    # A link that is shown by a label of its own follows the values.
    others = {link.id: name_of(link.target) for link in links if link.id not in found}
    return nodes + [["a", {"memory": id}, name] for id, name in others.items()]
