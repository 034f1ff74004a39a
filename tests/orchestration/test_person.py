import pytest
from runs import PROBLEM, RIGHT, WRONG, kinds, solve, text_of

from thinkpause import InputError, Intervention, Orchestrator, ScriptedClient


class Person:
    def __init__(self, *changes, says=None):
        self.changes, self.says, self.seen = list(changes), says, []

    async def decide(self, pause, case):
        self.seen.append(pause.trigger)
        return Intervention(**self.changes.pop(0)) if self.changes else None

    async def reply(self, question):
        return self.says


async def test_accepting_a_fault_repairs_it():
    result, _ = await solve([WRONG, RIGHT], person=Person({"kind": "accept"}))
    assert (result.answer, kinds(result, "intervention")) == ("78", ["accept"])


@pytest.mark.parametrize(
    "replies", [[WRONG, "Final Answer: 76"], ["13 * 6 = 78\nFinal Answer: 87"]]
)
async def test_an_overruled_refutation_stands_but_is_no_pass(replies):
    result, _ = await solve(replies, person=Person({"kind": "overrule"}))
    assert (result.answer, result.verdict) == (replies[-1][-2:], "unchecked")
    assert "overruled" in result.detail


async def test_overruling_a_pass_sends_the_solver_back():
    person = Person({"kind": "overrule", "step": 0, "text": "Rows multiply."})
    result, client = await solve(["13 + 6 = 19\nFinal Answer: 19", RIGHT], person=person)
    assert (result.answer, result.verdict) == ("78", "pass")
    assert "Rows multiply." in client.prompts[1][-1]["content"]


async def test_an_edit_is_checked_like_any_step():
    edits = [{"kind": "edit", "text": f"13 * 6 = {value}"} for value in (77, 78)]
    result, _ = await solve([WRONG, "Final Answer: 78"], person=Person(*edits))
    assert [(step.text, step.author) for step in result.steps[:1]] == [("13 * 6 = 78", "user")]
    assert [pause.verdict for pause in result.pauses] == ["fail", "fail", "pass", "pass"]


async def test_deleting_a_thought_keeps_the_rest():
    result, client = await solve(
        [f"Nonsense.\n{RIGHT}"], person=Person({"kind": "delete", "step": 0})
    )
    assert [step.text for step in result.steps] == RIGHT.splitlines()
    assert len(client.prompts) == 1


async def test_a_requested_pause_and_a_chosen_next_step():
    person = Person({"kind": "choose", "text": "multiply by 6"})

    def on_event(event):
        if event.type == "step" and event.index == 0:
            team.request_pause()

    client = ScriptedClient(["There are 13 rows.\nLet me add.\nAnd so on.", RIGHT])
    team = Orchestrator(client, person=person, on_event=on_event)
    result = await team.run(task=PROBLEM)
    assert (person.seen, result.answer) == (["request", "final"], "78")
    assert "Do this next: multiply by 6" in client.prompts[1][-1]["content"]
    assert "Let me add" not in text_of(client.prompts[1])


async def test_a_question_waits_for_a_reply():
    client = ScriptedClient(["Action: ask_user[Hens' eggs?]", RIGHT])
    team = Orchestrator(client)
    result = await team.run(task=PROBLEM)
    assert (result.status, result.detail, result.answer) == ("needs_input", "Hens' eggs?", None)
    assert (await team.run()).status == "needs_input"
    result = await team.run(intervention=Intervention(kind="reply", text="Yes."))
    assert (result.answer, client.prompts[1][-1]["content"]) == ("78", "Observation: Yes.")


async def test_a_person_answers_the_question():
    result, _ = await solve(["Action: ask_user[Hens' eggs?]", RIGHT], person=Person(says="Yes."))
    assert (result.steps[0].observation, kinds(result, "intervention")) == ("Yes.", ["reply"])


async def test_resuming_a_rejected_run_does_not_forget_the_fault():
    team = Orchestrator(ScriptedClient(["13 * 6 = 78\nFinal Answer: 87"]), retries=0, backtracks=0)
    assert (await team.run(task=PROBLEM)).status == "rejected"
    assert (await team.run()).status == "rejected"


async def test_resuming_an_unverified_run_verifies_it():
    unverified = Orchestrator(ScriptedClient([WRONG]), verifiers=[])
    await unverified.run(task=PROBLEM)
    team = Orchestrator(ScriptedClient([RIGHT]))
    await team.load_state(await unverified.save_state())
    assert (await team.run()).answer == "78"


async def test_a_fork_at_a_step_that_is_not_there():
    team = Orchestrator(ScriptedClient([RIGHT]))
    await team.run(task=PROBLEM)
    with pytest.raises(InputError, match="the solution has 2"):
        await team.run(intervention=Intervention(kind="edit", step=5, text="x"))
