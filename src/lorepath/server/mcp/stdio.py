"""Serving on standard input and output, until every call that was read has been answered."""

import sys
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import ServerMessageMetadata, SessionMessage

from lorepath.server.mcp.server import build
from lorepath.server.service import Offer, Service

Incoming = SessionMessage | Exception


def serve(service: Service, offer: Offer) -> None:
    anyio.run(_serve, service, offer)


async def _serve(service: Service, offer: Offer) -> None:
    server = build(service, offer)
    to_server, requests = anyio.create_memory_object_stream[Incoming]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()
    relay = _Relay()
    async with (
        stdio_server(cast(anyio.AsyncFile[str], _input_lines())) as (from_client, to_client),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(relay.pass_requests, from_client, to_server)
        tasks.start_soon(relay.pass_replies, from_server, to_client)
        async with replies:
            await server.run(requests, replies, server.create_initialization_options())


async def _input_lines() -> AsyncIterator[str]:
    async for line in anyio.wrap_file(sys.stdin.buffer):
        yield line.decode(errors="replace")


class _Relay:
    """The SDK drops the calls under way when input ends, so the end is held back until none is."""

    def __init__(self) -> None:
        self._unsettled = 0
        self._changed = anyio.Condition()

    async def pass_requests(self, client: Any, server: MemoryObjectSendStream[Incoming]) -> None:
        async with client, server:
            async for item in client:
                if isinstance(item, SessionMessage) and _awaits_reply(item.message):
                    self._unsettled += 1
                    # A call that the client cancels gets no reply.
                    item.metadata = ServerMessageMetadata(on_request_unanswered=self._settle)
                await server.send(item)
            async with self._changed:
                while self._unsettled > 0:
                    await self._changed.wait()

    async def pass_replies(
        self, server: MemoryObjectReceiveStream[SessionMessage], client: Any
    ) -> None:
        async with server, client:
            async for item in server:
                await client.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    await self._settle()

    async def _settle(self) -> None:
        self._unsettled -= 1
        async with self._changed:
            self._changed.notify()


def _awaits_reply(message: object) -> bool:
    return isinstance(message, types.JSONRPCRequest)
