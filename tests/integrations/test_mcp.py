import sys

from mcp import Client, StdioServerParameters


async def test_the_official_client_on_standard_input_and_output():
    script = "from thinkpause.cli.main import main; main()"
    server = StdioServerParameters(command=sys.executable, args=["-c", script, "mcp"])
    async with Client(server) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert {name: schema["required"] for name, schema in tools.items()} == {
            "check": ["problem", "steps"],
            "check_draft": ["draft", "sources"],
            "grade": ["expected", "given"],
        }
        for steps in (["2 + 2 = 4", "13 * 6 = 76"], "2 + 2 = 4\n13 * 6 = 76"):
            found = await client.call_tool("check", {"problem": "Go.", "steps": steps})
            assert found.structured_content["first_error"] == 1
            assert "78" in found.structured_content["findings"][0]["evidence"]
        sales = '{"quarter": "Q2", "orders": 410}'
        for sources in ([sales, "Q1 had 340 orders."], sales, [{"quarter": "Q2", "orders": 410}]):
            for orders, verdict in [(410, "pass"), (470, "fail")]:
                draft = {"draft": f"Q2 had {orders} orders.", "sources": sources}
                traced = (await client.call_tool("check_draft", draft)).structured_content
                assert (traced["verdict"], traced["figures"][0]["text"]) == (verdict, str(orders))
        assert (await client.call_tool("check_draft", {"draft": "1", "sources": []})).is_error
        for expected, given, same in [(0.5, "1/2", True), ("[1, 2]", "(1, 2)", False)]:
            graded = await client.call_tool("grade", {"expected": expected, "given": given})
            assert graded.structured_content == {"same": same}
        refused = await client.call_tool("check", {"problem": "", "steps": ["a"] * 6000})
        assert (refused.is_error, "the limit is 5,000" in refused.content[0].text) == (True, True)
