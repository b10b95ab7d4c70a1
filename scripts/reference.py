"""Write docs/tools.md and docs/commands.md from the code. A test fails while they differ.

What many tools or commands share is described once, under a heading that the others link to.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from lorepath.cli import options, root
from lorepath.search.filters import FILTERS, Declared
from lorepath.server.mcp.tool import Tool
from lorepath.server.mcp.tools import TOOLS

DOCS = Path(__file__).resolve().parents[1] / "docs"
_WRITTEN = "`make docs` writes this page from the code."

Schema = dict[str, Any]
# An option's spellings and its meaning, as `--help` prints them.
Option = tuple[str, str]

_SEARCH = TOOLS["search_memories"]
_ARGUMENTS = {
    "Filters": {name: _SEARCH.takes["properties"][name] for name in FILTERS},
    "Paging": {name: _SEARCH.takes["properties"][name] for name in ("limit", "offset", "cursor")},
}
_SHAPES = {
    "Page": _SEARCH.gives,
    "Row": _SEARCH.gives["properties"]["results"]["items"],
    "Link": TOOLS["create_relationship"].gives,
}


def tools() -> Iterator[str]:
    yield (
        f"# Tool reference\n\n{_WRITTEN} A star marks a required argument. "
        "See also [which tool to use when](choosing-a-tool.md)."
    )
    yield "## Shared arguments and results"
    yield "### Filters\n\nA memory must match [all that are given](search.md#what-matches)."
    yield _arguments(
        {
            name: schema | {"description": _meaning(FILTERS[name])}
            for name, schema in _ARGUMENTS["Filters"].items()
        }
    )
    yield "### Paging\n\nSee [pages](search.md#pages)."
    yield _arguments(_ARGUMENTS["Paging"])
    for name, shape in _SHAPES.items():
        yield f"### {name}\n\nA {name.lower()} has {_code(shape['properties'])}."
    for tool in TOOLS.values():
        yield f"## {tool.name}\n\n{tool.description}" + (
            " In the `extended` profile." * (tool.profile == "extended")
        )
        first = next(other for other in TOOLS.values() if _signature(other) == _signature(tool))
        if first is tool:
            yield from _takes_and_gives(tool)
        else:
            yield f"It has the arguments and the result of {_link(first.name)}."


def _meaning(declared: Declared) -> str:
    """The first sentence of a filter's help, and the example from its hint for models."""
    example = (declared.hint or "").partition("e.g.")[2]
    return declared.help.split(". ")[0].rstrip(".") + f", e.g.{example}" * bool(example)


def _signature(tool: Tool) -> tuple[dict[str, str], Schema]:
    return {name: _kind(one) for name, one in tool.takes["properties"].items()}, tool.gives


def _takes_and_gives(tool: Tool) -> Iterator[str]:
    own = dict(tool.takes["properties"])
    groups = [name for name, group in _ARGUMENTS.items() if group.keys() <= own.keys()]
    for group in groups:
        for name, shared in _ARGUMENTS[group].items():
            if own[name].get("description") in (None, shared.get("description")):
                del own[name]
    if own:
        yield _arguments(own, tool.takes.get("required", ()))
    if groups:
        yield f"Shared arguments: {', '.join(map(_link, groups))}."
    item = tool.gives["properties"].get("results", {}).get("items", {})
    yield f"Returns {_fields(tool.gives)}." + (
        f" Each result has {_fields(item)}." if "properties" in item else ""
    )


def _arguments(schemas: dict[str, Schema], required: Iterable[str] = ()) -> str:
    return "\n".join(
        f"- `{name}`{'*' * (name in required)} ({_kind(schema)})"
        + (f": {schema['description']}" if "description" in schema else "")
        for name, schema in schemas.items()
    )


def _kind(schema: Schema) -> str:
    if schema["type"] == "array":
        return f"list of {_kind(schema['items'])}"
    if "maximum" in schema:
        return f"{schema['type']}, {schema['minimum']} to {schema['maximum']}"
    return _code(schema.get("enum", ())) or schema["type"]


