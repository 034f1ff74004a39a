"""Short runnable scripts. Each runs live, or replays a known mistake with `--scripted`."""
