"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, **more)


VerifierModel = Annotated[str | None, option("Default: the Solver's model.", "NAME")]
VerifierBaseUrl = Annotated[str | None, option("The Verifier's own endpoint.", "URL")]
Method = Annotated[
    str | None,
    option("work (default), formalise, suspicion, review, figures, or your own.", "NAME"),
]
Calibration = Annotated[Path | None, option("Give a confidence, by a fitted calibration.", "FILE")]
Risk = Annotated[
    float | None,
    option("With a calibration: the accepted risk. Default: 0.1.", "P"),
]
Cache = Annotated[bool, typer.Option(help="Keep the model's replies, and use those that are kept.")]
