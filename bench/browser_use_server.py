"""browser-use's own observation and click, behind just enough MCP for the benchmark.

Its real MCP server shows only interactive elements; this gives the text that its agent reads.
"""

import asyncio
import json
import sys
from typing import Any

from browser_use import BrowserSession
from browser_use.browser.events import ClickElementEvent, NavigateToUrlEvent


async def observe(session: BrowserSession) -> str:
    state = await session.get_browser_state_summary(include_screenshot=False)
    return str(state.dom_state.llm_representation())


async def call(session: BrowserSession, tool: str, arguments: dict[str, str]) -> str:
    if tool == "browser_navigate":
        await session.event_bus.dispatch(NavigateToUrlEvent(url=arguments["url"]))
        return ""
    if tool == "find":
        await observe(session)
        nodes = await session.get_selector_map()
        named = (i for i, n in nodes.items() if n.ax_node and n.ax_node.name == arguments["name"])
        return str(next(named))
    if tool == "browser_click":
        node = await session.get_element_by_index(int(arguments["ref"]))
        await session.event_bus.dispatch(ClickElementEvent(node=node))
    return await observe(session)


async def main() -> None:
    session = BrowserSession(
        executable_path=sys.argv[1],
        headless=True,
        chromium_sandbox=False,
        enable_default_extensions=False,
        highlight_elements=False,
        viewport={"width": 1280, "height": 720},
    )
    await session.start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        result: dict[str, Any] = {}
        if request["method"] == "tools/call":
            text = await call(session, request["params"]["name"], request["params"]["arguments"])
            result = {"content": [{"type": "text", "text": text}]}
        if "id" in request:
            print(json.dumps({"id": request["id"], "result": result}), flush=True)
    await session.kill()


if __name__ == "__main__":
    asyncio.run(main())
