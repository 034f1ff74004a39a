"""The `thinkpause` command."""
