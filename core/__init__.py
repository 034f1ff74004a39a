"""Pause a language model's mathematics, verify each step, and go back to the last good one.

The public names are listed in `__init__.pyi`. They load on first use, so importing this is free.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
