"""Verifies by writing the problem as equations, which SymPy solves."""

from thinkpause.agents.verifier.methods.work import Work


class Formalise(Work):
    ways = ("formalise", "work", "work_again", "work_listed")
