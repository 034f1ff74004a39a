"""What the built-in scenarios share."""

import sys
from importlib import import_module

CHECKER = {"verifiers": [{"layers": "symbolic"}], "summarizer": {"kind": "ledger"}}
"""A team whose Verifier asks no model."""


def show(file: str) -> None:
    """Make `python FILE` stand for `thinkpause scenario FILE --verbose`, with the same options."""
    sys.argv[:1] = ["thinkpause", "scenario", file, "--verbose"]
    import_module("thinkpause.cli.main").main()
