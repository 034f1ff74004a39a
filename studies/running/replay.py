"""A recorded solution as the Solver's first attempt."""

from thinkpause.agents.case import Case
from thinkpause.checking.grading import final_answer
from thinkpause.checking.steps import solution_steps
from thinkpause.settings import Config
from thinkpause.studies.data.problems import Problem

_NO_SOLVER = {
    "solver": {"agent": f"{__name__}.silent", "tools": [], "protocol": "text"},
    "summarizer": {"kind": "none"},
    "run": {"retries": 0, "backtracks": 0, "warnings": False},
}


def opening_of(problem: Problem) -> tuple[str, ...]:
    """Its steps, ending in an answer, so that the whole of it is judged before a Solver speaks."""
    solution = problem.solution or ""
    steps = solution_steps(problem.steps or solution)
    if steps and final_answer(steps[-1]) is None:
        steps.append(f"Final Answer: {final_answer(solution) or ' '.join(steps[-1].split())}")
    return tuple(steps)


def names_a_solver(config: Config) -> bool:
    solver = config.solver
    return bool(config.model.model or solver.agent or (solver.model and solver.model.model))


def without_solver(config: Config) -> Config:
    """The run then ends at the verifiers' first objection, or at their last approval."""
    return config.merged(_NO_SOLVER)


async def silent(case: Case) -> str:
    return ""
