"""Serves the tools and the briefing prompt on the MCP SDK's low-level server.

The low-level server lets us write the schemas and parse the arguments ourselves.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, get_args

import anyio
import msgspec
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from lorepath import limits
from lorepath.base.secrets import masked
from lorepath.base.text import masked_json, one_line, printable, quoted
from lorepath.errors import LorepathError, NotFoundError, ValidationError
from lorepath.render import briefings
from lorepath.render.style import LEAN, MODEL
from lorepath.server.mcp import arguments, clients, sessions, tools
from lorepath.server.mcp.arguments import ArgumentError
from lorepath.server.mcp.clients import Client
from lorepath.server.mcp.roots import Roots
from lorepath.server.mcp.tool import Lane, Tool
from lorepath.server.service import Offer, Service, log
from lorepath.version import __version__

_Context = ServerRequestContext[Any]

_THREADS_PER_LANE = 32
_LANES = {lane: anyio.CapacityLimiter(_THREADS_PER_LANE) for lane in get_args(Lane)}
_UNKNOWN_NAMED = 10

_BRIEFING_PROMPT = types.Prompt(
    name="briefing",
    title="Briefing",
    description="What to know on starting work in this project.",
    arguments=[
        types.PromptArgument(name="files", description="Comma-separated paths to focus on"),
        types.PromptArgument(name="project_path", description="Another project"),
    ],
)


def build(service: Service, offer: Offer) -> Server[Any]:
    handlers = _Handlers(service, offer)
    server: Server[Any] = Server(
        "lorepath",
        version=__version__,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, handlers.roots.forget
    )
    return server


class _Handlers:
    """One server's request handlers."""

    def __init__(self, service: Service, offer: Offer) -> None:
        self._service = service
        self._offer = offer
        self._tools = tools.offered(offer.profile, read_only=service.read_only)
        self.roots = Roots()

    async def list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        text_only = self._client(context).text_only
        listed = [_described(one, self._offer, text_only=text_only) for one in self._tools.values()]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        self, context: _Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tool = self._tools.get(params.name)
        if tool is None:
            return _failure(_why_not_offered(params.name, self._tools, self._service))
        caller = await self._caller(context, params)
        if not isinstance(caller, Client):
            return caller
        cancelled = threading.Event()
        run = partial(_run, self._service, caller, tool, params.arguments or {}, cancelled)
        with ExitStack() as call:
            # Stop the worker thread however the wait ends.
            call.callback(cancelled.set)
            if context.request is not None:
                headers = context.request.headers
                call.enter_context(sessions.cancellable(headers, context.request_id, cancelled))
            lane = _LANES[tool.lane]
            return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=lane)

    async def list_prompts(self, context: _Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_BRIEFING_PROMPT])

    async def get_prompt(
        self, context: _Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        caller = await self._caller(context, params)
        if not isinstance(caller, Client):
            return caller
        run = partial(_prompt, self._service, caller, params.name, params.arguments or {})
        with _as_protocol_error():
            return await anyio.to_thread.run_sync(run, limiter=_LANES["reads"])

    def _client(self, context: _Context) -> Client:
        with _as_protocol_error():
            return clients.of(context, self._offer.replies)

    async def _caller(
        self, context: _Context, params: types.InputResponseRequestParams
    ) -> Client | types.InputRequiredResult:
        """Identify the client and its project, or return the question that it must answer first."""
        client = self._client(context)
        if not self._offer.asks_for_roots:
            return client
        question = self.roots.question(context, params)
        return question or client._replace(project=await self.roots.project(context, params))


@contextmanager
def _as_protocol_error() -> Iterator[None]:
    """Raise our errors as JSON-RPC errors, for requests whose result can't report a failure."""
    try:
        yield
    except LorepathError as error:
        is_callers = isinstance(error, ValidationError)
        code = types.INVALID_PARAMS if is_callers else types.INTERNAL_ERROR
        raise MCPError(code, printable(masked(str(error)))) from error


def _described(tool: Tool, offer: Offer, *, text_only: bool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.takes if offer.profile == "extended" else tool.takes_in_short,
        output_schema=None if text_only else tool.gives,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=None if tool.effect == "reads" else tool.effect == "alters",
            open_world_hint=False,
        ),
    )


def _run(
    service: Service,
    client: Client,
    tool: Tool,
    given: Mapping[str, Any],
    cancelled: threading.Event,
) -> types.CallToolResult:
    try:
        size = len(msgspec.json.encode(given))
        if size > limits.REQUEST_BYTES:
            raise ValidationError(f"The request is {size:,} bytes; the limit is 8 MB.")
        read = arguments.read(given, tool.takes)
        style = LEAN if client.text_only else MODEL
        reply = tool.call(
            service.graph(client.project, client.author), read.arguments, style, cancelled
        )
    except LorepathError as error:
        return _failure(f"{_error_prefix(error, tool)}{error}")
    except Exception as error:  # noqa: BLE001 - a model can act on an error result, not on a crash.
        log.debug("%s failed", tool.name, exc_info=True)
        cause = printable(one_line(masked(repr(error)), 300))
        return _failure(
            f"Error: {tool.name} failed with {cause}. This is a fault in Lorepath; "
            "please report it."
        )
    if read.unknown:
        names = ", ".join(map(quoted, read.unknown[:_UNKNOWN_NAMED]))
        warning = f"Ignored unknown arguments: {names}."
        reply = reply._replace(text=f"{reply.text}\n\n{warning}").noting(warning)
    if client.text_only:
        return types.CallToolResult(content=[_text(reply.text)])
    return types.CallToolResult(
        content=[_text(reply.text)], structured_content=masked_json(reply.data)
    )


def _prompt(
    service: Service, client: Client, name: str, given: Mapping[str, str]
) -> types.GetPromptResult:
    if name != _BRIEFING_PROMPT.name:
        raise ValidationError(
            f"Unknown prompt: {quoted(name)}. The only prompt is {_BRIEFING_PROMPT.name}."
        )
    read = arguments.read(given, tools.TOOLS["get_briefing"].takes)
    graph = service.graph(client.project, client.author)
    text = briefings.briefing(graph.brief(**read.arguments), LEAN).text
    message = types.PromptMessage(role="user", content=_text(text))
    return types.GetPromptResult(description=_BRIEFING_PROMPT.description, messages=[message])


def _error_prefix(error: LorepathError, tool: Tool) -> str:
    """Return the prefix that MemoryGraph puts on the message of this kind of error."""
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
    return types.TextContent(type="text", text=masked(text))
