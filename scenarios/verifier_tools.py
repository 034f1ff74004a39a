"""A verifier tests its suspicion with a tool of your own."""

import calendar

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Orchestrator, Scenario, Verifier
from thinkpause.scenarios.stage import show


def days_in(month: str) -> int:
    """The number of days in a month of a common year, as in days_in[June]."""
    return calendar.monthrange(2023, list(calendar.month_name).index(month.title()))[1]


def team(client: Client, judge: Client) -> Orchestrator:
    return Orchestrator(client, [Verifier(judge, method="suspicion", tools=[days_in])])


DOUBT = ["Action: days_in[April]", 'REJECT: "31 * 24 = 744" gives April 31 days, and it has 30.']
SCENARIO = Scenario(
    problem="How many hours are there in April?",
    team=team,
    plant=["31 * 24 = 744", "Final Answer: 744"],
    replies={"solver": ["30 * 24 = 720\nFinal Answer: 720"], "judge": [*DOUBT, *["APPROVE"] * 2]},
    expect={"answer": 720, "shows": ["days_in["]},
)

if __name__ == "__main__":
    show(__file__)
