"""The table of file formats. Their modules are imported only when a file is read or written."""

from typing import NamedTuple


class Format(NamedTuple):
    # As an import's report gives it.
    name: str
    # To follow "Imported".
    title: str
    # `module:function` under `lorepath`. Given an `ImportFile`, it returns a `Source`, or None if
    # the file is not of this format.
    reader: str | None = None
    # `module:function` under `lorepath`, which is given a `Selection`, a path, a report and a
    # `Progress`.
    writer: str | None = None
    # What `export` calls it.
    exported_as: str | None = None
    is_folder: bool = False


# A file goes to the first reader that takes it, so those that need see least of it come first.
FORMATS = {
    format.name: format
    for format in (
        Format(
            "markdown",
            "a folder of notes",
            reader="mirrors.notes.source:recognize",
            writer="formats.markdown:write",
            exported_as="markdown",
            is_folder=True,
        ),
        Format("lorepath-store", "a Lorepath store", reader="formats.backup:recognize"),
        Format(
            "memorygraph-sqlite",
            "a MemoryGraph database",
            reader="formats.memorygraph.database:recognize",
        ),
        Format(
            "lorepath",
            "a Lorepath export",
            reader="formats.jsonl:recognize",
            writer="formats.jsonl:write",
            exported_as="jsonl",
        ),
        Format("tana", "a Tana export", reader="mirrors.tana.source:recognize"),
        Format(
            "memorygraph-json",
            "a MemoryGraph export",
            reader="formats.memorygraph.json_reader:recognize",
            writer="formats.memorygraph.json_writer:write",
            exported_as="json",
        ),
        Format(
            "reference-server",
            "the reference memory server's file",
            reader="formats.reference:recognize",
        ),
        Format(
            "graphml",
            "GraphML",
            reader="formats.lists.graphml:recognize",
            writer="formats.lists.graphml:write",
            exported_as="graphml",
        ),
        Format(
            "csv",
            "a list of links",
            reader="formats.lists.tables:recognize",
            writer="formats.lists.tables:write",
            exported_as="csv",
        ),
    )
}
WRITERS = {
    format.exported_as: format.writer
    for format in FORMATS.values()
    if format.exported_as and format.writer
}
