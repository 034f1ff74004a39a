"""A team whose Verifier and Summarizer have no model, so that every request is the Solver's."""

from thinkpause import Orchestrator, Summarizer, Verifier


def checked(*arguments, **options):
    return Orchestrator(
        *arguments, **{"verifiers": [Verifier()], "summarizer": Summarizer()} | options
    )
