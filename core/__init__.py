"""Pause a language model's mathematics, verify each step, and go back to the last good one."""
