"""The tools on the SDK's low-level server, which leaves schemas and argument reading to us."""

import sys
import threading
from collections.abc import AsyncIterator, Mapping
from typing import Any, cast

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lorepath import limits
from lorepath.errors import LorepathError, NotFoundError, ValidationError
from lorepath.mcp import arguments, tools
from lorepath.mcp.arguments import ArgumentError
from lorepath.mcp.tools import Call, Tool
from lorepath.service import Service, log
from lorepath.text import one_line, printable, quoted
from lorepath.version import __version__

_THREADS = 32
# Calls that may be long or may wait have threads of their own, so that they never starve the others.
_LANES = {lane: anyio.CapacityLimiter(_THREADS) for lane in ("paths", "writes", "reads")}
_FAREWELL_SECONDS = 5


def build(service: Service, profile: str) -> Server[Any]:
    offered = tools.listed(profile, service.read_only)
    listing = types.ListToolsResult(tools=[_described(tool) for tool in offered.values()])

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in offered:
            return _failure(_not_offered(params.name, offered, service.read_only))
        tool, cancelled = offered[params.name], threading.Event()
        lane = _LANES["paths" if tool.name.endswith("_path") else "reads" if tool.effect == "reads" else "writes"]
        try:
            return await anyio.to_thread.run_sync(
                _run, service, tool, params.arguments or {}, cancelled, abandon_on_cancel=True, limiter=lane
            )
        finally:
            cancelled.set()

    return Server(
        "lorepath",
        version=__version__,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(service: Service, profile: str) -> None:
    async def run() -> None:
        server = build(service, profile)
        async with stdio_server(cast(anyio.AsyncFile[str], _input_lines())) as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    anyio.run(run)


async def _input_lines() -> AsyncIterator[str]:
    """The SDK drops the calls under way when input ends, so for a script that pipes some in, the end waits."""
    async for line in anyio.wrap_file(sys.stdin.buffer):
        yield line.decode(errors="replace")
    with anyio.move_on_after(_FAREWELL_SECONDS):
        quiet = 0
        while quiet < 3:
            await anyio.sleep(0.01)
            quiet = 0 if any(lane.borrowed_tokens for lane in _LANES.values()) else quiet + 1


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.takes,
        output_schema=tool.gives,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "alters", open_world_hint=False
        ),
    )


def _run(service: Service, tool: Tool, given: Mapping[str, Any], cancelled: threading.Event) -> types.CallToolResult:
    try:
        if (size := len(msgspec.json.encode(given))) > limits.REQUEST_BYTES:
            raise ValidationError(f"The request is {size:,} bytes; the limit is 8 MB.")
        read, unknown = arguments.read(given, tool.takes)
        text, data = tool.run(Call(service.graph(), read, cancelled))
    except LorepathError as error:
        return _failure(f"{_prefix(error, tool)}{error}")
    except Exception as error:  # noqa: BLE001 - a model can act on a result, but not on a broken connection.
        log.debug("%s failed", tool.name, exc_info=True)
        cause = printable(one_line(repr(error), 300))
        return _failure(f"Error: {tool.name} failed with {cause}. This is a fault in Lorepath; please report it.")
    if unknown:
        text += f"\n\nIgnored unknown arguments: {', '.join(map(quoted, unknown[:10]))}."
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=data)


def _prefix(error: LorepathError, tool: Tool) -> str:
    """MemoryGraph's opening words for each kind of failure."""
    if isinstance(error, NotFoundError):
        return tool.not_found
    if isinstance(error, ArgumentError):
        return "Input validation error: "
    return "Validation error: " if isinstance(error, ValidationError) else "Error: "


def _not_offered(name: str, offered: Mapping[str, Tool], read_only: bool) -> str:
    if name not in tools.TOOLS:
        return f"Unknown tool: {printable(one_line(name, 100))}. The tools are {', '.join(offered)}."
    if read_only and tools.TOOLS[name].effect != "reads":
        return f"Error: this server is read-only, so {name} is not offered. It was started with --read-only."
    return f"Unknown tool: {name}. It is in the extended profile: start the server with --profile extended."


def _failure(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=printable(text))], is_error=True)
