"""GraphML, as networkx, Gephi, yEd and Neo4j write and read it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException, ElementTree

from lorepath.base import files, validate
from lorepath.base.text import printable, quoted
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.lists.facts import Facts
from lorepath.exchange.formats.lists.network import NUMBERED, Network
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.formats.source import Source
from lorepath.model import Progress
from lorepath.results import ExportReport

_ROOT = re.compile(rb"<(?:\w+:)?graphml\b", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Values that mean undirected, in a graph's `edgedefault` or an edge's `directed`.
_UNDIRECTED = ("undirected", "false", "0")
# yEd's labels.
_LABELS = ("nodelabel", "edgelabel")
_NODE_KEYS = {
    **dict.fromkeys(("label", "type", "content", "tags", "project", "status"), "string"),
    "importance": "double",
}
_EDGE_KEYS = {**dict.fromkeys(("label", "type", "context"), "string"), "strength": "double"}
_ROWS_PER_REPORT = 1_000


def recognize(file: ImportFile) -> Source | None:
    # XML may be UTF-16, where every other byte of ASCII text is zero, so strip NUL bytes.
    is_graphml = _ROOT.search(file.head[:100_000].replace(b"\0", b""))
    if file.sqlite_owner or not (is_graphml or file.path.suffix.lower() == ".graphml"):
        return None
    if file.options.columns:
        raise validate.refusal("columns", f"is for a table, and {file.path.name} is GraphML.")
    try:
        return _network(file.path)
    except DefusedXmlException:
        raise ValidationError(
            f"{file.path.name} declares an XML entity, and those are never loaded. "
            "Remove its DOCTYPE."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise ValidationError(f"{file.path.name} is not valid GraphML: {error}.") from None


def _network(path: Path) -> Network:
    network = Network()
    names: dict[str, str] = {}
    defaults: dict[str, Facts] = {"node": {}, "edge": {}}
    # A stack of each open graph's `edgedefault`, since a graph can be nested in a node.
    directions = ["directed"]
    kind = None
    with path.open("rb") as file:
        for event, element in ElementTree.iterparse(file, events=("start", "end")):
            kind = _kind(element)
            if event == "start":
                if kind == "graph":
                    directions.append(element.get("edgedefault", directions[-1]).lower())
                continue
            if kind in ("graph", "graphml"):
                for name in _facts(element, names, "description"):
                    network.leave_out("properties of a whole graph", f"the graph's {quoted(name)}")
            if kind == "graph":
                directions.pop()
            elif kind == "key":
                key = element.get("id", "")
                names[key] = element.get("attr.name") or key
                # "Domain" is GraphML's term for the kind of element that a key applies to.
                for domain in defaults:
                    text = _child_text(element, "default")
                    if text and element.get("for", "all") in (domain, "all"):
                        defaults[domain][names[key]] = text
            elif kind == "node":
                _add_node(network, element, defaults[kind] | _facts(element, names, "description"))
            elif kind == "edge":
                ends = _required(element, "source"), _required(element, "target")
                facts = defaults[kind] | _facts(element, names, "context")
                direction = element.get("directed", directions[-1]).lower()
                network.add_link(*ends, facts, is_undirected=direction in _UNDIRECTED)
            elif kind == "hyperedge":
                network.leave_out("hyperedges", f"the hyperedge {quoted(element.get('id', ''))}")
            if kind in defaults:
                element.clear()
    # The outermost element ends last.
    if kind != "graphml":
        raise ValueError(f"it is XML of another kind, {quoted(kind)}")
    return network


def _add_node(network: Network, node: Element, facts: Facts) -> None:
    name = _required(node, "id")
    network.add_node(name, facts)
    # An unlabelled name may refer to a stored memory, but a numbered id is local to this file.
    if NUMBERED.fullmatch(name) and network.titles.setdefault(name, name) == name:
        network.numbered.add(name)


def _child_text(element: Element, kind: str) -> str:
    return next((_text(child) for child in element if _kind(child) == kind), "")


def _kind(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _required(element: Element, name: str) -> str:
    if value := element.get(name):
        return value
    raise ValueError(f"one of its {_kind(element)}s has no {name}")


def _facts(element: Element, names: Mapping[str, str], desc_name: str) -> Facts:
    """Return an element's properties. Neo4j has the type in an attribute; yEd nests its label.

    Its `<desc>` becomes the property `desc_name`, or `desc` if it has that property too.
    """
    facts = {"label": element.get("label", "")}
    for data in element:
        if _kind(data) != "data":
            continue
        key = data.get("key", "")
        if len(data) == 0:
            facts[names.get(key, key)] = _text(data)
        elif not facts["label"]:
            labels = (_text(inner) for inner in data.iter() if _kind(inner) in _LABELS)
            facts["label"] = next(filter(None, labels), "")
    if desc := _child_text(element, "desc"):
        facts["desc" if facts.get(desc_name) else desc_name] = desc
    return {name: value for name, value in facts.items() if value}


def write(selection: Selection, path: Path, report: ExportReport, progress: Progress) -> None:
    escaped = 0
    with files.whole_text_file(path) as out:
        for number, line in enumerate(_lines(selection, report)):
            line, count = _NOT_IN_XML.subn(lambda found: printable(found[0]), line)
            escaped += count
            out.write(f"{line}\n")
            if number % _ROWS_PER_REPORT == 0:
                progress("Exporting", report.memories + report.relationships, None)
    if escaped:
        report.changes.append(f"{escaped:,} × a control character written as an escape")


def _lines(selection: Selection, report: ExportReport) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for domain, keys in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS)):
        for name, type in keys.items():
            attribute = f'attr.name="{name}" attr.type="{type}"'
            yield f'<key id="{domain}_{name}" for="{domain}" {attribute}/>'
    yield '<graph edgedefault="directed">'
    for memory in selection.live_memories():
        report.memories += 1
        data = _data(
            "node",
            label=memory.title,
            type=memory.type,
            content=memory.content,
            tags=", ".join(memory.tags),
            project=memory.stated_project,
            status=memory.status,
            importance=str(memory.importance),
        )
        yield f"<node id={quoteattr(memory.id)}>{data}</node>"
    for link in selection.links("current"):
        report.relationships += 1
        data = _data(
            "edge",
            label=link.label or link.type,
            type=link.type,
            context=link.context,
            strength=str(link.strength),
        )
        ends = f"source={quoteattr(link.from_id)} target={quoteattr(link.to_id)}"
        yield f"<edge id={quoteattr(link.id)} {ends}>{data}</edge>"
    yield "</graph>"
    yield "</graphml>"


def _data(domain: str, **values: str | None) -> str:
    # A parser would read a bare carriage return as a line feed.
    entities = {"\r": "&#13;"}
    return "".join(
        f'<data key="{domain}_{name}">{escape(value, entities)}</data>'
        for name, value in values.items()
        if value
    )
