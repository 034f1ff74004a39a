"""A recorded trace as a scripted scenario, which expects what the trace shows."""

import json
from collections.abc import Sequence
from typing import Any

import tomli_w

from thinkpause.agents.case import step_text
from thinkpause.agents.verifier.agent import USUAL_ATTEMPTS
from thinkpause.errors import InputError
from thinkpause.events import Call, End, Event, Intervention, Pause, Retraction, Review, Start, Step
from thinkpause.orchestration.triggers import usual
from thinkpause.redaction import printable
from thinkpause.settings import RunSettings, VerifierConfig
from thinkpause.tools.solver_tools import maths_tools
from thinkpause.transcript import Transcript

_METHODS = ("work", "formalise", "suspicion", "review")
_HEAD = "# Saved from a trace. [expect] is what that run did: change it to what should happen.\n"


def scenario_text(events: Sequence[Event]) -> str:
    starts = [event for event in events if isinstance(event, Start)]
    if len(starts) > 1 or any(isinstance(event, Intervention) for event in events):
        raise InputError("a run that was resumed, or that a person stepped into, can't be scripted")
    if not isinstance(end := next((e for e in events if isinstance(e, End)), None), End):
        raise InputError("the trace stops before the end of its run; finish it with solve --resume")
    start, calls = starts[0], [event for event in events if isinstance(event, Call)]
    solver = next(iter(start.models), "solver")
    replies: dict[str, list[Any]] = {"solver": []}
    for call in calls:
        role = "solver" if call.role == solver else call.role
        replies.setdefault(role, []).append(_line(call, end))
    replies |= _rulings(start, events)
    findings = [f for e in events if isinstance(e, Pause) for f in e.findings if not f.carried]
    expect = {"answer": end.answer, "status": end.status, "verdict": end.verdict}
    expect["support"] = end.support.state if end.support.votes else None
    scenario = {
        "problem": start.problem,
        "plant": _plant(events, [call for call in calls if call.role == solver]),
        "replies": replies if len(replies) > 1 else replies["solver"],
        "expect": _given(expect)
        | {"codes": list(dict.fromkeys(f.code for f in findings if f.severity == "error"))},
        "team": _team(start, replies),
        "tools": _tools(events),
    }
    text = tomli_w.dumps(
        _given(scenario) | {"replies": scenario["replies"]}, multiline_strings=True
    )
    return _HEAD + text


def _given(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}


def _line(call: Call, end: End) -> str | dict[str, str]:
    text = call.reply.encode("utf-8", "replace").decode()
    if call.finish == "error" and not text:
        return {"error": printable(end.detail) or "the call failed"}
    if call.finish in ("length", "content_filter", "error", "unknown"):
        return {"text": text, "finish": "content_filter" if call.finish[0] == "c" else "length"}
    if call.finish == "function_calls":
        # A script has no native calls, so the last line is spelled as the text protocol's.
        thought, _, native = text.rpartition("\n")
        return f"{thought}\nAction: {native}".strip()
    return text


def _rulings(start: Start, events: Sequence[Event]) -> dict[str, list[Any]]:
    """What verifiers that are code ruled, as a model would say it. They return objects."""
    settings, rulings = start.settings, dict[str, list[Any]]()
    if settings.get("debate_rounds"):  # a pause holds only the last round's rulings
        return rulings
    seats = [seat for seat in settings.get("verifiers", ()) if seat["layer"] == "model"]
    code = {seat["name"] for seat in seats} - set(settings.get("models", start.models))
    transcript = Transcript()
    for event in events:
        transcript.append(event)
        for review in event.reviews if isinstance(event, Pause) else ():
            if review.layer == "model" and review.verifier in code:
                rulings.setdefault(review.verifier, []).append(_ruling(review, transcript.steps))
    return rulings


def _ruling(review: Review, steps: Sequence[Step]) -> str | dict[str, str]:
    if review.verdict == "error":
        return {"error": printable(review.detail)}
    if not (fault := next((f for f in review.findings if f.severity == "error"), None)):
        return "APPROVE" if review.verdict == "pass" else "ABSTAIN"
    where = {"step": fault.step + 1, "quote": step_text(steps[fault.step])}
    return json.dumps({"verdict": "reject", **where, "kind": fault.code, "reason": fault.evidence})


def _plant(events: Sequence[Event], calls: Sequence[Call]) -> str:
    """The opening steps that no reply holds, since the run was given them."""
    first = calls[0].reply if calls else ""
    steps: list[Step] = []
    for event in events:
        if isinstance(event, Retraction) or (calls and event is calls[0]):
            break
        if isinstance(event, Step) and event.author == "solver" and not event.action:
            steps.append(event)
    while steps and (steps[-1].text.removeprefix("Final Answer: ") in first or steps[-1].operation):
        steps.pop()
    return "\n".join(step.text for step in steps)


def _team(start: Start, replies: dict[str, list[Any]]) -> dict[str, Any]:
    """Users' own verifiers and roles become scripted ones, which say what they said."""
    settings, usual_run = start.settings, RunSettings().model_dump(mode="json")
    del usual_run["calibration"], usual_run["risk"]  # fitted on models that a script is not
    run = {k: v for k, v in settings.items() if k in usual_run and v not in (usual_run[k], None)}
    verifiers: dict[str, dict[str, Any]] = {}
    defaults = VerifierConfig().model_dump() | {"name": "verifier", "attempts": USUAL_ATTEMPTS}
    for seat in settings.get("verifiers", ()):
        if seat["layer"] == "model" and seat["name"] not in replies:
            continue
        entry = verifiers.setdefault(seat["name"], {})
        entry["layers"] = "both" if entry else seat["layer"]
        shown = ("name", "view", "threshold", "attempts") if seat["layer"] == "model" else ("name",)
        entry |= {k: seat[k] for k in shown if seat.get(k) not in (None, defaults[k])}
        if seat["layer"] == "model":
            entry["method"] = seat["method"] if seat.get("method") in _METHODS else "review"
        own_pace = seat["layer"] == "symbolic" and seat["trigger"] != usual(1).name
        if own_pace or (entry["layers"] == "model" and entry["method"] == "review"):
            entry["trigger"] = seat["trigger"]
    team: dict[str, Any] = _given({"run": run})
    if list(verifiers.values()) != [{"layers": "symbolic"}]:
        team["verifiers"] = list(verifiers.values())
    if settings.get("protocol", "text") not in ("text", "tools"):
        team["solver"] = {"protocol": settings["protocol"]}
    if not settings.get("summarizer", True):
        team["summarizer"] = {"kind": "none"}
    if further := [name for name in ("planner", "router") if name in replies]:
        team["roles"] = [{"agent": name} for name in further]
    for role in replies.keys() - {"solver", "summarizer", *verifiers, *further}:
        del replies[role]
    return team


def _tools(events: Sequence[Event]) -> dict[str, dict[str, str]]:
    """What tools other than the built-in ones gave."""
    built_in = {"ask_user", *(tool.__name__ for tool in maths_tools())}
    tools: dict[str, dict[str, str]] = {}
    for step in (event for event in events if isinstance(event, Step)):
        if step.action and step.action.tool not in built_in and step.failure != "unknown_tool":
            results = tools.setdefault(step.action.tool, {})
            if not step.failure and (seen := step.full_observation or step.observation):
                results.setdefault(step.action.text, seen)
    return tools
