"""The loop that pauses, verifies and repairs; its triggers, configuration and trace files."""
