"""Ways to fill a store and read it back. One import costs a server far less than many writes."""

import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

LONG_AGO = "2020-01-01T00:00:00+00:00"
# By format and kind of row.
FIELDS_ADDED = {
    2: {
        "memory": ["project", "project_inferred", "status", "author", "revisions"],
        "relationship": ["updated_at"],
    },
    3: {"memory": ["restored_at"]},
    4: {"memory": ["version", "parents"]},
}
TWO_WAY = (
    "ALTERNATIVE_TO",
    "WORKS_WITH",
    "CONTRADICTS",
    "SIMILAR_TO",
    "RELATED_TO",
    "OPPOSITE_OF",
    "PARALLEL_TO",
)


def memory(id, title=None, content="text", **fields):
    times = {
        "created_at": fields.get("created_at", LONG_AGO),
        "updated_at": fields.get("created_at", LONG_AGO),
    }
    return (
        {"kind": "memory", "id": id, "type": "general", "title": title or id, "content": content}
        | times
        | fields
    )


def link(source, type, target, **fields):
    ends = {"from_memory_id": source, "to_memory_id": target, "type": type}
    return {
        "kind": "relationship",
        **ends,
        "valid_from": LONG_AGO,
        "recorded_at": LONG_AGO,
    } | fields


def chain(ids, type="DEPENDS_ON"):
    return [link(a, type, b) for a, b in pairwise(ids)]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def jsonl(memories=(), links=()):
    """The text of an export. A memory may be just an id, and the ends of links need no mention."""
    rows = [memory(row) if isinstance(row, str) else row for row in memories]
    ends = dict.fromkeys(row[end] for row in links for end in ("from_memory_id", "to_memory_id"))
    named = {row["id"] for row in rows}
    rows += [memory(id) for id in ends if id not in named]
    links = [{"id": f"link {n} from {row['from_memory_id']}"} | row for n, row in enumerate(links)]
    end = {"kind": "end", "memories": len(rows), "relationships": len(links)}
    return lines([{"kind": "lorepath", "format": 1}, *rows, *links, end])


def import_data(graph, data, **options):
    """Import bytes, text, or a value as JSON."""
    data = data if isinstance(data, bytes | str) else json.dumps(data)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "given.json")
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return graph.import_file(path, **options)


def load(graph, memories=(), links=(), **options):
    return import_data(graph, jsonl(memories, links), **options)


def dump(graph, format="jsonl"):
    """Everything in the store, as the text of its export."""
    with tempfile.TemporaryDirectory() as folder:
        graph.export(Path(folder, "dump"), format=format)
        return Path(folder, "dump").read_text(encoding="utf-8")


def rows_of(export, format=1):
    """The memories and links in the text of an export, with only the fields that a format had."""
    _header, *rows, _end = map(json.loads, export.splitlines())
    for row in rows:
        for later_format, fields in FIELDS_ADDED.items():
            if later_format > format:
                for name in fields.get(row["kind"], ()):
                    row.pop(name, None)
        if format < 4:
            _without_bookkeeping_of_format_4(row)
    return rows


def _without_bookkeeping_of_format_4(row):
    for revision in row.get("revisions", ()):
        for name in FIELDS_ADDED[4]["memory"]:
            revision.pop(name, None)
    # Formats 2, 3 and 4 each record in their own way what a merge added.
    row["extra"].pop("merge_copy_of", None)
    for id, part in row["extra"].get("took_in", {}).items():
        row["extra"]["took_in"][id] = [part[name] for name in ("text", "tags", "files")]


def note(graph, title="A note", content="text", **fields):
    return graph.store(**{"type": "general", "title": title, "content": content} | fields)


def ids(rows):
    return [row.id for row in rows]


def pages(ask, *arguments, **options):
    """Each page of a list, by following its cursors."""
    yield (page := ask(*arguments, **options))
    while page.has_more:
        yield (page := ask(*arguments, **options, cursor=page.next_cursor))


def walk(ask, *arguments, **options):
    return [row for page in pages(ask, *arguments, **options) for row in page]


def routes(result):
    return [tuple(hop.node.id for hop in path.hops) for path in result.paths]


def counts(graph):
    status = graph.status()
    return status.memories, status.relationships, status.ended_relationships


AWKWARD = [
    'O\'Neil \\ "x"',
    "`); DROP TABLE memory; --",
    "依赖 🙂",
    "../../etc/passwd",
    "CON",
    "a\x1b[31m\u2028b",
    "$x {y}",
]


