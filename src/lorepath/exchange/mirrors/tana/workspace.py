"""The nodes of an export as memories, and the links that join them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lorepath.base import validate
from lorepath.base.secrets import safe_end
from lorepath.base.text import one_line, storable
from lorepath.domain.memory import MemoryRecord, Mirror
from lorepath.domain.vocabulary import TANA_NODE
from lorepath.exchange.mirrors.tana import markup
from lorepath.exchange.mirrors.tana.docs import Doc
from lorepath.exchange.mirrors.tana.structure import SYSTEM_PREFIX, TRASH, Structure
from lorepath.exchange.mirrors.updating import Link

# An export may lack the docs of Tana's own fields and values.
_BUILT_IN_NAMES = {
    "SYS_A61": "Due date",
    "SYS_A78": "URL",
    "SYS_A90": "Date",
    "SYS_A142": "Attendees",
    "SYS_A209": "Assigned to",
    "SYS_V03": "Yes",
    "SYS_V04": "No",
}
_STATUSES = {True: "done", False: "open", None: None}
_TITLE_LENGTH = 200
_PLACE_LENGTH = 60


class _Tag(NamedTuple):
    name: str
    # Everything that matches this tag: its id and name, and those of the tags that it extends.
    aliases: tuple[str, ...]


class Workspace:
    def __init__(self, docs: dict[str, Doc]) -> None:
        self._docs = docs
        self._structure = Structure(docs)
        self._fields = self._structure.fields
        self._tags: dict[str, _Tag] = {}
        self.root = self._structure.root
        self.nodes = self.ids = self._structure.nodes
        # An export does not say what has changed.
        self.dirty = list(self.nodes)
        self.left_out = self._structure.left_out()

    def created(self, id: str) -> int:
        return self.nodes[id].created

    def memory(self, id: str) -> MemoryRecord:
        doc = self.nodes[id]
        name = markup.display(doc.name, self._docs)
        memory = MemoryRecord(
            id=doc.id,
            type=TANA_NODE,
            title=_title(name) or self._placing_title(doc),
            content=name,
            created=doc.created,
            updated=doc.updated,
            origin=self.root,
            status=_STATUSES[doc.done],
        )
        mirror: dict[str, Any] = {}
        if len(self._structure.owned.get(id, ())) > 1:
            mirror["children"] = tuple(self._structure.children_in_order(doc))
        if doc.description or doc.done or doc.id in self._fields:
            fields = list(self._field_values(doc))
            memory.content = "\n".join(filter(None, [name, *self._detail_lines(doc, fields)]))
            for label, values in fields:
                mirror.setdefault("fields", {}).setdefault(label, []).extend(values)
        if doc.meta and (tags := list(map(self._tag, self._live_tag_ids(doc)))):
            memory.tags = validate.tag_forms(tag.name for tag in tags)
            mirror["tag_aliases"] = tuple(sorted({alias for tag in tags for alias in tag.aliases}))
        if mirror:
            memory.mirror = Mirror(**mirror)
        return memory

    def links(self, id: str) -> dict[Link, str | None]:
        doc = self.nodes[id]
        is_leaf = not doc.children and id not in self._structure.owned and id not in self._fields
        if is_leaf and "<" not in doc.name and "<" not in doc.description:
            return {}
        return self._links(doc)

    def _links(self, doc: Doc) -> dict[Link, str | None]:
        links = [Link(child, "child") for child in self._structure.owned.get(doc.id, ())]
        # A search node's children are its current results, not links that the user made.
        if doc.type != "search":
            for id in doc.children:
                if id in self.nodes and self.nodes[id].owner != doc.id:
                    links.append(Link(id, "reference"))
        sentences: dict[Link, str] = {}
        for fragment in (doc.name, doc.description):
            for id, sentence in markup.mentioned(fragment, self._docs):
                links.append(Link(id, "reference"))
                sentences.setdefault(links[-1], sentence)
        for field in self._fields.get(doc.id, ()):
            label = self._label(field)
            links += [Link(value, "field", label) for value in field.children[1:]]
        return {
            link: sentences.get(link)
            for link in links
            if link.target in self.nodes and link.target != doc.id
        }

    def _name(self, id: str | None) -> str:
        if id is None:
            return ""
        if id in self._docs and (name := markup.display(self._docs[id].name, self._docs)):
            return name
        return _BUILT_IN_NAMES.get(id, "")

    def _label(self, field: Doc) -> str:
        definition = field.children[0]
        return self._name(definition) or storable(definition)

    def _is_in_trash(self, id: str) -> bool:
        return self._structure.reasons.get(id) == TRASH

    def _field_values(self, doc: Doc) -> Iterator[tuple[str, list[str]]]:
        """Yield the label and values of each non-empty field."""
        for field in self._fields.get(doc.id, ()):
            names = [self._name(id) for id in field.children[1:] if not self._is_in_trash(id)]
            if values := list(filter(None, names)):
                yield self._label(field), values

    def _detail_lines(self, doc: Doc, fields: list[tuple[str, list[str]]]) -> Iterator[str]:
        yield markup.display(doc.description, self._docs)
        if doc.done:
            yield "Done: yes"
        for label, values in fields:
            yield f"{label}: {', '.join(values)}"

    def _placing_title(self, doc: Doc) -> str:
        """Return a title for an unnamed node that describes its location."""
        owner = self._docs.get(doc.owner or "")
        if (
            owner
            and owner.type == "tuple"
            and owner.children
            and not self._structure.is_flat(owner)
        ):
            label = one_line(self._label(owner), _PLACE_LENGTH)
            host = one_line(self._name(self._structure.hosts[owner.id]), _PLACE_LENGTH)
            return f"(empty {label} of {host or 'an untitled node'})"
        if place := one_line(self._name(doc.owner), _PLACE_LENGTH):
            return f"(untitled, under {place})"
        return "(untitled)"

    def _live_tag_ids(self, doc: Doc) -> list[str]:
        return [
            id
            for id in self._structure.tag_ids(doc)
            if id in self._docs and not id.startswith(SYSTEM_PREFIX) and not self._is_in_trash(id)
        ]

    def _tag(self, id: str) -> _Tag:
        if id not in self._tags:
            family = self._with_extended_tags(id)
            aliases = validate.tag_forms([*family, *map(self._name, family)])
            self._tags[id] = _Tag(self._name(id), aliases)
        return self._tags[id]

    def _with_extended_tags(self, id: str) -> set[str]:
        """Return a tag and all tags that it extends. A tag extends the tags on its definition."""
        family = {id}
        pending = [id]
        while pending:
            extended = set(self._live_tag_ids(self._docs[pending.pop()])) - family
            family |= extended
            pending += extended
        return family


def _title(name: str) -> str:
    return name[: safe_end(name, _TITLE_LENGTH) if len(name) > _TITLE_LENGTH else None].rstrip()
