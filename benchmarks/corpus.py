"""The data that is measured on. All of it is seeded, so every run builds the same stores."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import accumulate, chain, product
from pathlib import Path

import lorepath
from lorepath.base import times
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.exchange.reconcile import import_rows
from tests import peers
from tests.contract import building

FOLDER = Path(
    os.environ.get("LOREPATH_BENCH_DIR") or Path(__file__).resolve().parents[1] / ".bench"
)
WORDNET = Path("/usr/share/wordnet")
# The word that one memory in twenty has.
WORD = "heliotrope"
_START = times.parse("2026-01-01", "start")
_VOCABULARY = [
    "".join(parts)
    for parts in product(["".join(s) for s in product("bdfgklmnprst", "aou")], repeat=3)
][::2]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))
_TYPES = ("problem", "solution", "error", "fix", "task", "general")
_LINK_TYPES = ("DEPENDS_ON", "SOLVES", "CAUSES", "USED_IN")

Edge = tuple[int, int]


def memory_id(number: int) -> str:
    return stable_id(number)


def words_by_rank(size: int) -> list[str]:
    """The words of so many notes, the commonest first. That one is in 99 notes of 100."""
    return random.Random(size).sample(_VOCABULARY, len(_VOCABULARY))


def queries(size: int) -> dict[str, str]:
    """Of several lengths and rarities, by what they are."""
    words = words_by_rank(size)
    return {
        "a rare word": words[10_000],
        "a word in 5%": WORD,
        "two middling words": f"{words[60]} {words[200]}",
        "five words, rare to common": " ".join(words[rank] for rank in (3_000, 500, 100, 30, 8)),
        "a very common word": words[0],
        "three very common words": " ".join(words[:3]),
    }


def texts(count: int, *, seed: int) -> Iterator[tuple[str, str]]:
    """Titles and contents of further notes, in the words of the store of the size `seed`."""
    chance = random.Random(-1)
    vocabulary = words_by_rank(seed)
    for _ in range(count):
        words = chance.choices(vocabulary, cum_weights=_ZIPF, k=46)
        yield " ".join(words[:6]), " ".join(words[6:])


def notes(size: int, links: int | None = None) -> Iterator[Row]:
    """Memories of 46 words in Zipf's proportions, and as many random links that form no cycle."""
    chance = random.Random(size)
    vocabulary = chance.sample(_VOCABULARY, len(_VOCABULARY))
    for n in range(size):
        words = chance.choices(vocabulary, cum_weights=_ZIPF, k=46)
        if n % 20 == 0:
            words[chance.randrange(46)] = WORD
        when = _START + n * 10_000_000
        tags = (f"tag{chance.randrange(50)}",)
        importance = chance.randint(1, 9) / 10
        yield MemoryRecord(
            id=memory_id(n),
            type=chance.choice(_TYPES),
            title=" ".join(words[:6]),
            content=" ".join(words[6:]),
            created=when,
            updated=when,
            tags=tags,
            importance=importance,
        )
    for n in range(size if links is None else links):
        low, high = sorted(chance.sample(range(size), 2))
        yield link(
            stable_id("link", n), memory_id(high), chance.choice(_LINK_TYPES), memory_id(low)
        )


def naming_notes(size: int) -> Iterator[Row]:
    """Notes with no links. Each names a file that two others do, and a third name another note."""
    chance = random.Random(-size)
    rows = [row for row in notes(size, 0) if isinstance(row, MemoryRecord)]
    for n, row in enumerate(rows):
        row.content += f" src/module_{chance.randrange(size // 3)}.py"
        if n % 3 == 0:
            row.content += f" See {chance.choice(rows).title}."
        yield row


def node(id: str, *, rare: bool = False) -> MemoryRecord:
    """A memory with next to no text, for graphs that are only walked."""
    return MemoryRecord(
        id=id,
        type="general",
        title=id,
        content="node",
        created=_START,
        updated=_START,
        tags=("rare",) if rare else (),
    )


def link(id: str, source: str, type: str, target: str) -> LinkRecord:
    return LinkRecord(
        id=id, from_id=source, to_id=target, type=type, valid_from=_START, recorded=_START
    )


