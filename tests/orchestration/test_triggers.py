import pytest
from runs import solve

from thinkpause import (
    InputError,
    ScriptedClient,
    Trigger,
    Verifier,
    ambiguity,
    conflict,
    every,
    key_step,
)

STEPS = "A.\nB.\nC.\nD.\nE.\nF.\nG.\nFinal Answer: yes"


async def yes(case):
    return True


async def fired(trigger, replies=(STEPS,), problem="Go."):
    result, _ = await solve(replies, problem, verifiers=[Verifier(yes, trigger=trigger)])
    return [(pause.step, pause.trigger) for pause in result.pauses]


@Trigger
def vowel(case):
    return case.steps[-1].text[0] in "AE"


async def test_a_model_is_asked_every_three_steps_and_at_the_end():
    judge = ScriptedClient(lambda _: "APPROVE")
    result, _ = await solve([STEPS], verifiers=[Verifier(judge, method="review")])
    asked = [pause.step for pause in result.pauses if len(pause.reviews) == 2]
    assert (asked, len(result.pauses)) == ([2, 5, 7], 8)


async def test_or_and():
    assert await fired(vowel | every(3)) == [
        (0, "vowel"),
        (3, "interval"),
        (4, "vowel"),
        (7, "final"),
    ]
    assert await fired(vowel & every(5)) == [(4, "vowel & interval"), (7, "final")]


async def test_triggers_as_text():
    assert await fired("conflict | (every(2) & every(3))") == [
        (5, "interval & interval"),
        (7, "final"),
    ]


@pytest.mark.parametrize(
    ("trigger", "problem", "reply"),
    [
        (conflict, "Go.", "Thought: 13 * 6 = 76\nAction: calculate[13*6]"),
        (key_step, "A circle has radius 5.", "The area of the circle is A = πr^2 = 25π."),
        (key_step, "Go.", "2 * 7 = 14\n3 * 9 = 27\n14 + 27 = 41"),
        (ambiguity, "Go.", "Let x = 3.\nNow let x = 5."),
        (ambiguity, "Go.", "8 / 2(2 + 2) = 16"),
        (ambiguity, "Go.", "I estimate that the result is about 400.\n48 * 97 = 4656"),
    ],
)
async def test_built_in_triggers(trigger, problem, reply):
    pauses = await fired(trigger, [reply, "Final Answer: yes"], problem)
    assert [name for _, name in pauses] == [trigger.name, "final"]
    assert await fired(trigger) == [(7, "final")]


async def test_a_trigger_that_raises_is_an_error():
    result, _ = await solve([STEPS], verifiers=[Verifier(yes, trigger=lambda case: 1 / 0)])
    assert result.pauses[0].verdict == "error"


@pytest.mark.parametrize(
    ("text", "words"),
    [("keystep", "did you mean 'key_step'"), ("every(0)", "or more"), ("conflict |", "can't read")],
)
async def test_bad_triggers(text, words):
    with pytest.raises(InputError, match=words):
        await fired(text)
