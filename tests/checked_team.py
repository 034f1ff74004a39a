"""A team whose only verifier is the checker, so that every request is the Solver's."""

from thinkpause import Orchestrator, Verifier


def checked(*arguments, **options):
    return Orchestrator(*arguments, **{"verifiers": [Verifier()]} | options)
