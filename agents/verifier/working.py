"""A Verifier's own solution, made sound by the checker before it counts as evidence."""

import re
from dataclasses import dataclass
from fractions import Fraction

from thinkpause.agents.verifier.answers import (
    conclusion,
    is_sentence,
    plain_numbers,
    reported,
    same,
)
from thinkpause.checking.checker import Checker
from thinkpause.checking.grading import final_answer
from thinkpause.checking.numbers import figures
from thinkpause.checking.steps import split_steps
from thinkpause.errors import InputError, ToolError
from thinkpause.findings import Finding
from thinkpause.tools.solver_tools import maths_tools

_NUMERAL = r"(?:\d{1,3}(?:(?:,|\{,\})\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_FIGURE = re.compile(rf"(?<![\d.]){_NUMERAL}")
_RESULT = re.compile(rf"(?P<sign>-?)[\\$]*(?P<digits>{_NUMERAL}(?:/\d+)?)")
_NAME = re.compile(r"(?<![\w\\.])[^\W\d]\w*+(?!\()")
_STATES_AN_ANSWER = re.compile(r"final answer|answer is|answer:|\\boxed|答案", re.IGNORECASE)
_SLIPS = ("arithmetic, near", "arithmetic, far")
_CONSTANTS = ("pi", "π")
_MOST_LINES, _MOST_SLIPS_IN_A_LINE, _MOST_EQUATIONS = 200, 6, 30


@dataclass(frozen=True)
class Working:
    """One independent attempt."""

    lines: tuple[str, ...]
    answer: str | None
    """None if it gave none, or can't be relied on."""
    remark: str = ""
    """What the checker did to it, or why it has no answer."""
    number: str | None = None
    """The number that its answer reports, if that is a sentence."""
    faults: int = 0
    """Slips that the checker mended."""
    formal: bool = False
    """Whether it is equations and no words."""

    def ending_in_its_answer(self) -> tuple[str, ...]:
        stated = final_answer(self.lines[-1]) if self.lines else None
        if stated and same(stated, str(self.answer)):
            return self.lines
        return *self.lines, f"Final Answer: {self.answer}"


def worked(problem: str, reply: str, background: str = "") -> Working:
    """A worked solution, with each slip of arithmetic mended and carried through to the answer.

    That costs no further call, and the attempt then stands or falls by its reasoning alone.
    """
    written = split_steps(reply)[:_MOST_LINES]
    lines: list[str] = []
    mended: dict[Fraction, str] = {}
    try:
        checker = Checker(problem, background=background)
        for line in written:
            line = _carried(line, mended)
            for _ in range(_MOST_SLIPS_IN_A_LINE):
                if (fault := _refutation(checker, line)) is None:
                    break
                checker.rewind(len(lines))
                if (better := _mended(line, fault, "\n".join([problem, *lines]), mended)) is None:
                    break
                line = better
            if fault:
                return Working((*lines, line), None, f"refuted: {fault.evidence}")
            lines.append(line)
    except InputError as error:
        return Working(tuple(written), None, str(error))
    text = "\n".join(lines)
    answer = final_answer(text) or (text if len(text.split()) == 1 and figures(text) else None)
    number = None
    if answer is None and lines:
        answer = conclusion(problem, lines)
    elif answer and is_sentence(answer):
        number = reported(problem, lines, plain_numbers(answer))
    slips = f"slips that the checker mended: {len(mended)}" if mended else ""
    return Working(
        tuple(lines), answer, slips if answer else "it gave no answer", number, len(mended)
    )


def _refutation(checker: Checker, line: str) -> Finding | None:
    """An exact finding, or a slip of arithmetic. A lesser doubt costs an attempt nothing."""
    errors = (finding for finding in checker.add(line).findings if finding.severity == "error")
    return next((f for f in errors if not f.disputable or (f.rule in _SLIPS and f.value)), None)


def _size(numeral: str) -> Fraction:
    return Fraction(re.sub(r"[,{}]", "", numeral))


def _mended(line: str, fault: Finding, earlier: str, mended: dict[Fraction, str]) -> str | None:
    """`line` with the right result, which is noted in `mended`. None if that would be a guess."""
    written = list(_RESULT.finditer(line, *fault.span))
    if (
        fault.rule not in _SLIPS
        or len(written) != 1
        or not (new := _RESULT.fullmatch(fault.value or ""))
    ):
        return None
    if "/" in (old := written[0])[0] or old["sign"] or len(old[0]) > 100:
        return None
    # A later use of the wrong figure could as well mean another quantity of that size.
    if (wrong := _size(old["digits"])) in figures(earlier + "\n" + line[: old.start()]):
        return None
    mended[wrong] = new["sign"] + new["digits"]
    rest = _carried(line[old.end() :], {wrong: mended[wrong]})
    return line[: old.start("digits")] + mended[wrong] + rest


def _carried(text: str, mended: dict[Fraction, str]) -> str:
    def right(found: re.Match[str]) -> str:
        value = mended.get(_size(found[0]), found[0]) if len(found[0]) <= 100 else found[0]
        operand = (
            "=" in text[found.end() :] and not value.replace(",", "").replace(".", "").isdigit()
        )
        return f"({value})" if operand and value != found[0] else value

    return _FIGURE.sub(right, text) if mended else text


def formalised(problem: str, reply: str, background: str = "") -> Working:
    """Equations, or one expression, with the values that SymPy finds for them."""
    if _STATES_AN_ANSWER.search(reply):  # it has solved the problem after all
        return worked(problem, reply, background)
    lines = [re.sub(r"#.*|[`$]|^\s*(?:[-*]|\d+[.)]) ", "", line) for line in reply.splitlines()]
    lines = [line.strip(" .,;") for line in lines if line.strip()]
    equations = [line.split("=")[:2] for line in lines if "=" in line][:_MOST_EQUATIONS]
    if not equations and len(lines) == 1 and figures(lines[0]) and "{" not in lines[0]:
        equations = [["answer ", f" {lines[0]}"]]
    shown = tuple("=".join(sides).strip() for sides in equations)
    symbols: dict[str, str] = {}

    def symbol(found: re.Match[str]) -> str:
        if found[0] in _CONSTANTS:
            return found[0]
        return symbols.setdefault(found[0].lower(), f"x_{len(symbols) + 1}")

    # The reader takes a word for a product of letters, so each name becomes one symbol.
    spaced = (re.sub(r"(?<![\w.])([\d.]+)(?=[^\W\d])", r"\1*", line) for line in shown)
    system = ", ".join(_NAME.sub(symbol, line) for line in spaced)
    if not symbols:
        return Working(shown, None, "it gave no equations")
    asked = symbols.get("answer") or symbols.get(equations[-1][0].strip().lower())
    solve = next(tool for tool in maths_tools() if tool.__name__ == "solve")
    try:
        solved = solve(system)
    except ToolError as error:
        return Working(shown, None, f"its equations can't be solved: {error.reason}")
    solutions = [dict(re.findall(r"(x_\d+) = ([^,]+)", one)) for one in solved.split(" or ")]
    answers = dict.fromkeys(one.get(asked or "x_1", "x_") for one in solutions)
    if len(answers) > 1 or any("x_" in answer for answer in answers):
        return Working(shown, None, "its equations don't fix one answer")
    values = [f"{name} = {solutions[0][s]}" for name, s in symbols.items() if s in solutions[0]]
    found = [
        value for value in values if "x_" not in value.partition("=")[2] and value not in shown
    ]
    return Working((*shown, *found), next(iter(answers)), "solved by SymPy", formal=True)
