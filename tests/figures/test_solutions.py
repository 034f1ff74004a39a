"""Restated results and table rows in a solution, and the figures of a run with tools."""

import pytest

from thinkpause.agents.run_checker import RunChecker
from thinkpause.checking.checker import Checker, check
from thinkpause.events import Action, Step

SHOP = "A shop sells 14 boxes at $12 each. Its costs are $95. Give the revenue and the profit."
WORKING = ["Revenue = 14 * 12 = 168", "Profit = 168 - 95 = 73"]
BILL = "Ann buys 3 pens at $14 each, 2 books at $23 each and 5 cards at $16 each. List the bill."
TABLE = """| Item | Count | Price | Cost |
|---|---|---|---|
| Pens | 3 | $14 | $42 |
| Books | 2 | $23 | {} |
| Cards | 5 | $16 | $80 |
| Total | | | {} |"""


@pytest.mark.parametrize(
    ("problem", "steps", "wrong"),
    [
        (SHOP, [*WORKING, "So the revenue is $168 and the profit is $73."], None),
        (SHOP, [*WORKING, "So the revenue is $186 and the profit is $73."], "$186"),
        (SHOP, [*WORKING, "So the revenue is $73 and the profit is $168."], "$168"),
        (SHOP, [*WORKING, "The revenue is about $170, and next year's revenue is $300."], None),
        (SHOP, [*WORKING, "Summary:", "- Revenue: $168", "- Profit: $37"], "$37"),
        (
            SHOP,
            [*WORKING, "| Item | Amount |\n|---|---|\n| Revenue | $168 |\n| Profit | $37 |"],
            "$37",
        ),
        (BILL, TABLE.format("$46", "$168"), None),
        (BILL, TABLE.format("$46", "$186"), "$186"),
        (BILL, TABLE.format("$49", "$171"), "$49"),
        (BILL, [TABLE.format("$49", "$171")], "$49"),
        (
            "Tabulate the primes.",
            "| n | prime |\n|---|---|\n| 10 | 29 |\n| 20 | 71 |\n| 30 | 113 |",
            None,
        ),
    ],
)
def test_restated_results_and_table_rows_are_traced(problem, steps, wrong):
    result = check(problem, steps)
    assert next((figure.text for figure in result.figures if figure.faulty), None) == wrong
    assert (result.verdict == "fail") == bool(wrong)


def test_a_step_that_is_taken_back_takes_its_figures_with_it():
    checker = Checker("What is the stock of bolts?")
    checker.add("", action="stock[bolts]", observation='{"stock": 340}')
    assert not checker.add("The stock is 340.").findings
    checker.rewind(0)
    checker.add("", action="stock[bolts]", observation='{"stock": 410}')
    (finding,) = checker.add("The stock is 340.").findings
    assert (finding.code, finding.basis) == ("ungrounded", "inferred")
    assert "stock (bolts) = 410, from stock in step 1" in finding.evidence


def test_a_miscopied_argument_is_found_before_the_answer():
    checker = Checker("How did sales grow?")
    checker.add("", action="sales[2023]", observation="1200000")
    checker.add("", action="sales[2024]", observation="1380000")
    (finding,) = checker.add("", action="growth[1200000, 1830000]", observation="52.5%").findings
    assert finding.evidence.startswith("1830000 in the call to growth was not given")


def test_a_calculator_leaves_working_in_the_head_to_the_symbolic_checks():
    checker = Checker("How many seats have 14 rows of 12, less a broken fifth of 35?")
    checker.add("", action="calculate[14*12]", observation="168")
    assert not checker.add("The broken seats are 777.").findings


async def test_a_run_traces_a_calls_named_amounts_against_the_whole_of_a_clipped_result():
    whole = '{"note": "' + "x" * 2000 + '", "total": 184.5}'
    look = Step(text="", action=Action(tool="order"), observation="{", full_observation=whole)
    pay = Action(tool="refund", arguments={"limit": 200, "amount": 148.5})
    run = RunChecker("Refund my order.")
    await run.follow([look, Step(index=1, text="The total is $184.50.", action=pay)])
    faults = [(figure.text, figure.status) for figure in run.figures if figure.status != "open"]
    assert faults == [("$184.50", "given"), ("148.5", "unsourced")]
    assert [finding.code for finding in run.reports[1].findings] == ["ungrounded"]
