"""Which docs of an export are nodes. docs/tana.md gives the rules and the reasons."""

import re
from collections import Counter, defaultdict

from lorepath.exchange.mirrors.tana.docs import Doc

# Reasons a doc is not a node. The first three also exclude its descendants; the last does not.
TRASH = "docs in the trash"
_SYSTEM = "system docs"
_SETTINGS = "definitions and settings"
_COLLAPSED = "containers (fields, bins and the root)"

SYSTEM_PREFIX = "SYS_"
_BIN_SUFFIX = re.compile(r"_[A-Z_]+")
_KEPT_BINS = ("STASH", "CAPTURE_INBOX", "SEARCHES")
_SETTING_TYPES = frozenset(
    {
        "metanode",
        "tagdef",
        "attrdef",
        "viewdef",
        "associateddata",
        "workspace",
        "settings",
        "command",
        "systemtool",
        "syntax",
        "chatbot",
        "placehost",
    }
)
# The first child of the tuple that lists a doc's tags.
_TAGS_KEY = "SYS_A13"
# The tags that make a doc the definition of a tag or of a field.
_DEFINITION_TAGS = frozenset({"SYS_T01", "SYS_T02"})
# A tuple with this many children is a plain list, unless its first child defines a field.
_FLAT_LINES = 50


