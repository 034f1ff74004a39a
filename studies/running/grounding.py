"""A verifier with no model, which holds an answer against what the Solver has observed."""

import re

from thinkpause.agents.case import Case
from thinkpause.events import Review
from thinkpause.findings import Finding
from thinkpause.studies.data.tasks import label_in, words
from thinkpause.tools.environments import FINISHED

_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z][\w'’-]+|\b\d[\d,.]*")


async def grounded(case: Case) -> Review:
    """Objects to an answer that no observation bears out. It can't tell that one is right."""
    if case.answer is None:
        return Review(verdict="unchecked")
    if not (lack := _lack(case, case.answer)):
        return Review(verdict="pass", checked=(len(case.steps) - 1,))
    doubt = Finding(code="ungrounded", step=len(case.steps) - 1, evidence=lack, hint=lack)
    return Review(verdict="fail", findings=(doubt,))


def _lack(case: Case, answer: str) -> str | None:
    calls = [(step.action, step) for step in case.steps if step.action and not step.failure]
    # A search that finds nothing repeats what was asked for, which is no evidence.
    # One that opens a page has found its title, which the text need not repeat.
    read = [
        f"{action.text}\n{text}" if action.tool == "search" else text
        for action, step in calls
        if not (text := step.full_observation or step.observation or "").startswith("Could not")
    ]
    if any(action.tool == "act" for action, _ in calls):
        over = any(FINISHED in text for text in read)
        return None if over else "No observation says that the task is over. Go on with it."
    if not read:
        return "Nothing has been observed yet. Use a tool before you answer."
    seen, label = set(words(" ".join(read))), label_in(answer)
    if label == "SUPPORTS":
        needed = words(" ".join(_NAME_OR_NUMBER.findall(case.problem)))
    elif label or words(answer) in (["yes"], ["no"]):
        return None
    else:
        needed = words(answer)
    if missing := [word for word in needed if not {word, word.removesuffix("s")} & seen]:
        return f"No observation has '{' '.join(missing)}'. Look it up, or answer in a page's words."
    return None