def awkward_store(graph):
    odd_ids = [" padded ", "x" * 6_000, "\x01", "~", "-dash", *AWKWARD]
    rows = [
        memory(
            id, id[:50], id, tags=[id[:50]], importance=0.1 + 0.2, context={id[:9]: [None, 2**70]}
        )
        for id in odd_ids
    ]
    types = ["co-owns", "part of...", "依赖", "back`tick", "child", "causal"]
    links = [
        link(odd_ids[n], type, odd_ids[n + 1], strength=1e-9, context=AWKWARD[n])
        for n, type in enumerate(types)
    ]
    load(graph, rows, [*links, link("~", "SOLVES", "-dash", valid_until="2021-01-01")])
    graph.delete("\x01")


def python(program, *arguments):
    """Another process, with pipes to and from it."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )


class TanaExport:
    """A workspace export, built a doc at a time."""

    def __init__(self, root="root"):
        self.root, self.docs = root, {}
        self.add(root)
        self.trash, self.library, self.schema = (
            self.add(f"{root}_{b}", root) for b in ("TRASH", "STASH", "SCHEMA")
        )

    def add(self, id, owner=None, name=None, type=None, **props):
        """A doc, named after its id unless `name` says otherwise."""
        given = {"name": id if name is None else name, "_ownerId": owner, "_docType": type, **props}
        props = {"created": 1_600_000_000_000} | {
            key: value for key, value in given.items() if value
        }
        self.docs[id] = {"id": id, "props": props, "children": []}
        if owner in self.docs:
            self.mention(owner, id)
        return id

    def mention(self, doc, *others):
        self.docs[doc]["children"] += others

    def tuple(self, host, key, *values):
        id = self.add(f"{host} tuple {len(self.docs[host]['children'])}", host, "", "tuple")
        self.mention(id, key, *values)
        return id

    def field(self, host, label, *values):
        return self.tuple(
            host, self.add(f"{self.root} field {label}", self.schema, label, "attrDef"), *values
        )

    def tag(self, doc, *tags):
        meta = self.docs[doc]["props"]["_metaNodeId"] = self.add(
            f"{doc} meta", None, "", "metanode", _ownerId=doc
        )
        self.tuple(meta, "SYS_A13", *tags)

    def supertag(self, id, name=None, extends=(), owner=None):
        self.tag(self.add(id, owner or self.schema, name, "tagDef"), "SYS_T01", *extends)
        return id

    def value(self):
        return {
            "formatVersion": 1,
            "docs": list(self.docs.values()),
            "editors": [],
            "workspaces": {},
        }

    def into(self, graph):
        return import_data(graph, self.value())


def waits_for(memories, links):
    """What each open task or problem waits for, worked out plainly from an export's rows."""
    by_id = {row["id"]: row for row in memories}
    triples = [(row["from_memory_id"], row["type"], row["to_memory_id"]) for row in links]
    successors = {id: set() for id in by_id}
    solvers = {id: set() for id in by_id}
    awaited = {id: set() for id in by_id}
    for a, type, b in triples:
        if type in ("REPLACES", "DEPRECATED_BY"):
            successors[b if type == "REPLACES" else a].add(a if type == "REPLACES" else b)
        elif type in ("SOLVES", "ADDRESSES") and by_id[b]["type"] in ("problem", "error"):
            solvers[b].add(a)
        elif type in ("DEPENDS_ON", "REQUIRES", "BLOCKS"):
            awaited[b if type == "BLOCKS" else a].add(a if type == "BLOCKS" else b)

    def is_task(id):
        return by_id[id]["type"] == "task"

    def heirs(id):
        found, pending = set(), [id]
        while pending:
            pending += (new := successors[pending.pop()] - found)
            found |= new
        return found

    work = {id for id, row in by_id.items() if row["type"] in ("task", "problem", "error")}
    done = {id for id, row in by_id.items() if row.get("status") == "done"}
    solved = {id for id in work if any(not is_task(one) or one in done for one in solvers[id])}
    still_open = {id for id in work - done - solved if not successors[id]}
    result = {}
    for id in still_open:
        to_solve = {problem for problem in work if is_task(id) and id in solvers[problem]}
        direct = (awaited[id] | set(filter(is_task, solvers[id]))) - to_solve
        inherited = set().union(*map(heirs, direct & work)) - {id}
        result[id] = (direct | inherited) & still_open - to_solve
    return result