def _fields(schema: Schema) -> str:
    names = schema["properties"]
    for shape, shared in _SHAPES.items():
        if shared["properties"].keys() <= names.keys():
            more = _code(name for name in names if name not in shared["properties"])
            return f"a {_link(shape)}'s fields" + f" and {more}" * bool(more)
    return _code(names)


def commands() -> Iterator[str]:
    top = click.Context(root, info_name="lorepath", **root.context_settings)
    contexts = {
        name: click.Context(command, top, name, **command.context_settings)
        for name, command in sorted(root.every_command().items())
    }
    editable = _options(contexts["edit"])
    groups = {
        "Filters": _declared_by(options.filters),
        "Paging": _declared_by(options.paging()),
        "Fields": [option for option in _options(contexts["add"]) if option in editable],
        "Server options": _declared_by(options.server),
        "Current project": _declared_by(options.project),
        "Output format": _declared_by(options.format),
    }
    without_json = [
        name
        for name, context in contexts.items()
        if not any("--json" in option.opts for option in context.command.params)
    ]
    yield (
        f"# Command reference\n\n{_WRITTEN} `lorepath --help` lists the commands by topic.\n\n"
        "The exit status is 0 for any answer, an empty one included, 1 for an error, "
        "2 for wrong usage and 130 after Ctrl-C. "
        "Answers go to stdout, and messages and progress to stderr."
    )
    yield (
        "## Shared options\n\n"
        "Every command takes `--db` and `--help`. That is also `-h`, "
        "unless `-h` could be an id or a query."
    )
    yield _block(_columns(_declared_by(options.db, common=True)))
    yield (
        "`--json` prints what the matching tool returns. Every command takes it except these: "
        f"{_code(without_json)}."
    )
    for name, group in groups.items():
        yield f"### {name}\n\n{_block(_columns(group))}"
    for name, context in {"lorepath": top, **contexts}.items():
        yield f"## {name}"
        yield from _command(context, groups)


def _command(context: click.Context, groups: dict[str, list[Option]]) -> Iterator[str]:
    command, own, shared = context.command, _options(context), []
    for name, group in groups.items():
        if set(group) <= set(own):
            own = [option for option in own if option not in group]
            shared.append(name)
    yield " ".join((command.help or "").split())
    arguments = [word for word in command.collect_usage_pieces(context) if word != "[OPTIONS]"]
    usage = " ".join([context.command_path, *arguments])
    examples = [
        line
        for line in (command.epilog or "").partition("Examples:\n")[2].splitlines()
        if line.strip() != usage
    ]
    yield _block(
        f"Usage: {usage}", _columns(own), "\n".join(["Examples:", *examples]) if examples else ""
    )
    if shared:
        yield f"Shared options: {', '.join(map(_link, shared))}."


def _declared_by(decorator: options.Decorator[Any], *, common: bool = False) -> list[Option]:
    return _options(click.Context(click.command()(decorator(lambda: None))), common=common)


def _options(context: click.Context, *, common: bool = False) -> list[Option]:
    """The options in `--help`, without `--db` and `--json` unless `common` is set."""
    return [
        record
        for option in context.command.params
        if isinstance(option, click.Option)
        if common or not {"--db", "--json"} & set(option.opts)
        if (record := option.get_help_record(context))
    ]


def _columns(rows: list[Option]) -> str:
    formatter = click.HelpFormatter(width=110)
    if rows:
        with formatter.indentation():
            formatter.write_dl(rows)
    return formatter.getvalue().rstrip()


def _block(*parts: str) -> str:
    return "```text\n" + "\n\n".join(filter(None, parts)) + "\n```"


def _link(heading: str) -> str:
    return f"[{heading.lower()}](#{heading.lower().replace(' ', '-')})"


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def pages() -> dict[Path, str]:
    return {DOCS / f"{page.__name__}.md": "\n\n".join(page()) + "\n" for page in (tools, commands)}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
