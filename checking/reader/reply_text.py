"""Tells a model's reply from what surrounds it: reasoning, and its template's own tokens."""

import re

_TAGS = r"think|thinking|thought|reasoning|scratchpad|seed:think|mm:think"
_OPENS = (
    rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>analysis(?:<\|message\|>)?|<\|channel>thought"
)
_CLOSES = (
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    # gpt-oss has no closing tag. Another channel opens, and a server may strip its tokens.
    r"|<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>|assistantfinal"
    r"|<\|channel\|>commentary ?(?=to=)"
)
_MARK = re.compile(f"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})", re.IGNORECASE)
_INERT = re.compile(
    r"\A\s*(?:<s>|<\|im_start\|>assistant|<\|start\|>assistant|<\|assistant\|>|<start_of_turn>model)"
    r"|<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|python_tag)\|>"
)
_END_TOKEN = re.compile(
    r"<\|(?:im_end|im_start|eot_id|eom_id|eot|endoftext|end_of_text|end_of_turn|end|return|call"
    r"|user|observation|EOT|END_OF_TURN_TOKEN)\|>"
    r"|\[/INST\]|\[end of text\]|</s>|<eos>"
    r"|<end_of_turn>|<turn\|>|<seed:eos>|<[|｜]end▁of▁sentence[|｜]>"
)
_TAG = re.compile(r"<[^\s<>]+>")
_UNTAGGED = ("think", "[/inst]", "[end of text]", "assistantfinal")
"""Each of the tokens above has a tag or one of these in it."""


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the rest. The opening tag may be missing, since templates often hold it."""
    marks = list(_MARK.finditer(text))
    start = max((mark.end() for mark in marks if mark["closes"]), default=0)
    end = next((m.start() for m in marks if m["opens"] and m.start() >= start), len(text))
    reasoning = _MARK.sub("", text[:start] + text[end:])
    return reasoning, _INERT.sub("", text[start:end])


def open_thought(prompt: str) -> str:
    """The tag with which a prompt ends, if it leaves the model inside its reasoning."""
    last = [*_MARK.finditer(end := prompt.rstrip()[-60:])][-1:]
    return "".join(mark[0] for mark in last if mark["opens"] and mark.end() == len(end))


def end_of_turn(text: str) -> int | None:
    """Where a token that should have ended the reply stands in text that has no reasoning."""
    token = _END_TOKEN.search(text)
    struck_out = token and token[0] == "</s>" and "<s>" in text[: token.start()]
    return token.start() if token and not struck_out else None


def masked(text: str) -> str:
    """`text` with spaces for all but the reply itself, so that every position is kept."""
    if not _may_have_tokens(text):
        return text
    pieces: list[str] = []
    at, inside = 0, False
    for mark in _MARK.finditer(text):
        before = text[at : mark.start()]
        pieces += [_blank(before) if inside or mark["closes"] else before, _blank(mark[0])]
        at, inside = mark.end(), bool(mark["opens"])
    pieces.append(_blank(text[at:]) if inside else text[at:])
    reply = _INERT.sub(lambda token: _blank(token[0]), "".join(pieces))
    end = end_of_turn(reply)
    return reply if end is None else reply[:end] + _blank(reply[end:])


def _may_have_tokens(text: str) -> bool:
    """A quick test that nearly all mathematics fails."""
    lowered = text.lower()
    return bool(_TAG.search(text)) or any(mark in lowered for mark in _UNTAGGED)


def _blank(text: str) -> str:
    return " " * len(text)
