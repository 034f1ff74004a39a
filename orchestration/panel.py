"""Decides which verifiers to ask at a pause, lets them debate, and settles their disagreements."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from thinkpause.agents.case import Case
from thinkpause.agents.verifier.agent import Layer, Verifier
from thinkpause.agents.verifier.verdicts import overall
from thinkpause.events import Note, Pause, Review, Step
from thinkpause.findings import Finding, Verdict
from thinkpause.orchestration import rules, triggers
from thinkpause.redaction import redact
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript


@dataclass(frozen=True)
class VerifierLayer:
    """One layer of one verifier, and when it is asked."""

    verifier: Verifier
    kind: Layer
    trigger: triggers.Trigger

    @property
    def key(self) -> tuple[str, str]:
        return self.verifier.name, self.kind


def layers_of(verifiers: Sequence[Verifier]) -> list[VerifierLayer]:
    """Symbolic layers first, since a proof spares the model calls; then the cheapest."""
    layers = [
        VerifierLayer(verifier, kind, _trigger(verifier, kind))
        for verifier in verifiers
        for kind in verifier.layers
    ]
    return sorted(layers, key=lambda layer: (layer.kind == "model", layer.verifier.cost))


def _trigger(verifier: Verifier, kind: Layer) -> triggers.Trigger:
    if kind == "model" and verifier.solves:
        return triggers.final_only
    if verifier.trigger:
        return triggers.as_trigger(verifier.trigger)
    if kind == "symbolic":
        return triggers.usual(1)
    return triggers.on_request if verifier.asks_a_model else triggers.usual(3)


def objection_key(finding: Finding, step: Step) -> tuple[str, str]:
    """The same for the same objection to the same words, wherever they now stand."""
    return finding.code, step.text


class Panel:
    """One run's verifiers. `defend` gives the Solver's answer to the objections in a debate."""

    def __init__(
        self,
        layers: Sequence[VerifierLayer],
        rule: rules.Rule,
        transcript: Transcript,
        settings: RunSettings,
        waived: set[tuple[str, str]],
        defend: Callable[[Case], Awaitable[str]],
    ) -> None:
        self._layers, self._transcript, self._settings = layers, transcript, settings
        self._rule, self._waived, self._defend = rule, waived, defend
        self._objectors: set[tuple[str, str]] = set()
        self._ahead: list[asyncio.Task[object]] = []

    @property
    def proves(self) -> bool:
        return any(layer.kind == "symbolic" for layer in self._layers)

    def begin(self, case: Case) -> None:
        """Set to work those who need no steps, and are sure to be asked."""
        asked = [layer.verifier for layer in self._layers if layer.kind == "model"]
        if self._settings.rule in rules.SETTLED_BY:
            del asked[1:]
        if self._settings.concurrent:
            self._ahead = [task for verifier in asked if (task := verifier.begin(case))]

    async def close(self) -> None:
        """Stop what the run ended without, so that its calls are on record."""
        for task in self._ahead:
            task.cancel()
        await asyncio.gather(*self._ahead, return_exceptions=True)

    async def pause(self, case: Case, broken: dict[int, str]) -> Pause | None:
        """The pause after the latest step, if anything calls for one.

        `broken` holds the steps on which a symbolic check raised.
        """
        heard: dict[VerifierLayer, Review] = {}
        names = ["request"] if case.requested and not case.final else []
        for layer in self._layers:
            seen = self._seen_by(layer, case)
            if self._settings.rule == "escalate":
                seen = replace(seen, reviews=_opinions(list(heard.values())))
            try:
                if not (name := self._due(layer, seen)):
                    continue
            except Exception as error:
                name, heard[layer] = layer.trigger.name, _failed(layer, _cause(error))
            else:
                heard[layer] = await self._ask(layer, seen, broken)
            names.append(name)
            if self._settled(heard[layer]):
                break
        if not names:
            return None
        await self._debate(case, heard)
        reviews = list(heard.values())
        verdict = self._verdict(reviews, case)
        ruling = reviews
        if self._settings.rule == "escalate" and verdict == "fail":
            last = [review for review in reviews if review.verdict == "fail"][-1]
            ruling = [r for r in reviews if r is last or r.verdict != "fail"]
        findings = [
            finding
            for review in ruling
            for finding in review.findings
            if verdict == "fail" or finding.severity == "warning"
        ]
        self._objectors = {(r.verifier, r.layer) for r in reviews if r.verdict == verdict == "fail"}
        return Pause(
            step=len(case.steps) - 1,
            trigger=next((name for name in names if name != "interval"), "interval"),
            verdict=verdict,
            findings=tuple(sorted(findings, key=lambda f: (f.severity != "error", f.step))),
            reviews=tuple(reviews),
        )

    def _seen_by(self, layer: VerifierLayer, case: Case) -> Case:
        return replace(case, start=self._transcript.reviewed.get(layer.key, 0))

    def _due(self, layer: VerifierLayer, case: Case) -> str | None:
        if not case.new_steps or (layer.kind == "model" and not layer.verifier.takes(case)):
            return None
        if case.final:
            return "final"
        if layer.kind == "model" and layer.verifier.solves:
            return None
        if any(review.verdict == "fail" for review in case.reviews):
            return "escalation"
        # One that reviews at the answer alone sees the mended step then.
        by_default = layer.verifier.asks_a_model and not layer.verifier.trigger
        waits = layer.kind == "model" and (by_default or layer.trigger is triggers.final_only)
        again = layer.key in self._objectors and not waits
        return layer.trigger(case) or ("repair" if again else None)

    async def _ask(self, layer: VerifierLayer, case: Case, broken: dict[int, str]) -> Review:
        # With no symbolic layer, nothing has been settled that a model should be told of.
        shown = case if self.proves else replace(case, reports=())
        try:
            async with asyncio.timeout(self._settings.role_timeout):
                review = await layer.verifier.review(shown, layer.kind)
        except TimeoutError:
            return _failed(layer, f"no answer in {self._settings.role_timeout:g} s")
        except Exception as error:
            return _failed(layer, _cause(error))
        findings = tuple(f for f in review.findings if self._stands(f, case))
        if findings != review.findings:
            stands = any(finding.severity == "error" for finding in findings)
            verdict = "fail" if stands else "unchecked"
            review = review.model_copy(update={"findings": findings, "verdict": verdict})
        if layer.kind == "symbolic" and broken and review.verdict != "fail":
            return _failed(layer, next(iter(broken.values())))
        return review

    def _stands(self, finding: Finding, case: Case) -> bool:
        """False once a person has overruled it, or the Solver has disputed a mere inference."""
        key = objection_key(finding, case.steps[finding.step])
        waived = finding.basis == "inferred" and key in self._waived
        return not waived and finding.step not in self._transcript.overruled

    def _settled(self, review: Review) -> bool:
        if review.layer == "symbolic":
            return review.verdict == "fail"
        return review.verdict in rules.SETTLED_BY.get(self._settings.rule, ())

    async def _debate(self, case: Case, heard: dict[VerifierLayer, Review]) -> None:
        """While one objects, the Solver answers, and each rules again on what all have said."""
        debaters = [layer for layer in heard if layer.kind == "model"]
        for number in range(1, self._settings.debate_rounds + 1):
            opinions = _opinions(list(heard.values()))
            objecting = [review.verdict == "fail" for review in opinions]
            if not any(objecting) or (number > 1 and all(objecting)):
                return
            for review in opinions:
                case.log(Note(kind="debate", text=f"round {number}, {review}"))
            debated = replace(case, reviews=opinions, round=number)
            if answer := await self._defend(debated):
                case.log(Note(kind="debate", text=f"round {number}, the Solver: {answer}"))
                debated = replace(debated, dispute=answer)
            for layer in debaters:
                heard[layer] = await self._ask(layer, self._seen_by(layer, debated), {})

    def _verdict(self, reviews: list[Review], case: Case) -> Verdict:
        """A rule that fails, or faults what no one objects to, adds a review of its own."""
        proofs = [review.verdict for review in reviews if review.layer == "symbolic"]
        if not (opinions := _opinions(reviews)):
            return overall(proofs)
        try:
            joint = rules.apply(self._rule, opinions)
        except Exception as error:
            joint, detail = "error", f"the rule failed: {redact(_cause(error))}"
            reviews.append(Review(verdict="error", verifier="rule", detail=detail))
        if joint == "fail" and all(review.verdict != "fail" for review in opinions):
            words = "The verifiers did not accept this step."
            found = Finding(code="logic", step=len(case.steps) - 1, evidence=words, basis="opinion")
            reviews.append(Review(verdict="fail", verifier="rule", findings=(found,)))
        if joint == "unchecked" and any(review.disagreement for review in opinions):
            proofs = [verdict for verdict in proofs if verdict != "pass"]
        return overall([*proofs, joint])


def _opinions(reviews: Sequence[Review]) -> tuple[Review, ...]:
    return tuple(review for review in reviews if review.layer == "model")


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _failed(layer: VerifierLayer, cause: str) -> Review:
    name = layer.verifier.name
    detail = f"{name} failed: {redact(cause)}"
    return Review(verdict="error", verifier=name, layer=layer.kind, detail=detail)
