"""Write docs/tools.md and docs/commands.md from the code. A test fails while they differ."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from lorepath.cli import root
from lorepath.server.mcp.tools import TOOLS

DOCS = Path(__file__).resolve().parents[1] / "docs"
_WRITTEN = "`make docs` writes this page from the code."


def tools() -> Iterator[str]:
    yield f"# Tool reference\n\n{_WRITTEN} A star marks a required argument."
    yield "See also [which tool to use when](choosing-a-tool.md)."
    for tool in TOOLS.values():
        yield f"## {tool.name}\n\n{tool.description}" + (
            " In the `extended` profile." * (tool.profile == "extended")
        )
        required = tool.takes.get("required", ())
        rows = [
            f"| `{name}`{'*' * (name in required)} | {_kind(schema)} "
            f"| {schema.get('description', '')} |"
            for name, schema in tool.takes["properties"].items()
        ]
        if rows:
            yield "\n".join(["| Argument | Type | Meaning |", "|---|---|---|", *rows])
        item = tool.gives["properties"].get("results", {}).get("items")
        yield f"Returns {_fields(tool.gives)}." + (
            f" Each result has {_fields(item)}." if item and "properties" in item else ""
        )


def commands() -> Iterator[str]:
    yield (
        f"# Command reference\n\n{_WRITTEN}\n\n"
        "The exit status is 0 for any answer, an empty one included, 1 for an error, "
        "2 for wrong usage and 130 after Ctrl-C. "
        "Answers go to stdout, and messages and progress to stderr. "
        "`--json` prints what the matching tool returns."
    )
    top = click.Context(root, info_name="lorepath", terminal_width=110, **root.context_settings)
    yield f"```text\n{root.get_help(top)}\n```"
    for name, command in sorted(root.every_command().items()):
        context = click.Context(command, top, name, **command.context_settings)
        yield f"## {name}\n\n```text\n{command.get_help(context)}\n```"


def pages() -> dict[Path, str]:
    return {DOCS / f"{page.__name__}.md": "\n\n".join(page()) + "\n" for page in (tools, commands)}


def _kind(schema: dict[str, Any]) -> str:
    if schema["type"] == "array":
        return f"list of {_kind(schema['items'])}"
    if "maximum" in schema:
        return f"{schema['type']}, {schema['minimum']} to {schema['maximum']}"
    return ", ".join(f"`{option}`" for option in schema.get("enum", ())) or schema["type"]


def _fields(schema: dict[str, Any]) -> str:
    return ", ".join(f"`{name}`" for name in schema["properties"])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
