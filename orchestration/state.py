"""What the parts of one run share."""

from collections import deque

from thinkpause.agents.case import Case
from thinkpause.agents.memo import Memo
from thinkpause.agents.run_checker import RunChecker
from thinkpause.agents.solver.replies import Move
from thinkpause.agents.solver.toolbox import Toolbox, usual_tools
from thinkpause.checking.figures.pictured import pictured
from thinkpause.events import Note, Retraction
from thinkpause.orchestration.limits import Limits
from thinkpause.orchestration.prompts import Prompter
from thinkpause.orchestration.team import Members
from thinkpause.transcript import Transcript


class State:
    def __init__(self, members: Members, transcript: Transcript) -> None:
        self.members, self.settings = members, members.settings
        self.transcript, self.log = transcript, transcript.append
        tools, seconds = members.solver.tools, self.settings.tool_timeout
        if tools is None:
            tools = usual_tools(seconds, tuple(members.formulas))
        self.toolbox = Toolbox(tools, seconds, members.solver.max_observation)
        self.checker = self._new_checker()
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
        self._memo = Memo()

    def _new_checker(self) -> RunChecker:
        members, transcript = self.members, self.transcript
        background = transcript.background
        if transcript.images:
            background = pictured(background, transcript.reading)
        return RunChecker(transcript.problem, members.checks, members.formulas, background)

    def take_reading(self, text: str) -> None:
        """From here on, the Solver's figures are traced to those in `text`."""
        self.log(Note(kind="reading", text=text))
        self.checker = self.prompter.checker = self._new_checker()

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
            images=self.transcript.images,
            reading=self.transcript.reading,
        )

    def retract(self, retraction: Retraction) -> None:
        """What was queued built on the retracted steps, so it goes too."""
        self.queue.clear()
        self.interrupted = True
        self.log(retraction)
