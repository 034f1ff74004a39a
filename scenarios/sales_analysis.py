"""Missing data is an error, and an answer with a figure that no tool gave is rejected."""

from autogen_core.models import ChatCompletionClient

from thinkpause import Orchestrator, Scenario, Solver, ToolError
from thinkpause.scenarios.stage import show

SALES = {"2023": 1_200_000, "2024": 1_380_000}
PROBLEM = "By what percentage did sales grow between the two latest years on record, up to 2025?"
EXAMPLES = """Example:
Thought: I need the sales of 2011.
Action: query_sales[2011]
Observation: 500
Thought: Now I need the growth from 400 to 500.
Action: growth[400, 500]"""
SCRIPT = [
    "Action: query_sales[2025]",
    "Thought: That year has no record, so I use the two before it.\nAction: query_sales[2024]",
    "Action: query_sales[2023]",
    "Action: growth[1200000, 1380000]",
    "Final Answer: Sales grew by 18%.",
    "Final Answer: Sales grew by 15%.",
]


def query_sales(year: str) -> int:
    """Total sales in a year."""
    if year not in SALES:
        raise ToolError("no_data", f"there are no sales for {year}", f"use {' or '.join(SALES)}")
    return SALES[year]


def growth(before: float, after: float) -> str:
    """The growth from one figure to another, as a percentage."""
    if before == 0:
        raise ToolError("no_base", "growth from zero is undefined", "report the figures instead")
    return f"{(after - before) / before:.1%}"


def team(client: ChatCompletionClient) -> Orchestrator:
    solver = Solver(client, tools=[query_sales, growth], examples=EXAMPLES)
    return Orchestrator(solver=solver, max_steps=12)


SCENARIO = Scenario(
    problem=PROBLEM,
    team=team,
    replies=SCRIPT,
    expect={"answer": "15%", "scripted": {"codes": ["ungrounded"], "shows": ["no_data"]}},
)

if __name__ == "__main__":
    show(__file__)
