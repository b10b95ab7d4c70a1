"""How many outdated memories are marked on real history, and what anchors cost.

Two releases of a package, committed one after the other, make a history. The language's own parser
says what became of each definition. Packages are fetched with pip, npm and go, and kept in .bench/.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import lorepath
from benchmarks import definitions
from benchmarks.definitions import Place
from benchmarks.measure import LOREPATH, in_turn, promised, ratios, row, table, within

_CACHE = Path(".bench", "releases").absolute()
# The ending of a package's files, its name, and two of its versions.
_RELEASES = [
    (".py", "click", "8.2.0", "8.3.1"),
    (".py", "httpx", "0.23.0", "0.28.1"),
    (".py", "flask", "1.1.4", "3.0.3"),
    (".js", "axios", "1.0.0", "1.7.9"),
    (".ts", "immer", "9.0.6", "10.1.1"),
    (".go", "github.com/spf13/cobra", "v1.0.0", "v1.8.1"),
]
_FATES = ("changed", "same", "gone")
_FILES = 20_000

# By what became of a definition, and whether its memory was marked.
Counts = Counter[tuple[str, bool]]


def run(full: bool) -> None:
    table("Memories marked", "Changed", "Unchanged", "Gone")
    totals: list[Counts] = [Counter(), Counter()]
    for ending, name, old, new in _RELEASES:
        packages = _release(ending, name, old), _release(ending, name, new)
        fates = _fates(*(definitions.by_own_parser(one, ending, _CACHE) for one in packages))
        counts = _marks(*packages, fates)
        totals = [totals[0] + counts, totals[1] + _by_simple_rule(*packages, fates)]
        row(f"{name.rpartition('/')[2]} {old} to {new}", *_shares(counts))
    row("All", *_shares(totals[0]))
    row("A rule on indentation and braces, told each file", *_shares(totals[1]))
    _speed()


def _shares(counts: Counts) -> list[str]:
    return [f"{counts[one, True]} of {counts[one, True] + counts[one, False]}" for one in _FATES]


def _release(ending: str, name: str, version: str) -> Path:
    folder = _CACHE / f"{name}-{version}"
    _CACHE.mkdir(parents=True, exist_ok=True)
    if ending == ".go":
        return Path(json.loads(_call("go", "mod", "download", "-json", f"{name}@{version}"))["Dir"])
    if ending == ".py":
        if not folder.exists():
            _call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target",
                  folder, f"{name}=={version}")  # fmt: skip
        return folder / name
    if not folder.exists():
        _call("npm", "install", "--prefix", _CACHE, "--ignore-scripts", "typescript@5.6.3")
        _call("npm", "pack", "--ignore-scripts", f"{name}@{version}")
        with tarfile.open(f"{folder}.tgz") as packed:
            packed.extractall(folder, filter="data")
    return folder / "package" / ("lib" if ending == ".js" else "src")


def _call(*command: object, folder: Path = _CACHE) -> bytes:
    return subprocess.run(
        list(map(str, command)), cwd=folder, check=True, capture_output=True
    ).stdout


def _fates(old: dict[Place, str], new: dict[Place, str]) -> dict[Place, str]:
    """Leave out a name that two files define, and one that has moved to another file."""
    before, after = (Counter((one.owner, one.name) for one in side) for side in (old, new))
    return {
        place: "gone" if place not in new else "same" if new[place] == tree else "changed"
        for place, tree in old.items()
        if before[place.owner, place.name] == 1 and (place in new or not after[place[1:]])
    }


def _by_simple_rule(old: Path, new: Path, fates: dict[Place, str]) -> Counts:
    def found_in(package: Path, place: Place) -> str | None:
        file = package / place.file.removeprefix("src/")
        return definitions.by_simple_rule(file.read_text(), place) if file.exists() else None

    return Counter((fate, found_in(old, one) != found_in(new, one)) for one, fate in fates.items())


def _commit(repository: Path) -> None:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "A release"]):
        _call(*git, *arguments, folder=repository)


def _marks(old: Path, new: Path, fates: dict[Place, str]) -> Counts:
    """Store a memory about each definition, half of them with `files`, and then upgrade."""
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "repository")
        _copy(old, repository)
        with lorepath.open(Path(folder, "store.db"), project=repository) as graph:
            places = {
                graph.store(
                    type="code_pattern",
                    title=f"Note {number}",
                    content=f"Use `{'.'.join(filter(None, place[1:]))}`.",
                    files=[place.file] if number % 2 else [],
                ).id: place
                for number, place in enumerate(sorted(fates))
            }
            shutil.rmtree(repository / "src")
            _copy(new, repository)
            marked = {hit.id for hit in graph.stale(limit=1_000)}
    return Counter((fates[place], id in marked) for id, place in places.items())


def _copy(package: Path, repository: Path) -> None:
    for file in filter(Path.is_file, package.rglob("*")):
        copy = repository / "src" / file.relative_to(package)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    _commit(repository)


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
            (loose,) = in_turn([lambda n: store(anchored, n, with_files=False)], range(11))
        table(f"In {_FILES:,} files", "ms", "Promise, ms", "Met")
        promised("What anchors add to a store with `files`", ours - theirs, 30)
        promised("A store without", loose, 100)

        def brief(store: Path, project: object) -> None:
            _call(LOREPATH, "brief", "--db", store, "--project", project, folder=Path(folder))

        briefs = [lambda _: brief(stores[0], repository), lambda _: brief(stores[1], "plain")]
        ratios("`lorepath brief`, beside the same with no anchors")
        within("With nothing stale", *in_turn(briefs, range(11)), 1.5)
        for number in range(50, 100, 5):
            (repository / files[number * 97]).write_text("")
        _commit(repository)
        within("With one in five gone", *in_turn(briefs, range(11)), 1.5)
        for number in range(52, 100, 5):
            file = repository / files[number * 97]
            file.write_text(file.read_text().replace("return value", "return -value"))
        _commit(repository)
        within("And as many changed", *in_turn(briefs, range(11)), 1.5)
