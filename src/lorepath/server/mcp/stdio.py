"""The stdio transport. At the end of input, it waits until every request has been answered."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from anyio.abc import ObjectStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import ServerMessageMetadata, SessionMessage

from lorepath.server.mcp import roots
from lorepath.server.mcp.server import build
from lorepath.server.service import Offer, Service


def serve(service: Service, offer: Offer) -> None:
    anyio.run(_serve, service, offer)


async def _serve(service: Service, offer: Offer) -> None:
    server = build(service, offer)
    lines = cast(anyio.AsyncFile[str], _input_lines())
    async with stdio_server(lines) as streams, _Client(*streams) as client:
        await server.run(client, client, server.create_initialization_options())


async def _input_lines() -> AsyncIterator[str]:
    """Yield stdin's lines from a dedicated thread. A thread pool would slow every call."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read(descriptor: int) -> None:
        try:
            # Not `sys.stdin` itself, whose lock Python needs when it exits.
            with open(descriptor, "rb", closefd=False) as stream:
                for line in stream:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, args=[sys.stdin.fileno()], daemon=True).start()
    while line := await lines.get():
        yield line.decode(errors="replace")


class _Client(ObjectStream[Any]):
    """The SDK's two streams, with the end of input delayed until every request has its reply.

    The SDK would otherwise drop the calls that are still running.
    """

    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._unanswered = 0
        self._answered = asyncio.Event()

    async def receive(self) -> Any:
        try:
            item = await self._incoming.receive()
        except anyio.EndOfStream:
            while self._unanswered > 0:
                self._answered.clear()
                await self._answered.wait()
            raise
        if isinstance(item, SessionMessage):
            roots.repair(item.message)
            if isinstance(item.message, types.JSONRPCRequest):
                self._unanswered += 1
                # A call that the client cancels gets no reply.
                item.metadata = ServerMessageMetadata(on_request_unanswered=self._count_answer)
        return item

    async def send(self, item: SessionMessage) -> None:
        await self._outgoing.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            await self._count_answer()

    async def send_eof(self) -> None:
        await self._outgoing.aclose()

    async def aclose(self) -> None:
        await self._incoming.aclose()
        await self.send_eof()

    async def _count_answer(self) -> None:
        self._unanswered -= 1
        self._answered.set()
