"""Tracing each figure that an assistant states to its source."""