class Structure:
    """The docs of an export, classified as nodes, fields or left out.

    Every doc but the *root* has an owner. The root owns *bins*, such as the trash, whose ids are
    the root's id plus a suffix. A *tuple* is a field: its first child names it and the others are
    its values. It belongs to its *host*, the nearest ancestor that is not a tuple. Owners may be
    missing or form a cycle, so each walk up the owner chain is a loop that tracks visited docs.
    """

    def __init__(self, docs: dict[str, Doc]) -> None:
        self.docs = docs
        # Each bin's root.
        self._bins = {doc.id: doc.owner for doc in docs.values() if doc.owner and self._is_bin(doc)}
        bins_by_root = Counter(self._bins.values())
        self._roots = set(bins_by_root)
        # The root's id identifies the workspace.
        self.root = min(bins_by_root, key=lambda root: (-bins_by_root[root], root), default=None)
        self.hosts = self._find_hosts()
        self._meta_ids = {doc.meta for doc in docs.values()}
        # Tuples that hold plain lines and are not fields.
        self._flat = {id for id in self.hosts if self.is_flat(docs[id])}
        self.reasons = self._find_reasons()

        self.nodes: dict[str, Doc] = {}
        # The ids of the nodes that each doc owns, and the fields that it holds.
        self.owned: dict[str, list[str]] = defaultdict(list)
        self.fields: dict[str, list[Doc]] = defaultdict(list)
        self._sort_docs()
        self._order_fields()

    def left_out(self) -> dict[str, int]:
        """Count the docs that are not nodes, by reason."""
        counts = dict(Counter(self.reasons.values()))
        if collapsed := len(self.docs) - len(self.reasons) - len(self.nodes):
            counts[_COLLAPSED] = collapsed
        return counts

    def tag_ids(self, doc: Doc) -> list[str]:
        meta = self.docs.get(doc.meta or "")
        if meta is None:
            return []
        ids: list[str] = []
        for id in meta.children:
            is_tuple = id in self.hosts
            if is_tuple and self.docs[id].children[:1] == (_TAGS_KEY,):
                ids += self.docs[id].children[1:]
        return ids

    def children_in_order(self, doc: Doc) -> list[str]:
        """Return the nodes that `doc` owns, in its listed order. Unlisted ones come last."""
        listed: list[str] = []
        for id in doc.children:
            listed += self.docs[id].children if id in self._flat else [id]
        place = {id: at for at, id in enumerate(dict.fromkeys(listed))}
        return sorted(
            self.owned[doc.id],
            key=lambda id: (place.get(id, len(place)), self.docs[id].created, id),
        )

    def is_flat(self, doc: Doc) -> bool:
        """Whether a tuple holds plain lines instead of a field."""
        first = self.docs.get(doc.children[0]) if doc.children else None
        if first is None or first.owner not in (doc.id, None):
            return False
        is_definition = (
            first.id.startswith(SYSTEM_PREFIX)
            or first.type in _SETTING_TYPES
            or not _DEFINITION_TAGS.isdisjoint(self.tag_ids(first))
        )
        is_list = first.name.lstrip().startswith("- ") or len(doc.children) >= _FLAT_LINES
        return is_list and not is_definition

    def _is_bin(self, doc: Doc) -> bool:
        owner = doc.owner or ""
        return (
            doc.id.startswith(owner)
            and not doc.id.startswith(SYSTEM_PREFIX)
            and bool(_BIN_SUFFIX.fullmatch(doc.id, len(owner)))
            and owner in self.docs
            and self.docs[owner].owner not in self.docs
        )

    def _find_hosts(self) -> dict[str, str | None]:
        """Map each tuple's id to its host's id, or None if it has no host."""
        hosts: dict[str, str | None] = {}
        for start in self.docs.values():
            doc: Doc | None = start
            climbed = []
            while doc and doc.type == "tuple" and doc.id not in hosts:
                # Stays None if the owner chain is a cycle.
                hosts[doc.id] = None
                climbed.append(doc.id)
                doc = self.docs.get(doc.owner or "")
            if doc is None:
                continue
            for id in climbed:
                hosts[id] = hosts.get(doc.id, doc.id)
        return hosts

    def _find_reasons(self) -> dict[str, str]:
        """Map each left-out doc to its reason. An owner's reason overrides the doc's own."""
        reasons: dict[str, str | None] = {}
        for start in self.docs.values():
            top: Doc | None = start
            climbed = []
            while top and top.id not in reasons:
                reasons[top.id] = None
                climbed.append(top)
                top = self.docs.get(top.owner or "")
            reason = None
            if top:
                reason = reasons[top.id]
                if not reason and len(climbed) > 1 and top in climbed:
                    reason = self._reason_of_cycle(climbed[climbed.index(top) :])
            for doc in reversed(climbed):
                reason = reason or self._own_reason(doc)
                reasons[doc.id] = reason
        return {id: reason for id, reason in reasons.items() if reason}

    def _reason_of_cycle(self, cycle: list[Doc]) -> str | None:
        """Return the first reason to leave out any doc in an owner cycle. It applies to all."""
        return next(filter(None, map(self._own_reason, cycle)), None)

    def _own_reason(self, doc: Doc) -> str | None:
        owner = doc.owner or ""
        if doc.id.startswith(SYSTEM_PREFIX) or owner.startswith(SYSTEM_PREFIX):
            return _SYSTEM
        if doc.id in self._bins:
            bin_name = doc.id.removeprefix(f"{owner}_")
            if bin_name == "TRASH":
                return TRASH
            if bin_name not in _KEPT_BINS:
                return _SETTINGS
        is_setting = (
            doc.type in _SETTING_TYPES
            or doc.id in self._meta_ids
            # The definition of a tag or a field.
            or (doc.meta and not _DEFINITION_TAGS.isdisjoint(self.tag_ids(doc)))
            # A field with no host.
            or (doc.type == "tuple" and not self.hosts[doc.id])
            # The name of a field.
            or (
                owner in self.hosts
                and owner not in self._flat
                and self.docs[owner].children[:1] == (doc.id,)
            )
        )
        return _SETTINGS if is_setting else None

    def _sort_docs(self) -> None:
        parents = {
            line: self.hosts[id]
            for id in self._flat.difference(self.reasons)
            for line in self.docs[id].children
            if line in self.docs and self.docs[line].owner in (id, None)
        }
        for id, doc in self.docs.items():
            if id in self.reasons or id in self._bins or id in self._roots:
                continue
            if doc.type != "tuple":
                self.nodes[id] = doc
                self.owned[parents.get(id) or doc.owner or ""].append(id)
            elif doc.children and id not in self._flat:
                self.fields[self.hosts[id] or ""].append(doc)

    def _order_fields(self) -> None:
        """Sort each node's fields by their position among its children, with unlisted ones last."""
        for host, fields in self.fields.items():
            if len(fields) > 1 and host in self.nodes:
                place = {id: at for at, id in enumerate(self.nodes[host].children)}
                fields.sort(key=lambda field: (place.get(field.id, len(place)), field.id))
