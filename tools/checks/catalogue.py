"""The built-in checks in order. The first to refute a claim speaks for it, so the most specific come first."""

from thinkpause.tools.checks import answers, arithmetic
from thinkpause.tools.checks.contract import Check

BUILT_IN: tuple[Check, ...] = (
    arithmetic.arithmetic,
    arithmetic.note_echo,
    answers.final_answer,
)
