"""The Solver, with its protocols and its tools."""
