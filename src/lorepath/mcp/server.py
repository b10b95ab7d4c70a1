"""The tools on the SDK's low-level server, which leaves schemas and argument reading to us."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, get_args

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from lorepath import limits
from lorepath.errors import LorepathError, NotFoundError, ValidationError
from lorepath.mcp import arguments, sessions, tools
from lorepath.mcp.arguments import ArgumentError
from lorepath.mcp.tool import Lane, Tool
from lorepath.service import Service, log
from lorepath.text import one_line, printable, quoted
from lorepath.version import __version__

_THREADS_PER_LANE = 32
_LANES = {lane: anyio.CapacityLimiter(_THREADS_PER_LANE) for lane in get_args(Lane)}
_UNKNOWN_NAMED = 10


def build(service: Service, profile: str) -> Server[Any]:
    offered = tools.offered(profile, read_only=service.read_only)
    listing = types.ListToolsResult(tools=[_described(tool) for tool in offered.values()])

    async def list_tools(
        context: ServerRequestContext[Any], params: object
    ) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = offered.get(params.name)
        if tool is None:
            return _failure(_why_not_offered(params.name, offered, service))
        cancelled = threading.Event()
        run = partial(_run, service, tool, params.arguments or {}, cancelled)
        with ExitStack() as call:
            # However the wait ends, the thread is not to go on.
            call.callback(cancelled.set)
            if context.request is not None:
                headers = context.request.headers
                call.enter_context(sessions.cancellable(headers, context.request_id, cancelled))
            lane = _LANES[tool.lane]
            return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=lane)

    return Server(
        "lorepath",
        version=__version__,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.takes,
        output_schema=tool.gives,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "alters",
            open_world_hint=False,
        ),
    )


def _run(
    service: Service, tool: Tool, given: Mapping[str, Any], cancelled: threading.Event
) -> types.CallToolResult:
    try:
        size = len(msgspec.json.encode(given))
        if size > limits.REQUEST_BYTES:
            raise ValidationError(f"The request is {size:,} bytes; the limit is 8 MB.")
        read = arguments.read(given, tool.takes)
        text, data = tool.call(service.graph(), read.arguments, cancelled)
    except LorepathError as error:
        return _failure(f"{_opening_words(error, tool)}{error}")
    except Exception as error:  # noqa: BLE001 - a model can act on a result, not on a broken pipe.
        log.debug("%s failed", tool.name, exc_info=True)
        cause = printable(one_line(repr(error), 300))
        return _failure(
            f"Error: {tool.name} failed with {cause}. This is a fault in Lorepath; "
            "please report it."
        )
    if read.unknown:
        names = ", ".join(map(quoted, read.unknown[:_UNKNOWN_NAMED]))
        text += f"\n\nIgnored unknown arguments: {names}."
    return types.CallToolResult(content=[_text(text)], structured_content=data)


def _opening_words(error: LorepathError, tool: Tool) -> str:
    """MemoryGraph's, for each kind of failure."""
    if isinstance(error, NotFoundError):
        return tool.not_found
    if isinstance(error, ArgumentError):
        return "Input validation error: "
    if isinstance(error, ValidationError):
        return "Validation error: "
    return "Error: "


def _why_not_offered(name: str, offered: Mapping[str, Tool], service: Service) -> str:
    if name not in tools.TOOLS:
        return f"Unknown tool: {one_line(name, 100)}. The tools are {', '.join(offered)}."
    if service.read_only and tools.TOOLS[name].effect != "reads":
        return (
            f"Error: this server is read-only, so {name} is not offered. "
            "It was started with --read-only."
        )
    return (
        f"Unknown tool: {name}. It is in the extended profile: "
        "start the server with --profile extended."
    )


def _failure(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[_text(printable(text))], is_error=True)


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
