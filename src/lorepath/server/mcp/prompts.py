"""The briefing as a prompt, which clients offer to their user as a command."""

from collections.abc import Mapping

from mcp import types

from lorepath.base.text import quoted
from lorepath.errors import ValidationError
from lorepath.graph import Graph
from lorepath.render import briefings
from lorepath.render.style import LEAN
from lorepath.server.mcp import arguments
from lorepath.server.mcp.tools import TOOLS

BRIEFING = types.Prompt(
    name="briefing",
    description="What to know on starting work in this project.",
    arguments=[
        types.PromptArgument(name="files", description="Paths to lead with, between commas"),
        types.PromptArgument(name="project_path", description="Another project"),
    ],
)


def get(graph: Graph, name: str, given: Mapping[str, str]) -> types.GetPromptResult:
    if name != BRIEFING.name:
        raise ValidationError(f"Unknown prompt: {quoted(name)}. The one prompt is {BRIEFING.name}.")
    read = arguments.read(given, TOOLS["get_briefing"].takes)
    text = briefings.briefing(graph.brief(**read.arguments), LEAN).text
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=BRIEFING.description, messages=[message])
