"""Why a claim may be left unjudged. The manual explains each."""

from typing import Literal, get_args

Reason = Literal[
    "too_large",
    "unconfirmed",
    "quoted",
    "convention",
    "label",
    "trial",
    "supposition",
    "two_readings",
    "depends_on_domain",
    "incomplete",
    "unreadable",
    "no_value",
    "no_method",
    "definition",
    "premise",
]
REASONS: tuple[Reason, ...] = get_args(Reason)
"""Where several apply, the first is given."""
