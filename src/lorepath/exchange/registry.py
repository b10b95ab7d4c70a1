"""The registry of file formats. Each format's module is imported lazily, on first use."""

from typing import NamedTuple


class Format(NamedTuple):
    """A format that can be imported. Its key in `FORMATS` is its name in a report."""

    # Shown after the word "Imported" in a report.
    title: str
    # The module whose `recognize` takes an `ImportFile`, and returns a `Source` or else None.
    reader: str
    is_folder: bool = False
    takes_project: bool = False


# The first reader that recognizes a file wins, so those that read the least of it come first.
FORMATS = {
    "markdown": Format(
        "a folder of notes", "mirrors.notes.source", is_folder=True, takes_project=True
    ),
    "lorepath-store": Format("a Lorepath store", "formats.backup"),
    "memorygraph-sqlite": Format("a MemoryGraph database", "formats.memorygraph.database"),
    "lorepath": Format("a Lorepath export", "formats.jsonl"),
    "beads": Format("a beads plan", "formats.plans.beads", takes_project=True),
    "tana": Format("a Tana export", "mirrors.tana.source"),
    "memorygraph-json": Format("a MemoryGraph export", "formats.memorygraph.json_export"),
    "taskmaster": Format("a Task Master plan", "formats.plans.taskmaster", takes_project=True),
    "reference-server": Format("the reference memory server's file", "formats.reference"),
    "graphml": Format("GraphML", "formats.lists.graphml"),
    "csv": Format("a list of links", "formats.lists.tables"),
}

# The module of each export format. Its `write` takes a `Selection`, a path, a report and a
# `Progress`.
WRITERS = {
    "markdown": "formats.markdown",
    "jsonl": "formats.jsonl",
    "json": "formats.memorygraph.json_export",
    "graphml": "formats.lists.graphml",
    "csv": "formats.lists.tables",
}
