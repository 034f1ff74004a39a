"""A report states a figure that its tools' results don't give, and is sent back with the source."""

from autogen_core.models import ChatCompletionClient

from thinkpause import Orchestrator, RunResult, Scenario, Solver, ToolError, Verifier
from thinkpause.scenarios.stage import show

SALES = {"2023": 1_200_000, "2024": 1_380_000}
PROBLEM = "By what percentage did sales grow from 2023 to 2024?"
EXAMPLES = """Example:
Thought: I need the sales of 2011.
Action: query_sales[2011]
Observation: {"year": 2011, "sales_usd": 500}
Thought: Now I need the growth from 400 to 500.
Action: growth[400, 500]
Observation: 25.0%
Final Answer: 25%"""
# The slip is planted, so that every model meets it.
OPENING = [
    "Action: query_sales[2023]",
    "Action: query_sales[2024]",
    "Thought: Sales grew by 18%, from $1.2 million to $1.38 million.",
    "Final Answer: 18%",
]
SCRIPT = ["Thought: Sales grew by 15%, from $1.2 million to $1.38 million.\nFinal Answer: 15%"]


def query_sales(year: str) -> str:
    """Total sales in a year."""
    if year not in SALES:
        raise ToolError("no_data", f"there are no sales for {year}", f"use {' or '.join(SALES)}")
    return f'{{"year": {year}, "sales_usd": {SALES[year]}}}'


def growth(before: float, after: float) -> str:
    """The growth from one figure to another, as a percentage."""
    if before == 0:
        raise ToolError("no_base", "growth from zero is undefined", "report the figures instead")
    return f"{(after - before) / before:.1%}"


async def story(client: ChatCompletionClient) -> list[RunResult]:
    solver = Solver(client, tools=[query_sales, growth], examples=EXAMPLES)
    team = Orchestrator(solver=solver, verifiers=[Verifier()], max_steps=12)
    return [await team.run(task=PROBLEM, opening=OPENING)]


SCENARIO = Scenario(
    story=story,
    replies=SCRIPT,
    expect={"answer": "15%", "verdict": "pass", "codes": ["ungrounded"]},
)

if __name__ == "__main__":
    show(__file__)
