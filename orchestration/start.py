"""A run's first event: its problem, and all that describes the team."""

from thinkpause.events import Start
from thinkpause.models.base import ModelClient
from thinkpause.orchestration.team import Members
from thinkpause.transcript import Transcript


def start_of(members: Members, transcript: Transcript) -> Start:
    responders = members.responders
    settings = members.settings.model_dump(mode="json") | {
        "protocol": members.solver.protocol.name,
        "summarizer": members.summarizer is not None,
        "verifiers": [
            {
                "name": seat.name,
                "layer": seat.layer,
                "trigger": repr(seat.trigger),
                "view": seat.view,
                "threshold": seat.threshold,
                "method": type(seat.method).__name__.lower() if seat.layer == "model" else None,
                "attempts": seat.attempts if seat.solves else None,
            }
            for seat in members.seats
        ],
        "models": {
            role: responder.client.identity
            for role, responder in responders.items()
            if isinstance(responder.client, ModelClient)
        },
    }
    return Start(
        problem=transcript.problem,
        background=transcript.background,
        images=transcript.images,
        settings=settings,
        models={role: responder.label for role, responder in responders.items()},
        scripted=any(responder.scripted for responder in responders.values()),
    )
