"""What a finding may do depends on what stands behind it."""

import pytest
from runs import RIGHT, events, kinds, solve, text_of

from thinkpause import Finding, Verifier


def doubting(**basis):
    def rule(claim, known):
        if "13 * 6" in claim.text:
            yield Finding(code="logic", evidence="Not these.", patch="6 * 13 = 78", **basis)

    return {"verifiers": [Verifier(checks=[rule])], "ladder": ["patch"]}


@pytest.mark.parametrize(
    ("basis", "author"),
    [
        ({}, "solver"),
        ({"basis": "exact"}, "patch"),
        ({"basis": "numeric"}, "solver"),
        ({"basis": "inferred"}, "solver"),
    ],
)
async def test_only_an_exact_finding_patches(basis, author):
    result, _ = await solve([RIGHT, "6 * 13 = 78\nFinal Answer: 78"], **doubting(**basis))
    assert (result.answer, result.steps[0].author) == ("78", author)


@pytest.mark.parametrize("dispute", ["Dispute: rows multiply.", "Action: Dispute[rows multiply]"])
async def test_a_disputed_inference_restores_the_step_for_good(dispute):
    replies = [RIGHT, dispute, "Final Answer: 78"]
    result, solver = await solve(replies, **doubting(basis="inferred"))
    assert "Dispute:" in text_of(solver.prompts[1])
    assert [step.text for step in result.steps] == RIGHT.splitlines()
    assert (len(events(result, "retraction")), kinds(result, "note")) == (1, ["dispute"])


async def test_an_exact_finding_cannot_be_disputed():
    replies = [RIGHT, "Dispute: no.", "6 * 13 = 78\nFinal Answer: 78"]
    result, solver = await solve(replies, **doubting(basis="exact") | {"ladder": ["hint"]})
    assert "can't be disputed" in text_of(solver.prompts[2])
    assert result.steps[0].text == "6 * 13 = 78"
