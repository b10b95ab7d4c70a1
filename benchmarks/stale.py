"""How many dead memories are marked on real history, and what anchors cost in a large repository.

Two releases of a package, committed one after the other, make a history. A parser says what became
of each definition. The packages are fetched with pip and npm, and kept in .bench/.
"""

import ast
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import lorepath
from benchmarks.measure import LOREPATH, in_turn, promised, ratios, row, table, within

_CACHE = Path(".bench", "releases").absolute()
_RELEASES = [("pip", "httpx", "0.23.0", "0.28.1"), ("pip", "flask", "1.1.4", "3.0.3")]
_RELEASES += [("npm", "axios", "0.21.4", "1.7.9")]
_ACORN = """
const acorn = require("acorn"), fs = require("fs"), found = {};
const variables = (top) => ((top.declaration ?? top).declarations ?? [])
  .filter((one) => one.init?.callee?.name != "require")
  .flatMap((one) => one.id.properties?.map((part) => part.value.name) ?? one.id.name);
for (const file of process.argv.slice(1)) {
  const options = {ecmaVersion: "latest", sourceType: "module"};
  const names = (found[file] = []);
  JSON.stringify(acorn.parse(fs.readFileSync(file, "utf8"), options), (_, node) => {
    if (/^(Function|Class)/.test(node?.type)) names.push(node.id?.name);
    else if (/Function/.test(node?.value?.type)) names.push(node.key.name);
    else if (node?.type == "Program") names.push(...node.body.flatMap(variables));
    return node;
  });
  found[file] = names.filter(Boolean);
}
console.log(JSON.stringify(found));"""
_FILES = 20_000


def run(full: bool) -> None:
    table("Memories marked", "Gone", "Still there", "Moved, with `files`")
    totals: Counter[tuple[str, bool]] = Counter()
    for tool, name, old, new in _RELEASES:
        counts = _marks(_release(tool, name, old), _release(tool, name, new))
        totals += counts
        row(f"{name} {old} to {new}", *_shares(counts))
    row("All", *_shares(totals))
    _speed()


def _shares(counts: Counter[tuple[str, bool]]) -> list[str]:
    return [
        f"{counts[fate, True]} of {counts[fate, True] + counts[fate, False]}"
        for fate in ("gone", "stands", "moved")
    ]


def _release(tool: str, name: str, version: str) -> Path:
    folder = _CACHE / f"{name}-{version}"
    _CACHE.mkdir(parents=True, exist_ok=True)
    if tool == "pip":
        if not folder.exists():
            _call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target",
                  folder, f"{name}=={version}")  # fmt: skip
        return folder / name
    if not folder.exists():
        _call("npm", "install", "--prefix", _CACHE, "--ignore-scripts", "acorn@8.14.0")
        _call("npm", "pack", "--ignore-scripts", f"{name}@{version}")
        with tarfile.open(f"{folder}.tgz") as packed:
            packed.extractall(folder, filter="data")
    return folder / "package" / "lib"


def _call(*command: object, folder: Path = _CACHE) -> bytes:
    return subprocess.run(
        list(map(str, command)), cwd=folder, check=True, capture_output=True
    ).stdout


def _definitions(package: Path) -> set[tuple[str, str]]:
    """The file and the name of each function, method, class and top-level JavaScript variable."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    names = {
        str(file): [
            node.name for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, kinds)
        ]
        for file in package.rglob("*.py")
    } or json.loads(_call("node", "-e", _ACORN, *package.rglob("*.js")))
    return {
        (f"src/{Path(file).relative_to(package).as_posix()}", name)
        for file, its_names in names.items()
        for name in its_names
        if not name.startswith("__")
    }


def _commit(repository: Path) -> None:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "A release"]):
        _call(*git, *arguments, folder=repository)


def _marks(old: Path, new: Path) -> Counter[tuple[str, bool]]:
    later = _definitions(new)
    later_names = {name for _, name in later}
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "repository")
        shutil.copytree(old, repository / "src")
        _commit(repository)
        with lorepath.open(Path(folder, "store.db"), project=repository) as graph:
            fates = {}
            for number, (file, name) in enumerate(sorted(_definitions(old))):
                files = [file] if number % 2 else []
                stored = graph.store(
                    type="code_pattern",
                    title=f"Note {number}",
                    content=f"Use `{name}`.",
                    files=files,
                )
                has_moved = files and (file, name) not in later
                fate = "gone" if name not in later_names else "moved" if has_moved else "stands"
                fates[stored.id] = fate
            shutil.rmtree(repository / "src")
            shutil.copytree(new, repository / "src")
            _commit(repository)
            marked = {hit.id for hit in graph.stale(limit=1_000)}
    return Counter((fate, id in marked) for id, fate in fates.items())


def _speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "repository")
        files = [f"part{number // 100}/file{number}.py" for number in range(_FILES)]
        for number, file in enumerate(files):
            (repository / file).parent.mkdir(parents=True, exist_ok=True)
            lines = (f"def step_{number}_{line}(value):\n    return value\n" for line in range(40))
            (repository / file).write_text("".join(lines))
        _commit(repository)
        stores = [Path(folder, "anchored.db"), Path(folder, "plain.db")]
        with (
            lorepath.open(stores[0], project=repository) as anchored,
            lorepath.open(stores[1], project="plain") as plain,
        ):

            def store(graph: lorepath.Graph, number: int, *, with_files: bool = True) -> None:
                text = f"Call step_{number * 97}_1 first."
                about = [files[number * 97]] if with_files else []
                graph.store(type="decision", title=f"Step {number}", content=text, files=about)

            ours, theirs = in_turn(
                [lambda n: store(anchored, n), lambda n: store(plain, n)], range(100)
            )
            (loose,) = in_turn([lambda n: store(anchored, n, with_files=False)], range(5))
        table(f"In {_FILES:,} files", "ms", "Promise, ms", "Met")
        promised("What anchors add to a store with `files`", ours - theirs, 30)
        promised("A store without", loose, 2_000)

        def brief(store: Path, project: object) -> None:
            _call(LOREPATH, "brief", "--db", store, "--project", project, folder=Path(folder))

        briefs = [lambda _: brief(stores[0], repository), lambda _: brief(stores[1], "plain")]
        ratios("`lorepath brief`, beside the same with no anchors")
        within("With nothing stale", *in_turn(briefs, range(11)), 1.5)
        for number in range(50, 100, 5):
            (repository / files[number * 97]).write_text("")
        _commit(repository)
        within("With one in five stale", *in_turn(briefs, range(11)), 1.5)
