"""The Orchestrator among AutoGen's own parts."""

import asyncio
import json
import re

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TaskResult, Team
from autogen_agentchat.conditions import MaxMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.tools import TeamTool
from autogen_agentchat.ui import Console
from autogen_core import CancellationToken
from runs import PROBLEM, RIGHT, WRONG, events, text_of

from thinkpause import Orchestrator, ScriptedClient, read_trace


async def test_console(capfd):
    team = Orchestrator(ScriptedClient([WRONG, RIGHT]))
    result = await Console(team.run_stream(task=PROBLEM))
    assert isinstance(team, Team)
    assert isinstance(result, TaskResult)
    assert result.answer == "78"
    assert "Retracted from step 1" in capfd.readouterr().out


async def test_as_a_tool_it_gives_only_the_verified_answer():
    tool = TeamTool(Orchestrator(ScriptedClient([WRONG, RIGHT])), "solve", "Solves.")
    text = tool.return_value_as_string(await tool.run_json({"task": PROBLEM}, CancellationToken()))
    assert "Final Answer: 78" in text
    assert "76" not in text


async def test_inside_a_group_chat():
    members = [Orchestrator(ScriptedClient([RIGHT])), AssistantAgent("b", ScriptedClient(["Ta."]))]
    chat = RoundRobinGroupChat(members, termination_condition=MaxMessageTermination(2))
    assert "Final Answer: 78" in (await chat.run(task=PROBLEM)).messages[-1].content


async def test_a_stock_agent_as_the_solver_is_rewound():
    client = ScriptedClient([WRONG, RIGHT])
    result = await Orchestrator(solver=AssistantAgent("mine", client)).run(task=PROBLEM)
    assert (result.answer, result.scripted) == ("78", True)
    assert "76" not in text_of(client.prompts[1])


async def test_a_function_as_the_solver_and_the_summarizer():
    async def solver(case):
        return "Let k = 7." if not case.steps else RIGHT if len(case.steps) > 4 else "Hmm."

    async def summarizer(case):
        return "We set k = 7."

    team = Orchestrator(solver=solver, summarizer=summarizer, summarize_every=5)
    result = await team.run(task=PROBLEM)
    assert (result.answer, events(result, "summary")[0].text) == ("78", "We set k = 7.")


async def test_cancelling_leaves_a_trace_that_resumes(tmp_path):
    token, path = CancellationToken(), tmp_path / "run.jsonl"

    async def solver(case):
        if not case.steps:
            return "13 * 6 = 78"
        token.cancel()
        return await asyncio.Event().wait()

    result = await Orchestrator(solver=solver, trace=path).run(
        task=PROBLEM, cancellation_token=token
    )
    assert result.status == read_trace(path)[-1].status == "cancelled"
    again = Orchestrator(ScriptedClient(["Final Answer: 78"]), trace=path)
    again.load_trace(path)
    result = await again.run()
    assert (result.answer, result.coverage.steps_checked) == ("78", 2)
    assert read_trace(path) == result.events


async def test_a_token_that_is_already_cancelled():
    token = CancellationToken()
    token.cancel()
    result = await Orchestrator(ScriptedClient([RIGHT])).run(task=PROBLEM, cancellation_token=token)
    assert result.status == "cancelled"


async def test_state_survives_json():
    first = Orchestrator(ScriptedClient(["13 * 6 = 78"]))
    assert (await first.run(task=PROBLEM)).status == "model_error"
    second = Orchestrator(ScriptedClient(["Final Answer: 78"]))
    await second.load_state(json.loads(json.dumps(await first.save_state())))
    assert (await second.run()).answer == "78"
    await second.reset()
    assert (await second.save_state())["events"] == []


async def test_pause_holds_the_run_until_resume():
    client = ScriptedClient([RIGHT])
    team = Orchestrator(client)
    await team.pause()
    running = asyncio.create_task(team.run(task=PROBLEM))
    await asyncio.wait([running], timeout=0.1)
    assert client.prompts == []
    await team.resume()
    assert (await running).answer == "78"


async def test_twenty_runs_share_no_state():
    def reply(messages):
        text = "\n".join(str(message.content) for message in messages)
        (n,) = {int(found) for found in re.findall(r"Triple (\d+)", text)}
        value = 3 * n + ("withdrawn" not in text)
        return f"3 * {n} = {value}\nFinal Answer: {value}"

    for solver in (
        ScriptedClient(reply),
        AssistantAgent("shared", ScriptedClient(reply)),
        lambda: AssistantAgent("own", ScriptedClient(reply)),
    ):
        team = Orchestrator(solver=solver)
        results = await asyncio.gather(*(team.run(task=f"Triple {n}.") for n in range(20, 40)))
        assert [result.answer for result in results] == [str(3 * n) for n in range(20, 40)]
        assert {result.usage["solver"].calls for result in results} == {2}
