"""What the parts of one run share."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from thinkpause.agents.case import Case
from thinkpause.agents.roles import Role
from thinkpause.agents.run_checker import RunChecker
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.solver.replies import Move
from thinkpause.agents.solver.toolbox import Toolbox, usual_tools
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.events import Retraction
from thinkpause.orchestration.limits import Limits
from thinkpause.orchestration.panel import VerifierLayer
from thinkpause.orchestration.person import Person
from thinkpause.orchestration.prompts import Prompter
from thinkpause.orchestration.rules import Rule
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript


@dataclass(frozen=True)
class Members:
    """Who takes part. Runs share it and never change it."""

    solver: Solver
    layers: Sequence[VerifierLayer]
    summarizer: Summarizer | None
    roles: Sequence[Role]
    person: Person | None
    settings: RunSettings
    rule: Rule


class State:
    def __init__(self, members: Members, transcript: Transcript) -> None:
        self.members, self.settings = members, members.settings
        self.transcript, self.log = transcript, transcript.append
        verifiers = dict.fromkeys(layer.verifier for layer in members.layers)
        formulas = [path for verifier in verifiers for path in verifier.formulas]
        checks = [check for verifier in verifiers for check in verifier.checks]
        tools = members.solver.tools
        if tools is None:
            tools = usual_tools(self.settings.tool_timeout, tuple(formulas))
        self.toolbox = Toolbox(tools, self.settings.tool_timeout)
        self.checker = RunChecker(transcript.problem, checks, formulas)
        self.limits = Limits(self.settings, transcript)
        self.prompter = Prompter(
            members.solver,
            members.summarizer,
            self.toolbox,
            transcript,
            self.checker,
            self.settings,
        )
        self.queue: deque[Move] = deque()
        """Taken before the Solver is asked again: patches, edits and restored steps."""
        self.requested = False
        self.dispute = ""
        self.waived: set[tuple[str, str]] = set()
        """Inferred objections that the Solver has disputed."""
        self.interrupted = False
        """Whether the Solver was stopped in the middle of its reply."""
        self._memo: dict[str, Any] = {}

    def case(self) -> Case:
        return Case(
            problem=self.transcript.problem,
            steps=tuple(self.transcript.steps),
            reports=tuple(self.checker.reports),
            summary=self.transcript.summary,
            requested=self.requested,
            dispute=self.dispute,
            budget=self.prompter.budget,
            ledger=self.checker.entries,
            log=self.log,
            memo=self._memo,
            background=self.transcript.background,
        )

    def retract(self, retraction: Retraction) -> None:
        """What was queued built on the retracted steps, so it goes too."""
        self.queue.clear()
        self.interrupted = True
        self.log(retraction)