def bare(edges: Iterable[Edge], size: int, type: str = "DEPENDS_ON") -> Iterator[Row]:
    for n in range(size):
        yield node(f"n{n}", rare=n in (size // 4, size // 2, size - 1))
    for n, (source, target) in enumerate(edges):
        yield link(f"e{n:08}", f"n{source}", type, f"n{target}")


def scale_free(size: int) -> list[Edge]:
    """Barabási and Albert's graph: a new node links to three others, chosen by their degrees."""
    chance, ends, edges = random.Random(size), [0, 1, 2], []
    for node in range(3, size):
        targets: set[int] = set()
        while len(targets) < 3:
            targets.add(chance.choice(ends))
        edges += [(node, target) for target in sorted(targets)]
        ends += chain(sorted(targets), [node] * 3)
    return edges


def wordnet() -> list[Edge]:
    """Synsets, joined wherever one points at another."""
    numbers: dict[tuple[str, str], int] = {}
    pairs = set()
    for part, name in zip("nvar", ("noun", "verb", "adj", "adv"), strict=True):
        for line in (WORDNET / f"data.{name}").read_text(encoding="latin-1").splitlines():
            if not line.startswith(" "):
                fields = line.split()
                own, start = (
                    numbers.setdefault((part, fields[0]), len(numbers)),
                    5 + 2 * int(fields[3], 16),
                )
                for at in range(start, start + 4 * int(fields[start - 1]), 4):
                    other = numbers.setdefault(
                        (fields[at + 2].replace("s", "a"), fields[at + 1]), len(numbers)
                    )
                    pairs.add((max(own, other), min(own, other)))
    return sorted((a, b) for a, b in pairs if a != b)


def fill(graph: lorepath.Graph, rows: Iterator[Row]) -> None:
    """As an import does, without a file between."""
    store = graph._handle.writable()
    with store.job("benchmark"):
        import_rows(store, rows)


def store(name: str, rows: Callable[[], Iterator[Row]]) -> Path:
    def build(path: Path) -> None:
        with lorepath.open(path) as graph:
            fill(graph, rows())

    return cached(f"{name}.db", build)


def notes_store(size: int) -> Path:
    return store(f"notes-{size}", lambda: notes(size))


def export_file(size: int, *, links: int) -> Path:
    """The notes as JSONL of format 1, which every release imports. See also `naming_notes`."""

    def build(path: Path) -> None:
        with (
            tempfile.TemporaryDirectory(dir=FOLDER) as folder,
            lorepath.open(Path(folder, "notes.db")) as graph,
        ):
            fill(graph, notes(size, links) if links else naming_notes(size))
            graph.export(path)
        rows = building.rows_of(path.read_text(encoding="utf-8"), format=1)
        end = {"kind": "end", "memories": size, "relationships": links}
        path.write_text(building.lines([{"kind": "lorepath", "format": 1}, *rows, end]))

    return cached(f"notes-{size}-{links}.jsonl", build)


def memorygraph_store(size: int) -> Path:
    """The same notes, in a file that MemoryGraph set up, and analyzed for its best case."""

    def build(path: Path) -> None:
        command = [
            peers.memorygraph(),
            "export",
            "--format",
            "json",
            "--output",
            FOLDER / "empty.json",
        ]
        subprocess.run(
            command,
            env={**os.environ, "MEMORY_SQLITE_PATH": str(path)},
            capture_output=True,
            check=True,
        )
        with closing(sqlite3.connect(path)) as database, database:
            for row in notes(size):
                if isinstance(row, MemoryRecord):
                    values = {
                        name: getattr(row, name)
                        for name in ("id", "type", "title", "content", "tags", "importance")
                    }
                    values |= dict.fromkeys(
                        ("created_at", "updated_at"), times.to_iso(row.created)
                    ) | {"confidence": 0.8}
                    sql, columns = "nodes (id, label, properties) VALUES (?, 'Memory', ?)", [row.id]
                else:
                    values = {"id": row.id, "strength": 0.5, "confidence": 0.8}
                    sql = "relationships (id, from_id, to_id, rel_type, properties) "
                    sql += "VALUES (?, ?, ?, ?, ?)"
                    columns = [row.id, row.from_id, row.to_id, row.type]
                database.execute(f"INSERT INTO {sql}", [*columns, json.dumps(values)])
            database.execute("ANALYZE")

    return cached(f"memorygraph-{size}.db", build)


def reference_file(size: int) -> Path:
    """The same notes, as the reference memory server keeps them."""

    def line(row: Row) -> dict[str, object]:
        if isinstance(row, LinkRecord):
            ends = {"from": row.from_id, "to": row.to_id}
            return {"type": "relation", **ends, "relationType": row.type}
        texts = [row.title, row.content]
        return {"type": "entity", "name": row.id, "entityType": row.type, "observations": texts}

    return cached(
        f"reference-{size}.jsonl",
        lambda path: path.write_text(building.lines(map(line, notes(size)))),
    )


def cached(name: str, build: Callable[[Path], object]) -> Path:
    if not (FOLDER / name).exists():
        print(f"Building {name}", file=sys.stderr)
        FOLDER.mkdir(exist_ok=True)
        for leftover in FOLDER.glob(f"partial-{name}*"):
            leftover.unlink()
        build(FOLDER / f"partial-{name}")
        os.replace(FOLDER / f"partial-{name}", FOLDER / name)
    return FOLDER / name
