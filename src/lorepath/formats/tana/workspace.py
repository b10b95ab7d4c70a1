"""Which docs of an export are nodes, and which links join them. docs/tana.md gives the rules and reasons."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from lorepath import validate
from lorepath.formats.tana import markup
from lorepath.formats.tana.docs import Doc
from lorepath.records import MemoryRecord
from lorepath.text import one_line, storable
from lorepath.vocabulary import TANA_NODE

# Why a doc is no node. What the first three own is left out with them; what the last holds is kept.
_TRASH, _SYSTEM, _SETTINGS = "docs in the trash", "system docs", "definitions and settings"
_COLLAPSED = "containers (fields, bins and the root)"
_KEPT_BINS = ("STASH", "CAPTURE_INBOX", "SEARCHES")
_BIN_NAME = re.compile(r"_[A-Z_]+")
_SETTING_TYPES = frozenset(
    {"metanode", "tagdef", "attrdef", "viewdef", "associateddata", "workspace", "settings", "command"}
    | {"systemtool", "syntax", "chatbot", "placeholder"}
)
_TAGS_KEY, _DEFINITION_TAGS = "SYS_A13", frozenset({"SYS_T01", "SYS_T02"})
_BUILT_IN_NAMES = {
    "SYS_A61": "Due date",
    "SYS_A78": "URL",
    "SYS_A90": "Date",
    "SYS_A142": "Attendees",
    "SYS_A209": "Assigned to",
    "SYS_V03": "Yes",
    "SYS_V04": "No",
}
_TITLE_LENGTH, _PLACE_LENGTH = 200, 60

# The target's id, the type and the label.
Link = tuple[str, str, str]


class Workspace:
    def __init__(self, docs: dict[str, Doc]) -> None:
        self._docs = docs
        self._bins = {doc.id: doc.owner for doc in docs.values() if doc.owner and self._is_bin(doc, doc.owner)}
        self._roots = Counter(self._bins.values())
        # The root's id tells one workspace's exports from another's.
        self.root = min(self._roots, key=lambda root: (-self._roots[root], root), default=None)
        self._holders = self._find_holders()
        self._left_out = self._find_left_out()
        self._tag_names: dict[str, tuple[str, tuple[str, ...]]] = {}
        self.nodes: dict[str, Doc] = {}
        self._children: dict[str, list[str]] = defaultdict(list)
        self._fields: dict[str, list[Doc]] = defaultdict(list)
        self._sort_docs()

    @property
    def left_out(self) -> dict[str, int]:
        collapsed = len(self._docs) - len(self._left_out) - len(self.nodes)
        return dict(+Counter(self._left_out.values()) + Counter({_COLLAPSED: collapsed}))

    def memory(self, doc: Doc) -> MemoryRecord:
        name = markup.display(doc.name, self._docs)
        content = name
        if doc.description or doc.done or doc.id in self._fields:
            lines = [name, markup.display(doc.description, self._docs), "Done: yes" if doc.done else ""]
            content = "\n".join(filter(None, [*lines, *self._field_lines(doc)]))
        title = name[:_TITLE_LENGTH].rstrip() or self._placing_title(doc)
        memory = MemoryRecord(doc.id, TANA_NODE, title, content, doc.created, doc.updated, origin=self.root)
        if doc.meta and (tags := [self._tag(id) for id in self._tag_ids(doc) if self._is_live_tag(id)]):
            memory.tags = validate.tag_forms(name for name, _ in tags)
            memory.extra = {"tag_aliases": sorted({alias for _, aliases in tags for alias in aliases})}
        return memory

    def links(self, doc: Doc) -> list[Link]:
        """The links that start at a node, each once."""
        nodes = self.nodes
        links = [(child, "child", "") for child in self._children.get(doc.id, ())]
        if not (doc.children or doc.id in self._fields or "<" in doc.name or "<" in doc.description):
            return [link for link in links if link[0] != doc.id] if links else links
        listed = (
            [id for id in doc.children if id in nodes and nodes[id].owner != doc.id] if doc.type != "search" else []
        )
        links += [(id, "reference", "") for id in (*listed, *markup.mentioned(doc.name + doc.description))]
        for field in self._fields.get(doc.id, ()):
            label = self._label(field)
            links += [(value, "field", label) for value in field.children[1:]]
        return [link for link in dict.fromkeys(links) if link[0] in nodes and link[0] != doc.id] if links else links

    def _is_bin(self, doc: Doc, owner: str) -> bool:
        return (
            doc.id.startswith(owner)
            and not doc.id.startswith("SYS_")
            and bool(_BIN_NAME.fullmatch(doc.id, len(owner)))
            and owner in self._docs
            and self._docs[owner].owner not in self._docs
        )

    def _find_holders(self) -> dict[str, str | None]:
        """For each tuple, the first doc up its owner chain that is no tuple."""
        holders: dict[str, str | None] = {}
        for start in self._docs.values():
            doc: Doc | None = start
            chain = []
            while doc and doc.type == "tuple" and doc.id not in holders:
                holders[doc.id] = None  # It stays so if the chain comes back here.
                chain.append(doc.id)
                doc = self._docs.get(doc.owner or "")
            for id in chain:
                holders[id] = holders.get(doc.id, doc.id) if doc else None
        return holders

    def _find_left_out(self) -> dict[str, str]:
        """A doc is left out for its owner's reason if there is one, else for its own."""
        metas = {doc.meta for doc in self._docs.values()}
        reasons: dict[str, str | None] = {}
        for start in self._docs.values():
            doc: Doc | None = start
            chain = []
            while doc and doc.id not in reasons:
                reasons[doc.id] = None
                chain.append(doc)
                doc = self._docs.get(doc.owner or "")
            reason = reasons[doc.id] if doc else None
            if doc and not reason and len(chain) > 1 and doc in chain:  # In a ring, each doc owns all the others.
                reason = next(filter(None, (self._own_reason(d, metas) for d in chain[chain.index(doc) :])), None)
            for doc in reversed(chain):
                reason = reasons[doc.id] = reason or self._own_reason(doc, metas)
        return {id: reason for id, reason in reasons.items() if reason}

    def _own_reason(self, doc: Doc, metas: set[str | None]) -> str | None:
        owner = doc.owner or ""
        if doc.id.startswith("SYS_") or owner.startswith("SYS_"):
            return _SYSTEM
        if doc.id in self._bins and (name := doc.id[len(owner) + 1 :]) not in _KEPT_BINS:
            return _TRASH if name == "TRASH" else _SETTINGS
        is_setting = (
            doc.type in _SETTING_TYPES
            or doc.id in metas
            or (doc.meta and not _DEFINITION_TAGS.isdisjoint(self._tag_ids(doc)))
            or (doc.type == "tuple" and not self._holders[doc.id])
            or (owner in self._holders and self._docs[owner].children[:1] == (doc.id,))
        )
        return _SETTINGS if is_setting else None

    def _sort_docs(self) -> None:
        for id, doc in self._docs.items():
            if id in self._left_out or id in self._bins or id in self._roots:
                continue
            if doc.type != "tuple":
                self.nodes[id] = doc
                self._children[doc.owner or ""].append(id)
            elif doc.children:
                self._fields[self._holders[id] or ""].append(doc)
        for holder, fields in self._fields.items():
            if len(fields) > 1 and holder in self.nodes:
                place = {id: at for at, id in enumerate(self.nodes[holder].children)}
                fields.sort(key=lambda field: (place.get(field.id, len(place)), field.id))

    def _name(self, id: str | None) -> str:
        doc = self._docs.get(id or "")
        return (markup.display(doc.name, self._docs) if doc else "") or _BUILT_IN_NAMES.get(id or "", "")

    def _label(self, field: Doc) -> str:
        return self._name(field.children[0]) or storable(field.children[0])

    def _field_lines(self, doc: Doc) -> Iterator[str]:
        for field in self._fields.get(doc.id, ()):
            values = [self._name(id) for id in field.children[1:] if self._left_out.get(id) != _TRASH]
            if any(values):
                yield f"{self._label(field)}: {', '.join(filter(None, values))}"

    def _placing_title(self, doc: Doc) -> str:
        owner = self._docs.get(doc.owner or "")
        if owner and owner.type == "tuple" and owner.children:
            holder = one_line(self._name(self._holders[owner.id]), _PLACE_LENGTH)
            return f"(empty {one_line(self._label(owner), _PLACE_LENGTH)} of {holder or 'an untitled node'})"
        place = one_line(self._name(doc.owner), _PLACE_LENGTH)
        return f"(untitled, under {place})" if place else "(untitled)"

    def _tag_ids(self, doc: Doc) -> list[str]:
        meta = self._docs.get(doc.meta or "")
        settings = [self._docs[id].children for id in meta.children if id in self._holders] if meta else []
        return [id for setting in settings if setting[:1] == (_TAGS_KEY,) for id in setting[1:]]

    def _is_live_tag(self, id: str) -> bool:
        return id in self._docs and not id.startswith("SYS_") and self._left_out.get(id) != _TRASH

    def _tag(self, id: str) -> tuple[str, tuple[str, ...]]:
        """A tag's name, and all that it answers to: its id and name, and those of the tags it extends."""
        if id not in self._tag_names:
            family, pending = {id}, [id]
            while pending:
                extended = set(filter(self._is_live_tag, self._tag_ids(self._docs[pending.pop()]))) - family
                family |= extended
                pending += extended
            self._tag_names[id] = self._name(id), validate.tag_forms([*family, *map(self._name, family)])
        return self._tag_names[id]
