"""The two grammars of ALFWorld's games, on a stand-in for its engine."""

import sys
from types import SimpleNamespace

import pytest

from thinkpause.tools.environments_alfworld import Alfworld


class State(dict):
    feedback = "A room."


@pytest.mark.parametrize("command", ["move key 2 to box 1", "Put key 2 in/on box 1."])
@pytest.mark.parametrize("form", ["move {o} to {r}", "put {o} in/on {r}"])
def test_either_verb_works_in_a_game_of_either_release(monkeypatch, form, command):
    understood = form.format(o="key 2", r="box 1")
    game = SimpleNamespace(
        load=lambda path: None,
        reset=lambda: State(command_templates=[form]),
        step=lambda given: (State(), given == understood, False),
    )
    modules = {
        "alfworld.agents.environment.alfred_tw_env": {"AlfredDemangler": lambda env: env},
        "textworld.envs.pddl": {"PddlEnv": lambda: game},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    world = Alfworld("game.tw-pddl")
    assert world.reset().endswith("Commands: move OBJECT to PLACE")
    assert world.step(command)[1] == 1
