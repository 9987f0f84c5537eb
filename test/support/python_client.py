"""Makes the calls given as JSON on stdin with the MCP Python SDK, and prints each result's text."""

import asyncio
import json
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation


async def main(url: str, token: str, calls: list) -> None:
    async with (
        httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write, client_info=Implementation(name="python", version="1")) as session,
    ):
        await session.initialize()
        await session.list_tools()
        print(json.dumps([(await session.call_tool(name, args)).content[0].text for name, args in calls]))


asyncio.run(main(**json.load(sys.stdin)))
